package resilreuse

import (
	"hash/maphash"
	"reflect"
	"sync/atomic"
	"time"
)

// Client is what all wrappers of one client share. The zero value is ready.
type Client struct {
	wrappers atomic.Uint64
	writes   atomic.Uint64 // counts their starts and their ends
}

// Method is what all calls of one method share. The zero value is ready.
type Method struct {
	answers answers
	flights flights
}

// Wrapper is one generated wrapper's part. It is safe for concurrent use.
type Wrapper struct {
	client *Client
	// id is in every key, since wrappers that share a name may stand on
	// different transactions or credentials.
	id   uint64
	born time.Time
}

// NewWrapper is called by each of the client's constructors.
func (c *Client) NewWrapper() Wrapper { return Wrapper{c, c.wrappers.Add(1), time.Now()} }

// shortLife is the age up to which a wrapper that has joined another is taken for one request's or transaction's.
const shortLife = time.Minute

func (w *Wrapper) isShortLived(now time.Time) bool { return w.id > 1 && now.Sub(w.born) < shortLife }

// Wrote keeps later calls from joining one that is out now, and forgets what the
// reads have answered about the subject, whoever asked and through whichever wrapper.
func (w *Wrapper) Wrote(about Subject, reads ...*Method) {
	w.client.writes.Add(1)
	for _, read := range reads {
		read.answers.forget(about)
	}
}

// Named forgets the answers of the reads that have one of a write's values in their arguments or their results.
func (*Wrapper) Named(values Values, reads ...*Method) {
	for _, read := range reads {
		read.answers.forgetValues(values)
	}
}

// Write calls forget before a write, and returns it to be called again after. The first
// covers a write whose caller stops waiting, and the second the reads that ran beside it.
func Write(forget func()) func() {
	forget()
	return forget
}

// Subject stands for what a call is about: the values of some of its arguments,
// under their names. Two subjects may collide, which only forgets more.
type Subject uint64

// Anything is the subject of a call that may be about any record.
const Anything Subject = 0

var subjectSeed = maphash.MakeSeed()

// SubjectOf takes comparable values without pointers. A zero value is often a
// filter that is not set, or an ID that is yet to be given, so it makes the subject [Anything].
func SubjectOf(names string, values ...any) Subject {
	var h maphash.Hash
	h.SetSeed(subjectSeed)
	h.WriteString(names)
	for _, v := range values {
		if reflect.ValueOf(v).IsZero() {
			return Anything
		}
		maphash.WriteComparable(&h, v)
	}
	return Subject(h.Sum64())
}

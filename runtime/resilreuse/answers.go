package resilreuse

import (
	"container/list"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// answers are one method's last good answers. The zero value is ready.
type answers struct {
	mu sync.Mutex
	// table is replaced to forget everything at once. It is nil while nothing is
	// kept or asked, which spares most writes the lock.
	table atomic.Pointer[table]
}

type table struct {
	entries   map[string]*entry
	bySubject map[Subject]*list.List // of entries
	// These hold the entries that have a value, the one asked for last at the front.
	// Those of short-lived wrappers go first, since soon nobody can ask for them.
	ofShortLived, ofLongLived list.List
	bytes                     int
	asked                     uint64 // numbers the questions

	// written holds the values that writes have named, each with the number of the last
	// question before that. An answer is checked against it only when it is to be served,
	// so healthy calls keep no index of their values. A sweep empties it, and from then on
	// nothing can be checked for the questions up to swept.
	written   map[valueHash]uint64
	swept     uint64
	lastWrite uint64 // the greatest of those numbers
}

// leastSweep is the fewest values for which a sweep is worth its while.
const leastSweep = 1024

// entry is made when a call for its key goes out. Once it is removed, such a
// call keeps nothing: a write or a later answer has overtaken it.
type entry struct {
	key      string
	subjects []filing
	out      int
	latest   uint64 // the last question that was answered
	removed  bool

	answer
	place *list.Element // nil without a value
}

// filing is an entry's place under one subject.
type filing struct {
	subject Subject
	place   *list.Element
}

type answer struct {
	value      any    // a pointer to the method's results; nil if it cannot be served again
	values     Values // in the arguments and the results
	size       int
	at         time.Time
	shortLived bool
}

// These are about what an entry and a filing take, with their places in lists and maps.
const entryOverhead, filingOverhead = 320, 176

// question is a call that is out.
type question struct {
	*entry
	table  *table
	number uint64
}

func (a *answers) ask(key *Key) question {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.table.Load()
	if t == nil {
		t = &table{entries: make(map[string]*entry), bySubject: make(map[Subject]*list.List), written: make(map[valueHash]uint64)}
		a.table.Store(t)
	}
	e := t.entries[key.text()]
	if e == nil {
		e = &entry{key: strings.Clone(key.text())} // without the key's spare capacity
		t.entries[e.key] = e
		for _, subject := range key.subjects {
			if t.bySubject[subject] == nil {
				t.bySubject[subject] = list.New()
			}
			e.subjects = append(e.subjects, filing{subject, t.bySubject[subject].PushBack(e)})
		}
	}
	e.out++
	t.asked++
	return question{e, t, t.asked}
}

// done ends a question, whether or not it was answered.
func (a *answers) done(q question) {
	a.mu.Lock()
	defer a.mu.Unlock()
	q.out--
	if q.out == 0 && q.place == nil {
		q.table.remove(q.entry)
	}
}

// replace makes news the answer to q, unless a later question has been answered.
func (a *answers) replace(q question, news answer, memory int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := q.table
	news.size += len(q.key) + entryOverhead + filingOverhead*len(q.subjects) + len(news.values.hashes)*sizeOf[valueHash]()
	if q.removed || q.number < q.latest {
		return
	}
	if news.value == nil || news.size > memory || q.number <= t.swept {
		t.remove(q.entry)
		return
	}
	if q.place == nil || q.shortLived != news.shortLived {
		t.dropValue(q.entry)
		q.place = t.order(news).PushFront(q.entry)
	}
	t.bytes += news.size - q.size
	q.answer, q.latest = news, q.number
	t.order(news).MoveToFront(q.place)
	for t.bytes > memory {
		victims := &t.ofShortLived
		if victims.Len() == 0 {
			victims = &t.ofLongLived
		}
		t.remove(victims.Back().Value.(*entry))
	}
}

func (t *table) order(of answer) *list.List {
	if of.shortLived {
		return &t.ofShortLived
	}
	return &t.ofLongLived
}

func (t *table) dropValue(e *entry) {
	if e.place != nil {
		t.order(e.answer).Remove(e.place)
		t.bytes -= e.size
		e.answer, e.place = answer{}, nil
	}
}

func (t *table) remove(e *entry) {
	if e.removed {
		return
	}
	e.removed = true
	t.dropValue(e)
	delete(t.entries, e.key)
	for _, filed := range e.subjects {
		others := t.bySubject[filed.subject]
		others.Remove(filed.place)
		if others.Len() == 0 {
			delete(t.bySubject, filed.subject)
		}
	}
}

func (a *answers) get(key *Key) (value any, age time.Duration, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.table.Load()
	if t == nil {
		return nil, 0, false
	}
	e := t.entries[key.text()]
	if e == nil || e.place == nil || t.overtaken(e) {
		return nil, 0, false
	}
	t.order(e.answer).MoveToFront(e.place)
	return e.value, time.Since(e.at), true
}

// forget removes the answers that may be about the subject, also those of the calls that are out.
func (a *answers) forget(about Subject) {
	if a.table.Load() == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.table.Load()
	if t == nil || about == Anything {
		a.table.Store(nil)
		return
	}
	for _, subject := range [...]Subject{about, Anything} {
		for t.bySubject[subject] != nil {
			t.remove(t.bySubject[subject].Front().Value.(*entry))
		}
	}
}

// forgetValues forgets the answers that have one of the values, also those of the calls that are out.
func (a *answers) forgetValues(values Values) {
	if a.table.Load() == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.table.Load()
	if t == nil || values.unreadable {
		a.table.Store(nil)
		return
	}
	t.lastWrite = t.asked
	for _, value := range values.hashes {
		t.written[value] = t.asked
	}
	// It grows no larger than the entries, so each write pays for a bounded part of the sweep.
	if len(t.written) > max(leastSweep, len(t.entries)) {
		t.sweep()
	}
}

// overtaken reports whether a write has named a value of e's answer since that was asked for.
func (t *table) overtaken(e *entry) bool {
	return e.values.unreadable && t.lastWrite >= e.latest ||
		slices.ContainsFunc(e.values.hashes, func(value valueHash) bool { return t.written[value] >= e.latest })
}

func (t *table) sweep() {
	for _, e := range t.entries {
		if e.place != nil && t.overtaken(e) {
			t.remove(e)
		}
	}
	t.written, t.swept = make(map[valueHash]uint64), t.asked
}

// Package waits tells how long one method's callers wait, against what is usual for that method.
//
// It takes the start and the end of each call, and gives a [Reading]. The calls that begin in one
// second form a [Cohort], and a call only adds to its cohort's counters, so it takes no lock and
// allocates nothing. Cohorts give the ages of the calls that are still out. They are also what
// the usual is learnt from, each only once all its calls have ended. Otherwise the quick calls of an
// uneven method would be learnt first, and its slow ones would look like a hang.
//
// Times are durations since a moment of the user's choice.
package waits

import (
	"sync/atomic"
	"time"
)

// Ending is what a caller got.
type Ending uint8

// The endings.
const (
	Answered Ending = iota // the dependency's answer
	Errored                // an error from the dependency
	Unheard                // nothing from the dependency: a timeout, a refusal, or a stand-in for an answer
	HungUp                 // nothing, because the caller had lost interest
)

// Call describes a call that has ended.
type Call struct {
	Ending Ending
	Began  time.Duration // since its cohort did
	Took   time.Duration // all that its caller waited
	Queued time.Duration // the part of Took that went in waiting for a token, a slot or a breaker
}

// Cohort counts the calls that began in one second. It is safe for concurrent use.
type Cohort struct {
	from, to time.Duration
	before   uint64 // the calls of all earlier cohorts
	bars     bars   // as they stood when it began

	_              [64]byte // every call reads the fields above, and writes the next two
	started, ended atomic.Uint32

	errored, unheard, hungUp, queued atomic.Uint32
	late                             [len(bars{})]atomic.Uint32
	lastLate, lastReply              atomic.Int64 // times

	// These are about answered calls. Those that no bucket counts were quicker than the first one.
	micros      atomic.Uint64
	buckets     [bucketCount]atomic.Uint32
	lateAnswers [len(bars{})]atomic.Uint32
	lateMicros  [len(bars{})]atomic.Uint64
}

// Start counts a call that begins. It must be followed by one End.
func (c *Cohort) Start() { c.started.Add(1) }

// End counts a call that has returned to its caller.
func (c *Cohort) End(call Call) {
	served := call.Took - call.Queued
	switch call.Ending {
	case Answered:
		if served >= time.Microsecond {
			c.micros.Add(uint64(served / time.Microsecond))
		}
	case Errored:
		c.errored.Add(1)
	case Unheard:
		c.unheard.Add(1)
	case HungUp:
		c.hungUp.Add(1)
	}
	if call.Took >= resolution {
		c.countWait(call, served)
	}
	c.ended.Add(1) // last, so that a cohort with no call out has all its counts
}

func (c *Cohort) countWait(call Call, served time.Duration) {
	now := int64(c.from + call.Began + call.Took)
	if call.Ending <= Errored {
		c.lastReply.Store(now)
	}
	if call.Ending == Answered && served >= resolution {
		c.buckets[bucketOf(served)].Add(1)
	}
	if call.Queued > call.Took/2 {
		c.queued.Add(1)
	}
	for i, bar := range c.bars {
		if bar.after == 0 || call.Took <= bar.after {
			continue
		}
		c.late[i].Add(1)
		c.lastLate.Store(now)
		if call.Ending == Answered {
			c.lateAnswers[i].Add(1)
			c.lateMicros[i].Add(uint64(call.Took / time.Microsecond))
		}
	}
}

// Outlasted reports whether a call that has waited so long is slower than nearly all usual ones.
// While the usual is not known, that takes a second.
func (c *Cohort) Outlasted(took time.Duration) bool {
	if c.bars[tail].after == 0 {
		return took >= time.Second
	}
	return took > c.bars[tail].nearlyAll
}

// out returns the number of calls that have not ended.
func (c *Cohort) out() uint64 {
	ended := c.ended.Load() // first, so that it is never the greater
	return uint64(c.started.Load() - ended)
}

func (c *Cohort) answers() uint64 {
	others := c.errored.Load() + c.unheard.Load() + c.hungUp.Load()
	ended := c.ended.Load()
	return uint64(ended - min(ended, others))
}

// failed returns the number of calls that got no answer, although their callers wanted one.
func (c *Cohort) failed() uint64 { return uint64(c.errored.Load() + c.unheard.Load()) }

// heard returns the latest time at which one of its calls may have got a reply, or zero if none has.
func (c *Cohort) heard() time.Duration {
	if c.answers() == 0 && c.errored.Load() == 0 {
		return 0
	}
	return max(c.to, time.Duration(c.lastReply.Load())) // the quickest calls leave no time
}

package breaker

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/latency"
)

// hangUpSlack is how much longer a caller must stay than those who hung up, to end a state that they have led to.
// A hang-up is noticed only at the next check, so without it an open breaker would flap.
const hangUpSlack = 2 * checkEvery

// A scope is the state machine of the package's comment, for one lane or for all
// of a circuit's. It is guarded by the circuit's lock.
type scope struct {
	silence
	usual      latency.Usual
	lastAnswer time.Duration // what the latest attempt to be answered took

	state State
	reach reach   // to whom that state applies
	since instant // the start of the spell that led to it

	// These are for the state Open.
	opened    instant
	queued    bool // answers were slow before they stopped, so the timeouts may come from a queue
	prober    prober
	probesOut int

	limit *limit // in force while HalfOpen, and kept through an opening that interrupts it
	pacer pacer
}

// judges reports whether the scope is in that state, for that caller.
func (s *scope) judges(state State, c caller) bool { return s.state == state && s.reach.covers(c) }

// down reports whether the scope should open.
func (s *scope) down() bool { return s.state != Open && s.tooLong() && s.spell.reach(0) != reach{} }

// open is the one way into the state Open.
func (s *scope) open(now instant) {
	if s.state == Closed {
		s.since, s.pacer = s.spell.began, pacer{gap: s.gap}
	}
	s.queued = s.spell.timeouts > 0 && (s.state == HalfOpen || s.isSlow(s.lastAnswer))
	s.state, s.reach, s.opened = Open, s.spell.reach(0), now
	s.scheduleProbe(caller{patience: s.reach.patience}, now)
}

func (s *scope) close() { s.state, s.reach, s.limit = Closed, reach{}, nil }

// isSlow reports whether an answer that took so long may have waited in a queue.
func (s *scope) isSlow(took time.Duration) bool {
	return took >= (s.usual.Typical()+s.spell.cost())/2 || s.usual.Count > 0 && took >= s.usual.Slow()
}

// answer takes in an attempt that was answered. Only one that was this scope's own
// probe can start a limit. Any other shows that the silence was chance, and brings back the state before it.
func (s *scope) answer(start instant, took time.Duration, healthy, probed bool) {
	now := start + took
	switch {
	case s.state == Open && probed && s.spell.timeouts > 0 && (s.queued || s.isSlow(took)):
		s.state, s.limit = HalfOpen, newLimit(s, took, now)
	case s.state == Open && !probed && s.limit != nil:
		s.state = HalfOpen // if it closed, a fleet would send all of its traffic into the overload again
	case s.state == Open:
		s.close()
	case s.state == Closed && healthy && s.worthLearning(now):
		s.usual.Learn(took, clock(now))
	}
	if start >= s.newest { // the last answers before a hang are the costly queries, which show no queue
		s.lastAnswer = took
	}
	s.silence.answer(start, now)
}

// worthLearning spares a busy scope a logarithm for each answer. One in each millisecond shows what is usual.
func (s *scope) worthLearning(now instant) bool {
	return now/time.Millisecond != s.answered/time.Millisecond || !s.usual.Known()
}

// review ends a state whose evidence has expired or been contradicted.
func (s *scope) review(now instant) {
	switch s.state {
	case Open:
		s.expire(now)
		s.reach = s.spell.reach(hangUpSlack)
	case HalfOpen:
		if s.spell.outwaiting > s.limit.ceiling+hangUpSlack {
			s.reach.openEnded = false
		}
		if s.limit.over(now) {
			s.reach = reach{}
		}
	case Closed:
	}
	if s.reach == (reach{}) {
		s.close()
	}
}

// clock converts an instant for the packages that take a [time.Time]. Only differences between its results mean anything.
func clock(t instant) time.Time { return time.Time{}.Add(t) }

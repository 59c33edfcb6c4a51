package breaker

import (
	"math"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
	"github.com/resilgen/resilgen/runtime/internal/latency"
)

const (
	// limitLife is how long a timeout is evidence for a limit. An overload that lasts longer
	// has to show itself again, which costs a few seconds of its capacity.
	limitLife = time.Minute

	// firstShare of the usual traffic is let in at first. Unlike a number of
	// attempts, it means the same in a fleet of any size.
	firstShare = 0.125

	// trialAttempts is how many attempts it takes to show that a limit does not help. Without
	// the trial, a dependency that is slow whatever the load would be limited for long.
	trialAttempts = 3
)

// A limit bounds the attempts in flight after an opening that a queue may have caused.
// Without it, all the traffic would come back at once, and time out again.
type limit struct {
	control congestion.Controller
	ceiling time.Duration // the latency at which attempts failed
	expires instant

	inFlight  int
	admitted  instant // the latest attempt
	restUntil instant // a limit with a fraction has a last slot that rests between attempts

	doubts  int  // attempts that are left for it to prove itself; zero once it has
	queued  bool // the latest answer was not quick
	useless bool
}

// newLimit is the one way into the state HalfOpen. The scope's probe has just been answered after took.
func newLimit(s *scope, took time.Duration, now instant) *limit {
	l := &limit{ceiling: s.spell.cost(), expires: s.spell.latest + limitLife, admitted: now, doubts: trialAttempts, queued: true}
	// By Little's law, this many attempts would be in flight at the usual traffic.
	demand := float64(took) / float64(max(time.Microsecond, s.gap))
	// And this many, if the probes met half of the ceiling each. It is what a quiet replica starts with.
	probes := float64(took+l.ceiling) / 2 / float64(drainPause)
	// The probe may have met the tail of the queue, so it only bounds the latency without one.
	base := min(took, max(s.usual.Typical(), l.ceiling/2))
	l.control.Start(max(firstShare*demand, probes), latency.Log(base), clock(now))
	return l
}

// admit reports whether there is room for another attempt, and takes it.
func (l *limit) admit(now instant) bool {
	most, inFlight := l.control.Limit(), float64(l.inFlight)
	full := inFlight >= most || inFlight+1 > most && now < l.restUntil
	// Attempts that hang must not hold the limit for the whole of a long timeout.
	if full && now-l.admitted < drainPause {
		l.control.Reached(clock(now))
		return false
	}
	l.admitted = now
	l.inFlight++
	return true
}

// observe takes in an attempt that was admitted as one of inFlight, and was answered or timed out.
func (l *limit) observe(start instant, took time.Duration, inFlight int, timedOut bool) {
	now := start + took
	switch {
	case timedOut && took < l.ceiling/2:
		return // a hastier caller says nothing of those that the limit is for
	case timedOut:
		// A limit helps only against a queue, and there is none if attempts hang beside quick answers.
		l.expires, l.useless = now+limitLife, l.useless || !l.queued
	default:
		l.queued = took >= l.ceiling/4
	}
	if took < l.ceiling*2/3 {
		l.doubts = 0
	} else if l.doubts > 0 {
		l.doubts--
		l.useless = l.useless || l.doubts == 0
	}
	l.control.Observe(congestion.Sample{
		Start: clock(start), End: clock(now), InFlight: inFlight, Latency: latency.Log(took), Unanswered: timedOut, Ceiling: latency.Log(l.ceiling),
	})
	whole, part := math.Modf(l.control.Limit())
	if part > 0 && float64(inFlight) > whole {
		l.restUntil = now + time.Duration(float64(took)*(1/max(part, congestion.LeastLimit)-1))
	}
}

// over reports whether the limit should be lifted.
func (l *limit) over(now instant) bool {
	return l.useless || now >= l.expires || l.control.Expired(clock(now), congestion.CalmTime)
}

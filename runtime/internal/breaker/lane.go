package breaker

import (
	"cmp"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/latency"
)

const (
	// glance is how long a healthy lane takes no notice of attempts after it has
	// looked at one. So a very busy lane is sampled, and most of its calls take no lock.
	glance = 100 * time.Microsecond

	// likeTimeout is the time from which a failure counts as a timeout, since a
	// client library, a gateway or a caller may give up before the attempt's deadline.
	likeTimeout = 900 * time.Millisecond

	// firstShare of the demand is let in at once after timeouts. Unlike a
	// number of attempts, it means the same in a fleet of any size.
	firstShare = 0.125

	// climbToLimit is the fewest answers in a row, each about as slow as any before, that show a growing queue.
	climbToLimit = 5
)

// lane is what an automatic circuit knows of one method.
type lane struct {
	// glanced is when it last looked at an attempt, in Unix nanoseconds, or
	// zero while it needs to see all. The rest is guarded by the circuit's lock.
	glanced atomic.Int64

	silence
	usual    latency.Usual
	timeout  time.Duration // of its latest attempt; zero if that may wait by design
	failure  time.Duration // what its latest failure took, until the next answer
	hanging  bool          // that failure kept its caller waiting
	patience time.Duration // what its recent timeouts took; zero if there are none
	called   time.Time
	pacer    pacer

	opened    time.Time // zero while it is closed
	refused   int       // since it opened
	probed    int       // what refused was at the latest probe
	nextProbe time.Time
	trialEnd  time.Time // until then it admits all, although it is open

	climb     climb
	control   congestion.Controller
	load      *int      // attempts in flight since it last closed; earlier ones may hang on for long
	limited   latencies // since the limit began
	restUntil time.Time // a limit with a fraction has a last slot that rests between attempts
	admitted  time.Time // the latest attempt
}

// latencies sums up attempts. All but smoothed is about answers alone.
type latencies struct {
	answers                     int
	quickest, slowest, smoothed time.Duration
}

// climb is a run of slow answers, none much quicker than those before it.
type climb struct {
	answers        int
	first, slowest time.Duration
	began          time.Time
}

func (l *lane) isOpen() bool { return !l.opened.IsZero() }

func (l *lane) troubled() bool {
	return l.failures > 0 || l.isOpen() || l.climb.answers > 1 || l.control.Limit() > 0
}

// overlooks reports whether an attempt may pass unseen. A jump of the wall clock makes it look.
func (l *lane) overlooks(now time.Time) bool {
	return uint64(now.UnixNano()-l.glanced.Load()) < uint64(glance)
}

// hangsAfter returns how long attempts must be out to count as stuck, or zero if that cannot be told.
func (l *lane) hangsAfter() time.Duration {
	if l.timeout == 0 || !l.usual.Known() {
		return 0
	}
	return max(2*time.Second, l.timeout/5, 2*l.usual.Slow())
}

// verdict settles what only the usual latency can.
func (l *lane) verdict(p *Permit, r health.Report) health.Verdict {
	slow := l.usual.Slow()
	switch {
	case r.Verdict == health.Unwell && r.Took >= likeTimeout:
	case r.Abandoned && p.allowed > 0 && (slow > 0 && r.Took >= slow || slow == 0 && r.Took >= likeTimeout):
	default:
		return r.Verdict
	}
	return health.TimedOut
}

// withinLimit reports whether the overload controller has room for another attempt.
func (l *lane) withinLimit(now time.Time) bool {
	limit, inFlight := l.control.Limit(), float64(*l.load)
	full := inFlight >= limit || inFlight+1 > limit && now.Before(l.restUntil)
	// Attempts that hang must not hold the limit for the whole of a long timeout.
	if limit > 0 && full && now.Sub(l.admitted) < longestPause {
		return false
	}
	l.admitted = now
	return true
}

// steer tells the overload controller of an attempt that was answered or timed out.
// The ceiling is the latency at which attempts fail.
func (l *lane) steer(p *Permit, r health.Report, timedOut bool, now time.Time) {
	ceiling, seen := cmp.Or(l.patience, p.allowed), &l.limited
	if !timedOut {
		seen.quickest, seen.slowest, seen.answers = min(seen.quickest, r.Took), max(seen.slowest, r.Took), seen.answers+1
	}
	// A limit helps only against a queue. There is none if attempts hang although
	// no answer has been slow, or if even the quickest answer is close to the ceiling.
	hangsAnyway := timedOut && seen.slowest < max(ceiling/4, min(l.usual.Slow(), ceiling/2))
	if l.control.Limit() > 0 && (hangsAnyway || seen.answers >= 3 && seen.quickest > ceiling*2/3) {
		l.control.Stop()
		l.flaky = now
	}
	// The limit lasts for as long as there is a queue, whether or not this replica is being refused.
	seen.smoothed += (r.Took - seen.smoothed) / 8
	if base := max(l.usual.Typical(), seen.quickest); seen.smoothed > base+(ceiling-base)/4 {
		l.control.Reached(now)
	}
	l.control.Observe(congestion.Sample{
		Start: p.start, End: now, InFlight: p.inFlight, Latency: latency.Log(r.Took), Unanswered: timedOut, Ceiling: latency.Log(ceiling),
	})
	if whole, part := math.Modf(l.control.Limit()); part > 0 && float64(p.inFlight) > whole {
		l.restUntil = now.Add(time.Duration(float64(r.Took) * (1/max(part, 0.05) - 1)))
	}
}

// noticeQueue starts the overload controller before anything has timed out, if
// answers show a queue that keeps growing. A dependency that has merely become
// slower is different: its latency scatters, and has stopped rising one round trip later.
func (l *lane) noticeQueue(p *Permit, r health.Report, now time.Time) (reason string) {
	c := &l.climb
	switch {
	case !l.usual.Known() || r.Took < l.usual.Slow() || p.allowed == 0:
		*c = climb{}
		return ""
	case c.answers == 0 || r.Took < c.slowest*3/4:
		*c = climb{first: r.Took, began: now}
	}
	c.answers, c.slowest = c.answers+1, max(c.slowest, r.Took)
	ceiling := cmp.Or(l.patience, p.allowed)
	if c.answers < climbToLimit || p.start.Before(c.began) || r.Took < max(2*c.first, ceiling/4) || p.inFlight == 0 {
		return ""
	}
	// By Little's law, this limit takes the latency halfway to the ceiling. So a false alarm refuses nothing.
	l.control.Start(float64(p.inFlight)*float64(r.Took+ceiling)/float64(2*r.Took), latency.Log(r.Took), now)
	l.climb, l.limited = climb{}, latencies{slowest: ceiling, smoothed: ceiling} // the climb has shown that there is a queue
	return fmt.Sprintf("latency keeps rising: it is %v, and usually %v", r.Took.Round(time.Millisecond), l.usual.Typical().Round(time.Millisecond))
}

// close ends an opening. After timeouts the dependency may be overloaded, so the lane comes back under a limit.
func (l *lane) close(p *Permit, r health.Report, now time.Time) {
	// An answer to anything but a probe shows that the silence was chance, or is long over.
	if p.probe > 0 && l.hanging && l.timeouts > 0 {
		// By Little's law, this many attempts would be in flight if none were refused.
		demand := float64(l.refused) * float64(r.Took) / float64(now.Sub(l.opened))
		// And this many, if the probes met half of the patience each. It is what a quiet replica starts with.
		probes := float64(r.Took+l.patience) / 2 / float64(longestPause)
		// The first probe to be answered may have met the tail of the queue, so it only bounds the base.
		l.control.Start(max(firstShare*demand, probes), latency.Log(min(r.Took, max(l.usual.Typical(), l.patience/2))), now)
		l.limited = latencies{answers: 1, quickest: r.Took, slowest: r.Took, smoothed: l.patience}
	}
	l.opened, l.restUntil, l.load = time.Time{}, time.Time{}, new(int)
}

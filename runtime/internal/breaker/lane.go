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

	// leastHang is the shortest time without an answer that counts as a hang before anything has timed out.
	leastHang = 1700 * time.Millisecond

	// firstShare of the usual traffic is let in at once after timeouts. Unlike a
	// number of attempts, it means the same in a fleet of any size.
	firstShare = 0.125

	// climbToLimit is the fewest answers in a row, each about as slow as any before, that show a growing queue.
	climbToLimit = 8
	// climbShare of the ceiling is the latency at which a growing queue is first held.
	climbShare = 0.7

	// trialAttempts is how many attempts under a limit it takes to show that the limit does not help.
	trialAttempts = 3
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
	patience time.Duration // what its recent timeouts took; zero if there are none
	queued   bool          // its latest answer was slow, so timeouts that follow may come from a queue
	called   time.Time
	pacer    pacer

	opened   time.Time // zero while it is closed
	turn     time.Time // from then its next call is a probe, whatever the prober says
	trialEnd time.Time // until then it admits all, although it is open

	climb     climb
	control   congestion.Controller
	doubts    int       // attempts that are left for the limit to prove itself; zero once it has
	restUntil time.Time // a limit with a fraction has a last slot that rests between attempts
	admitted  time.Time // the latest attempt
}

// climb is a run of slow answers, none much quicker than those before it, and with no leap.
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

// verdict settles what only the usual latency can.
func (l *lane) verdict(p *Permit, r health.Report) health.Verdict {
	leftLate := r.Abandoned && p.allowed > 0 && r.Took >= cmp.Or(l.usual.Slow(), likeTimeout)
	if leftLate || r.Verdict == health.Unwell && r.Took >= likeTimeout {
		return health.TimedOut
	}
	return r.Verdict
}

// ceiling returns the latency at which attempts fail.
func (l *lane) ceiling(p *Permit) time.Duration { return cmp.Or(l.patience, p.allowed) }

// isSlow reports whether an answer that took so long may have waited in a queue.
func (l *lane) isSlow(p *Permit, took time.Duration) bool {
	return took >= (l.usual.Typical()+l.ceiling(p))/2 || l.usual.Count > 0 && took >= l.usual.Slow()
}

// withinLimit reports whether the overload controller has room for another attempt.
func (l *lane) withinLimit(now time.Time) bool {
	limit, inFlight := l.control.Limit(), float64(l.inFlight)
	full := inFlight >= limit || inFlight+1 > limit && now.Before(l.restUntil)
	// Attempts that hang must not hold the limit for the whole of a long timeout.
	if limit > 0 && full && now.Sub(l.admitted) < drainPause {
		l.control.Reached(now)
		return false
	}
	l.admitted = now
	return true
}

// steer tells the overload controller of an attempt that was answered or timed out.
func (l *lane) steer(p *Permit, r health.Report, timedOut bool, now time.Time) {
	// A limit helps only against a queue. There is none if attempts hang although
	// answers are quick, or if the first attempts under it are all close to the ceiling.
	useless := timedOut && !l.queued
	if r.Took < l.ceiling(p)*2/3 {
		l.doubts = 0
	} else if l.doubts > 0 && !p.probe {
		l.doubts--
		useless = useless || l.doubts == 0
	}
	if useless {
		l.control.Stop()
	}
	l.control.Observe(congestion.Sample{
		Start: p.start, End: now, InFlight: p.inFlight, Latency: latency.Log(r.Took), Unanswered: timedOut, Ceiling: latency.Log(l.ceiling(p)),
	})
	if whole, part := math.Modf(l.control.Limit()); part > 0 && float64(p.inFlight) > whole {
		l.restUntil = now.Add(time.Duration(float64(r.Took) * (1/max(part, 0.05) - 1)))
	}
}

// noticeQueue starts the overload controller before anything has timed out, if
// answers show a queue that keeps growing. A dependency that has merely become
// slower is different: its latency scatters, and has stopped rising one round trip later.
func (l *lane) noticeQueue(p *Permit, r health.Report, now time.Time) (reason string) {
	c, ceiling := &l.climb, l.ceiling(p)
	switch {
	case !l.usual.Known() || p.allowed == 0,
		r.Took < min(l.usual.Slow(), max(ceiling/4, 2*l.usual.Typical())), // a queue may grow so gently that it becomes usual
		now.Sub(l.timedOut) < 2*latency.Enough*l.gap:                      // a queue does not lose some attempts and answer others
		*c = climb{}
		return ""
	case c.answers == 0 || r.Took < c.slowest*3/4 || r.Took > 3*c.slowest:
		*c = climb{first: r.Took, began: now}
	}
	c.answers, c.slowest = c.answers+1, max(c.slowest, r.Took)
	if c.answers < climbToLimit || p.start.Before(c.began) || r.Took < max(2*c.first, ceiling/4) || p.inFlight == 0 {
		return ""
	}
	// By Little's law, this limit lets the queue grow to that share. So a burst that callers can outwait loses little.
	// A queue that was noticed late must not pass for the latency without one.
	l.control.Start(float64(p.inFlight)*climbShare*float64(ceiling)/float64(r.Took), latency.Log(min(r.Took, ceiling*2/5)), now)
	l.climb, l.doubts = climb{}, 0 // the climb has shown that there is a queue
	return fmt.Sprintf("latency keeps rising: it is %v, and usually %v", r.Took.Round(time.Millisecond), l.usual.Typical().Round(time.Millisecond))
}

// close ends an opening. Timeouts beside slow answers may mean an overload, so then the lane comes back under a limit.
func (l *lane) close(p *Permit, r health.Report, now time.Time) {
	// An answer to anything but a probe shows that the silence was chance, or is long over.
	if p.probe && l.timeouts > 0 && (l.queued || l.isSlow(p, r.Took)) {
		// By Little's law, this many attempts would be in flight at the usual traffic.
		demand := float64(r.Took) / float64(max(glance, l.gap))
		// And this many, if the probes met half of the patience each. It is what a quiet replica starts with.
		probes := float64(r.Took+l.patience) / 2 / float64(drainPause)
		// The first probe to be answered may have met the tail of the queue, so it only bounds the base.
		l.control.Start(max(firstShare*demand, probes), latency.Log(min(r.Took, max(l.usual.Typical(), l.patience/2))), now)
		l.doubts = trialAttempts
		l.steer(p, r, false, now)
	}
	l.opened, l.restUntil = time.Time{}, time.Time{}
}

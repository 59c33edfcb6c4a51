package breaker

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
)

const (
	// The pause between probes is an eighth of the time since the failures began, within these bounds.
	shortestPause = 100 * time.Millisecond
	longestPause  = 3 * time.Second

	// After timeouts, a quiet client pauses for longer.
	callsForEachProbe = 6
	longestQuietPause = 5 * time.Second

	// staleAfter is how long without a call an open circuit still knows that the dependency is down.
	staleAfter = 5 * time.Second
	// starvedAfter is how long a lane lets other lanes have the probes.
	starvedAfter = 30 * time.Second

	// forgetAfter is how long without a call a lane is remembered, while others are answered.
	forgetAfter = 30 * time.Second

	// likeTimeout is the time from which any failure counts as a timeout, since a
	// client library or a gateway may give up before the attempt's deadline.
	likeTimeout = time.Second

	// rateAge is the number of attempts that the reported failure rate covers, and
	// negligibleRate the rate at which it stops being worth a lock.
	rateAge        = 32
	negligibleRate = 0.01
)

// jitter draws from [0, 1). Simulations replace it, to be repeatable.
var jitter = rand.Float64

// automatic judges an automatic circuit, under the circuit's lock.
//
// It refuses for two reasons only. A lane is open while nothing gets through:
// when its own streak of failures is too long to be chance, or it has a part in
// such a streak of all lanes. Then it sends probes, and one answer ends that.
// If the failures were timeouts, the dependency may be overloaded, so the lane
// comes back under a [recovery]'s limit.
type automatic struct {
	all       streak
	lanes     map[int]*lane // those with recent failures
	inherited bool          // the circuit was open when it became automatic, so every lane is
	nextProbe time.Time     // of any lane, while all is down
	lastSeen  time.Time     // the latest admission, refusal or report
	recovery  *recovery     // nil unless some lane is limited

	failureRate float64
}

type lane struct {
	streak
	failing   bool // it has failed since any lane was last answered
	stale     bool // it is open, but had no calls for so long that it admits all until one fails
	limited   bool
	timeout   time.Duration // the shortest that an attempt took to time out
	nextProbe time.Time
	lastSeen  time.Time
	refused   int // since it opened
}

func newAutomatic() *automatic { return &automatic{lanes: make(map[int]*lane)} }

func (a *automatic) openAll(since, now time.Time) {
	a.all = streak{failures: failuresToOpen, began: since, down: true}
	a.inherited, a.lastSeen, a.nextProbe, a.failureRate = true, now, now.Add(shortestPause), 1
}

func (a *automatic) lane(number int) *lane {
	l := a.lanes[number]
	if l == nil {
		l = &lane{failing: a.inherited, nextProbe: a.nextProbe}
		a.lanes[number] = l
	}
	return l
}

func (a *automatic) isOpen(l *lane) bool { return l.down || a.all.down && l.failing }

func (a *automatic) admit(p *Permit) bool {
	now, l := p.start, a.lane(p.lane)
	a.noticeSilence(l, now)
	switch {
	case a.isOpen(l):
		return a.admitProbe(l, p)
	case l.limited:
		return a.recovery.admit(p)
	}
	return true
}

// noticeSilence lets every attempt through, until the next failure, once what
// the circuit knows is stale. A nightly batch should not pay for last night's outage.
func (a *automatic) noticeSilence(l *lane, now time.Time) {
	switch {
	case !a.all.down:
		l.stale = l.stale || l.down && now.Sub(l.lastSeen) >= staleAfter
	case now.Sub(a.lastSeen) >= staleAfter:
		for _, other := range a.lanes {
			other.stale = a.isOpen(other)
		}
	}
	l.lastSeen, a.lastSeen = now, now
}

// admitProbe goes by the clock, and not by the end of the previous probe, which may hang for long.
func (a *automatic) admitProbe(l *lane, p *Permit) bool {
	now := p.start
	if l.stale {
		return true
	}
	if now.Before(a.probeTime(l)) {
		l.refused++
		return false
	}
	p.probe = 1
	a.scheduleProbe(l, now)
	return true
}

func (a *automatic) probeTime(l *lane) time.Time {
	if a.all.down && a.nextProbe.Sub(l.nextProbe) < starvedAfter {
		return later(l.nextProbe, a.nextProbe)
	}
	return l.nextProbe
}

func (a *automatic) scheduleProbe(l *lane, now time.Time) {
	s := &l.streak
	if a.all.down {
		s = &a.all
	}
	age := now.Sub(s.began)
	pause := min(max(shortestPause, age/8), longestPause)
	if s.timeouts > 0 {
		// A fleet's probes must leave an overloaded dependency room to work off its
		// queue, even if each replica is so quiet that most of its calls would be probes.
		sparse := callsForEachProbe * age / time.Duration(l.refused+l.failures+1)
		pause = max(pause, min(2*l.timeout, longestPause), min(sparse, age/2, longestQuietPause))
	}
	pause = time.Duration(float64(pause) * (1 - jitter()/2))
	// One lane takes at most half of the probes, in case it alone stays down.
	l.nextProbe, a.nextProbe = now.Add(pause), now.Add(pause/2)
}

func (a *automatic) report(p *Permit, r health.Report, now time.Time) {
	l := a.lane(p.lane)
	l.lastSeen, a.lastSeen = later(l.lastSeen, now), later(a.lastSeen, now)
	switch r.Verdict {
	case health.Neutral:
		if p.probe > 0 {
			l.nextProbe, a.nextProbe = now, now
		}
	case health.Healthy, health.Failed:
		a.failureRate -= a.failureRate / rateAge
		a.answer(l, p, r.Took, now)
	case health.Unwell, health.TimedOut:
		a.failureRate += (1 - a.failureRate) / rateAge
		if !l.overtaken(p.start) {
			a.fail(l, p, r, now)
		} else if r.Verdict == health.TimedOut && l.latency < r.Took/2 {
			l.strayHang, a.all.strayHang = now, now
		}
	}
	if p.limited != nil {
		p.limited.release(r.Took, now)
	}
}

func (a *automatic) fail(l *lane, p *Permit, r health.Report, now time.Time) {
	timedOut, wasOpen := r.Verdict == health.TimedOut || r.Took >= likeTimeout, a.isOpen(l)
	if timedOut && (l.timeout == 0 || r.Took < l.timeout) {
		l.timeout = max(1, r.Took)
	}
	// A lane that is down by itself says nothing about the others.
	if (!l.down || a.all.down) && !a.all.overtaken(p.start) {
		a.all.fail(timedOut, now)
		l.failing = true
	}
	l.fail(timedOut, now)
	if a.isOpen(l) && (!wasOpen || l.stale) {
		a.scheduleProbe(l, now)
	}
	l.stale = false
	if timedOut && a.recovery != nil && !a.isOpen(l) {
		l.limited = true
	}
	if timedOut && p.limited != nil {
		p.limited.timedOut(p, now)
	}
}

func (a *automatic) answer(l *lane, p *Permit, took time.Duration, now time.Time) {
	wasDown := a.all.down
	for _, other := range a.lanes {
		if other == l || wasDown && !other.down {
			a.comeBack(other, p, took, now)
		} else if wasDown {
			other.nextProbe = now // it is likely to be back too
		}
		other.failing = false
	}
	if l.limited {
		a.recovery.answered(p, float64(took)/float64(l.timeout), now)
	}
	a.inherited, l.stale = false, false
	a.all.answer(p.start, took)
	l.answer(p.start, took)
}

// comeBack puts a lane that is about to close under the limit, if it was open for timeouts.
// An answer to an attempt from before it opened shows that those were chance.
func (a *automatic) comeBack(l *lane, answered *Permit, took time.Duration, now time.Time) {
	if a.isOpen(l) && l.timeouts > 0 && !l.stale && (answered.probe > 0 || a.recovery != nil) {
		if a.recovery == nil {
			a.recovery = newRecovery(now)
		}
		// By Little's law, this many attempts would be in flight if none were refused.
		a.recovery.join(float64(l.refused)*float64(took)/float64(max(shortestPause, now.Sub(l.began))), now)
		l.limited = true
	}
	l.refused = 0
}

// review drops what no longer matters, and returns the state and the lanes to watch.
func (a *automatic) review(now time.Time) (state State, watched uint64) {
	if a.recovery != nil && a.recovery.over(now) {
		a.recovery = nil
	}
	if !a.all.forgotten() || a.failureRate > negligibleRate {
		watched = allLanes
	}
	if a.all.down {
		state = Open
	}
	for number, l := range a.lanes {
		l.limited = l.limited && a.recovery != nil
		switch {
		case !a.all.down && now.Sub(l.lastSeen) >= forgetAfter, watched != allLanes && l.forgotten() && !l.limited:
			delete(a.lanes, number)
			continue
		case l.down:
			state = Open
		case l.limited:
			state = max(state, HalfOpen)
		}
		watched |= laneBit(number)
	}
	return state, watched
}

func (a *automatic) status(now time.Time) (s Status) {
	for number, l := range a.lanes {
		if !a.isOpen(l) {
			continue
		}
		if probe := later(now, a.probeTime(l)); s.NextProbe.IsZero() || probe.Before(s.NextProbe) {
			s.NextProbe = probe
		}
		if !a.all.down {
			s.OpenLanes = append(s.OpenLanes, number)
		}
	}
	slices.Sort(s.OpenLanes)
	if a.recovery != nil {
		s.Limit = float64(a.recovery.limit)
	}
	if a.all.down {
		s.failed = 1
	} else if a.failureRate > negligibleRate && now.Sub(a.lastSeen) < recentFailure {
		s.failed = a.failureRate
	}
	return s
}

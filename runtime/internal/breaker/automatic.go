package breaker

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
	"github.com/resilgen/resilgen/runtime/internal/health"
)

const (
	// longestTurn is how long the probes of busier lanes may keep an open lane from having one.
	longestTurn = 10 * time.Second
	// staleAfter is how long without a call an open lane still knows that the dependency is down.
	staleAfter = 5 * time.Second
	// forgetAfter is how long without a call a lane stays open, while others are answered.
	forgetAfter = 30 * time.Second

	// rateAge is the number of attempts that the reported failure rate covers.
	rateAge = 32
)

// automatic judges an automatic circuit. Its methods need the circuit's lock, but for find.
//
// It refuses for two reasons only. A lane is open while nothing gets through:
// when it has been silent for too long, or has a part in such a silence of all
// lanes. Then it sends probes, and one answer ends that. And a lane is limited
// while the dependency is overloaded, so that sending less gets more done.
type automatic struct {
	lanes atomic.Pointer[[]*lane] // by number, nil where there has been no call; replaced, never changed

	all       silence
	inherited bool // the circuit was open when it became automatic, so every lane is
	prober    prober
	unwell    []*lane // those that are open or limited
	reason    string  // why the latest of them became so

	failureRate float64
}

func newAutomatic(open bool) *automatic {
	a := &automatic{inherited: open}
	a.lanes.Store(new([]*lane))
	return a
}

// find returns a lane, or nil if it has had no call.
func (a *automatic) find(number int) *lane {
	if lanes := *a.lanes.Load(); number < len(lanes) {
		return lanes[number]
	}
	return nil
}

func (a *automatic) add(number int, now time.Time) *lane {
	l, old := &lane{called: now}, *a.lanes.Load()
	a.all.first = cmp.Or(a.all.first, now)
	l.first, l.gap = a.all.first, a.all.gap
	lanes := make([]*lane, max(len(old), number+1))
	copy(lanes, old)
	lanes[number] = l
	a.lanes.Store(&lanes)
	if a.inherited {
		l.failures = failuresToOpen
		a.open(l, "it was open when its settings changed", now)
	}
	return l
}

// admit reports whether an attempt may start, and if not, how long its refusal should take.
func (a *automatic) admit(number int, p *Permit) (ok bool, pause time.Duration) {
	now, l := p.start, a.find(number)
	if l == nil {
		l = a.add(number, now)
	}
	p.lane, p.seen = l, true
	// With so many attempts stuck, in this lane or in all, there is no need to wait for their timeouts.
	for _, s := range [...]*silence{&l.silence, &a.all} {
		if s.inFlight < stuckToOpen || l.isOpen() || l.timeout == 0 || !l.usual.Known() {
			continue
		}
		if long := max(leastHang, l.timeout/6, 2*l.usual.Slow()); l.stuck(long, now) && s.stuck(max(long, rareGaps*s.gap), now) {
			l.failure = long
			a.open(l, s.describe(now), now)
		}
	}
	if l.isOpen() {
		ok = a.admitProbe(l, p)
	} else {
		ok = l.withinLimit(now)
	}
	if l.called = now; !l.troubled() {
		l.glanced.Store(now.UnixNano())
	}
	if ok {
		return true, 0
	}
	return false, l.pacer.refuse(now, l.gap, l.usual.Typical(), cmp.Or(l.failure, l.usual.Typical()))
}

func (a *automatic) open(l *lane, reason string, now time.Time) {
	l.opened, l.trialEnd = now, time.Time{}
	a.track(l, reason)
	a.scheduleProbe(l, now)
}

func (a *automatic) track(l *lane, reason string) {
	l.pacer = pacer{gap: l.gap}
	if a.reason = reason; !slices.Contains(a.unwell, l) {
		a.unwell = append(a.unwell, l)
	}
}

// admitProbe reports whether an open lane lets an attempt through.
func (a *automatic) admitProbe(l *lane, p *Permit) bool {
	now := p.start
	if now.Sub(l.called) >= staleAfter {
		// A nightly batch should not pay for last night's outage, so all get in until an answer is overdue.
		l.trialEnd = now.Add(max(leastSilence, l.usual.Slow()))
		a.scheduleProbe(l, now)
	}
	if now.Before(l.trialEnd) {
		return true
	}
	if now.Before(l.turn) && !a.prober.due(now) {
		return false
	}
	p.probe = true
	a.scheduleProbe(l, now)
	return true
}

func (a *automatic) scheduleProbe(l *lane, now time.Time) {
	l.turn = now.Add(longestTurn)
	a.prober.schedule(a.unwell, now)
}

func (a *automatic) ended(p *Permit) {
	if p.out {
		a.all.inFlight--
		p.lane.inFlight--
		p.out = false
	}
}

func (a *automatic) report(p *Permit, r health.Report, now time.Time) {
	l := p.lane
	a.ended(p)
	switch verdict := l.verdict(p, r); verdict {
	case health.Neutral:
		if p.probe {
			l.turn = now // it is given back
		}
	case health.Healthy, health.Failed:
		a.failureRate -= a.failureRate / rateAge
		a.answer(l, p, r, now)
	case health.Unwell, health.TimedOut:
		a.failureRate += (1 - a.failureRate) / rateAge
		a.fail(l, p, r, verdict == health.TimedOut, now)
	}
	if l.troubled() {
		l.glanced.Store(0)
	}
}

func (a *automatic) fail(l *lane, p *Permit, r health.Report, timedOut bool, now time.Time) {
	// A lane that is open says nothing more about the others.
	shared := !l.isOpen() && a.all.fail(p.start, r.Took, timedOut)
	if !l.fail(p.start, r.Took, timedOut) {
		return
	}
	if l.failure = max(1, r.Took); timedOut {
		l.patience = (3*cmp.Or(l.patience, r.Took) + r.Took) / 4
	}
	switch {
	case l.isOpen():
		l.trialEnd = time.Time{}
	case l.down(now):
		a.open(l, l.describe(now), now)
	case shared && a.all.down(now):
		a.open(l, a.all.describe(now), now)
	case timedOut:
		l.steer(p, r, true, now)
	}
}

func (a *automatic) answer(l *lane, p *Permit, r health.Report, now time.Time) {
	switch {
	case l.isOpen():
		l.close(p, r, now)
		for _, other := range a.unwell {
			other.turn = now // it is likely to be back too
		}
	case l.control.Limit() > 0:
		l.steer(p, r, false, now)
	default:
		if reason := l.noticeQueue(p, r, now); reason != "" {
			a.track(l, reason)
		}
		if r.Verdict == health.Healthy {
			l.usual.Learn(r.Took, now)
		}
		if !l.flaky && l.timeouts == 0 {
			l.patience = 0
		}
	}
	a.inherited, l.failure, l.queued = false, 0, l.isSlow(p, r.Took)
	a.all.answer(p.start, r.Took)
	l.answer(p.start, r.Took)
}

// review drops what no longer matters, and returns the state.
func (a *automatic) review(now time.Time) (state State) {
	if a.inherited {
		state = Open
	}
	a.unwell = slices.DeleteFunc(a.unwell, func(l *lane) bool {
		if l.control.Expired(now, congestion.CalmTime) {
			l.control.Stop()
		}
		if now.Sub(l.called) >= forgetAfter && a.all.answered.After(l.called) {
			l.opened = time.Time{}
		}
		switch {
		case l.isOpen():
			state = Open
		case l.control.Limit() > 0:
			state = max(state, HalfOpen)
		default:
			return true
		}
		return false
	})
	return state
}

func (a *automatic) status(now time.Time) (s Status) {
	s.attempts = 1 // it counts no successes, so every key weighs the same
	for number, l := range *a.lanes.Load() {
		if l == nil {
			continue
		}
		if s.Limit += l.control.Limit(); now.Sub(l.called) < recentFailure {
			s.failed = a.failureRate
		}
		if !l.isOpen() {
			continue
		}
		s.NextProbe = later(now, a.prober.next)
		if !a.all.answered.Before(l.opened) {
			s.OpenLanes = append(s.OpenLanes, number)
		}
	}
	if a.inherited || !s.NextProbe.IsZero() && s.OpenLanes == nil {
		s.failed = 1
	}
	return s
}

package breaker

import (
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

const (
	// longWait is the time from which a caller has been kept waiting. An error after it is like a timeout,
	// since a client library or a gateway may give up first. A caller who hangs up before it was
	// in a hurry, as at a search box, and says nothing of the others.
	longWait = 900 * time.Millisecond

	// checkEvery is how often the attempts in flight are searched for overdue ones.
	checkEvery = 100 * time.Millisecond

	// longestTurn is how long the probes of busier lanes may keep a lane from having one.
	longestTurn = 30 * time.Second
)

// automatic judges an automatic circuit. Its methods need the circuit's lock.
//
// Each lane is judged alone, so that one broken method closes no other. All
// are also judged together, because each of many quiet methods would take long to show an outage.
type automatic struct {
	epoch time.Time

	all    scope
	lanes  []*lane // by number; nil where there has been no call
	unwell []*lane // those that are not closed
	reason string  // why the latest scope opened

	// inherited says that a fixed breaker was open, and nothing has been answered since. Every lane has a part in that.
	inherited bool

	// troubled is when all was last seen not to be closed, or zero if it never was.
	troubled instant

	hold    hold
	flights flights
	checked instant // when they were last searched
}

// A lane is the scope of one method.
type lane struct {
	scope
	failed instant // when an attempt last did; negative if none has
	probed instant
}

func (a *automatic) instant(now time.Time) instant {
	if a.epoch.IsZero() {
		a.epoch = now
	}
	return now.Sub(a.epoch)
}

func (a *automatic) lane(number int) *lane {
	if number >= len(a.lanes) {
		a.lanes = append(a.lanes, make([]*lane, number+1-len(a.lanes))...)
	}
	if a.lanes[number] == nil {
		a.lanes[number] = &lane{failed: -1}
		a.lanes[number].gap = a.all.gap
	}
	return a.lanes[number]
}

// inheritOpening takes over from a fixed breaker that was open, as if all lanes had just failed.
func (a *automatic) inheritOpening(now instant) {
	f := failure{start: now, end: now, patience: policy.Forever}
	for range failuresToOpen {
		a.all.fail(f, 1)
	}
	a.inherited = true
	a.all.open(now)
}

// judge returns the scope whose state applies to a call, or nil if none does.
// What all lanes show together applies only to a lane that has had a part in it.
func (a *automatic) judge(l *lane, c caller) *scope {
	for _, state := range [...]State{Open, HalfOpen} {
		switch {
		case (l.failed >= a.all.since || a.inherited) && a.all.judges(state, c):
			return &a.all
		case l.judges(state, c):
			return &l.scope
		}
	}
	return nil
}

// admit reports whether an attempt may start, and if not, how long its refusal should take.
func (a *automatic) admit(t *ticket, scarce bool, now instant) (ok bool, pause time.Duration) {
	l := t.lane
	s := a.judge(l, t.caller)
	switch {
	case s == nil:
		return true, 0
	case s.state == HalfOpen && s.limit.admit(now):
		t.limit, t.inFlight = s.limit, s.limit.inFlight
		return true, 0
	case s.state == Open && scarce && s.probesOut > 0: // more would leave the other callers queueing for a connection
	case s.state == Open && (now-max(l.failed, l.probed) >= longestTurn || s.prober.due(t.caller, now)):
		t.probe, l.probed = s, now
		s.probesOut++
		s.scheduleProbe(t.caller, now)
		return true, 0
	case s.state == HalfOpen:
		return false, s.pacer.refuse(now, s.gap, s.usual.Typical(), s.usual.Typical())
	}
	return false, s.pacer.refuse(now, s.gap, s.usual.Typical(), s.spell.cost())
}

// free gives back an attempt's place under the limit, among the probes, or in the hold's window.
func (a *automatic) free(t *ticket) {
	if t.limit != nil {
		t.limit.inFlight--
	}
	if t.probe != nil {
		t.probe.probesOut--
	}
	if t.resumed {
		a.hold.out--
	}
}

// report takes in how an attempt ended. If running out of time is how its method ends by design, that is no failure.
func (a *automatic) report(t *ticket, r health.Report, waitsByDesign bool) {
	if !r.HungUp && (r.Verdict == health.Healthy || r.Verdict == health.Failed) {
		a.answer(t, r)
		return
	}
	f := failure{start: t.start, end: t.start + r.Took, took: r.Took, patience: min(r.Took, t.patience), timedOut: true}
	switch {
	case r.HungUp && t.keptWaiting(r.Took) && !waitsByDesign:
		f.hungUp = true
		a.fail(t, f)
	case r.HungUp:
		t.giveBack()
	case r.Verdict == health.Unwell:
		f.patience, f.timedOut = policy.Forever, r.Took >= longWait
		a.fail(t, f)
	case r.Verdict == health.TimedOut, atLeastAsPatient(r.Took, t.patience) && !waitsByDesign:
		a.fail(t, f)
	default:
		t.giveBack()
	}
}

// keptWaiting reports whether a caller who hung up after so long is evidence. One with a deadline that had not passed is not.
func (c caller) keptWaiting(waited time.Duration) bool { return c.openEnded && waited >= longWait }

// giveBack lets the next call be the probe that this one has failed to be.
func (t *ticket) giveBack() {
	if t.probe != nil {
		t.probe.prober = prober{}
	}
}

func (a *automatic) answer(t *ticket, r health.Report) {
	if t.limit != nil {
		t.limit.observe(t.start, r.Took, t.inFlight, false)
	}
	if t.resumed && r.Took < a.all.usual.Slow() {
		a.hold.window++ // it doubles in each round trip, until a queue shows
	}
	if a.hold.stage != Idle && t.start >= a.hold.began { // a server that shuts down still answers what it has
		a.endHold()
	}
	healthy := r.Verdict == health.Healthy
	a.all.answer(t.start, r.Took, healthy, t.probe == &a.all)
	t.lane.answer(t.start, r.Took, healthy, t.probe == &t.lane.scope && a.all.state == Closed)
}

// holdIfHung has calls held, and not refused, if a hang has just opened all and is younger than wait. An outage gets
// one such hold. Its end closes the circuit, and an overload has to come back by way of a limit.
func (a *automatic) holdIfHung(wait time.Duration, now instant) {
	if a.all.state == Closed {
		return
	}
	isNew := a.troubled == 0 || a.all.since-a.troubled >= recentFailure
	a.troubled = now
	if isNew && a.hold.stage == Idle && a.all.spell.timeouts > 0 && now-a.all.since < wait {
		a.hold.hung(&a.all, now)
	}
}

// holds reports whether a call should wait. In a hang, only one does that would be refused.
func (a *automatic) holds(t *ticket) bool {
	return a.hold.stage == Holding && (!a.hold.hang || a.judge(t.lane, t.caller) != nil)
}

// endHold also closes the lanes that the hold's own probes have opened, so that the held calls' neighbours are not refused.
func (a *automatic) endHold() {
	for _, l := range a.unwell {
		if a.hold.stage == Holding && l.opened >= a.hold.began {
			l.close()
			l.spell = spell{}
		}
	}
	a.hold.stage = Idle
}

func (a *automatic) fail(t *ticket, f failure) {
	if f.patience < t.lane.usual.Typical() {
		t.giveBack() // it had no fair chance, as after a long wait in our own queue
		return
	}
	if t.limit != nil && f.timedOut {
		t.limit.observe(t.start, f.took, t.inFlight, true)
	}
	weight := 1
	if f.timedOut && !f.hungUp {
		weight = timeoutWeight
	}
	l := t.lane
	a.all.fail(f, weight)
	if l.fail(f, weight) {
		l.failed = f.end
	}
	a.openIfDown(&a.all, f.end)
	if a.openIfDown(&l.scope, f.end) && !slices.Contains(a.unwell, l) {
		a.unwell = append(a.unwell, l)
	}
}

func (a *automatic) openIfDown(s *scope, now instant) bool {
	if s.down() && s.spell.reach(0).openEnded {
		a.measureWaits(now) // the latest figure may be too old to show a caller who stays longer
	}
	if !s.down() {
		return false
	}
	a.reason = s.describe(now)
	s.open(now)
	return true
}

// check counts the attempts that are overdue as failed, unless it has just done so. It reports whether it has looked.
func (a *automatic) check(now instant) bool {
	if now-a.checked < checkEvery {
		return false
	}
	for index := range a.flights.places {
		f := &a.flights.places[index]
		if f.serial == 0 {
			continue
		}
		waited, hungUp, failed := f.overdue(a.checked, now)
		if !failed {
			continue
		}
		a.flights.remove(place{int32(index), f.serial})
		a.free(&f.ticket)
		if hungUp && !f.keptWaiting(waited) {
			f.giveBack()
			continue
		}
		// It counts as of now. Dated back, what a paused process finds on waking would pass for a long spell.
		a.fail(&f.ticket, failure{start: f.start, end: now, took: waited, patience: waited, timedOut: true, hungUp: hungUp})
	}
	a.checked = now
	a.flights.shrink()
	a.measureWaits(now)
	return true
}

// measureWaits tells each scope how long its most patient caller without a deadline has waited so far.
func (a *automatic) measureWaits(now instant) {
	if a.all.failing == 0 {
		return
	}
	a.all.spell.outwaiting = 0
	for _, l := range a.lanes {
		if l != nil {
			l.spell.outwaiting = 0
		}
	}
	for index := range a.flights.places {
		f := &a.flights.places[index]
		if f.serial != 0 && f.openEnded && f.ctx.Err() == nil {
			f.lane.spell.outwaiting = max(f.lane.spell.outwaiting, now-f.start)
			a.all.spell.outwaiting = max(a.all.spell.outwaiting, now-f.start)
		}
	}
}

// review ends the states that have expired, and returns the worst that is left.
func (a *automatic) review(now instant) State {
	a.all.review(now)
	a.inherited = a.inherited && a.all.state == Open
	worst := a.all.state
	a.unwell = slices.DeleteFunc(a.unwell, func(l *lane) bool {
		l.review(now)
		worst = max(worst, l.state)
		return l.state == Closed
	})
	return worst
}

func (a *automatic) status(now instant) (s Status) {
	s.attempts = 1 // it counts no successes, so every key weighs the same
	if now-max(a.all.answered, a.all.spell.latest) < recentFailure {
		s.failed = a.all.failing
	}
	describe := func(of *scope) {
		switch of.state {
		case Open:
			s.NextProbe = a.epoch.Add(max(now, of.prober.next))
		case HalfOpen:
			s.Limit += of.limit.control.Limit()
		case Closed:
		}
	}
	for number, l := range a.lanes {
		if l == nil {
			continue
		}
		describe(&l.scope)
		if l.state == Open && a.all.state != Open {
			s.OpenLanes = append(s.OpenLanes, number)
		}
	}
	describe(&a.all)
	if a.all.state == Open {
		s.failed = 1
	}
	return s
}

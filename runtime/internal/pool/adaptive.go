package pool

import (
	"math"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/latency"
)

// A rise is the logarithm of a latency over the usual one.
const (
	overloadRise = 0.56 // 1.75 times
	unknownRise  = 3    // of a timeout before the usual latency is known

	// An overload shows in more attempts than this, begun one after the other, that are all late.
	lateByChance = 8

	// trustedTurnovers is how many times a full pool turns over between two measurements of the usual latency.
	trustedTurnovers = 300

	// shownTime is how long snapshots show the limit of an idle pool, so that one a minute does not miss a cut.
	shownTime = 2 * time.Minute
)

// adaptive decides when a pool needs the overload controller, under the pool's lock.
type adaptive struct {
	size       int
	lanes      map[int]*lane
	control    congestion.Controller
	overloaded bool      // that led to its limit, which may otherwise be there only to measure
	newest     time.Time // the latest start of an attempt that was answered

	// These count attempts that have ended.
	calm      int // since the limit was reached
	saturated int // in a row, soon after it was
	trusted   int // until the usual latency may be doubted again
}

// lane is what an adaptive pool knows of one method.
type lane struct {
	latency.Usual
	run []time.Time // the starts of the attempts since the latest that ended in time
	due float64     // the logarithm of the latency from which an attempt is late
}

func newAdaptive() *adaptive {
	return &adaptive{lanes: make(map[int]*lane), control: congestion.Controller{Careful: true}}
}

func (a *adaptive) slots() int {
	if a.control.Limit() == 0 {
		return a.size
	}
	// Rounding is mostly up, or a limit of one could never grow.
	return int(min(float64(a.size), a.control.Limit()+0.75))
}

// resize keeps a limit that an overload has led to, and no other.
func (a *adaptive) resize(size int) {
	if size != a.size && (!a.overloaded || a.slots() >= size) {
		a.lift()
	}
	a.size = size
}

// lift gives the pool its full size, and keeps what the controller has found the usual latency to be.
func (a *adaptive) lift() {
	for _, l := range a.lanes {
		l.Mean, l.run = l.Mean+a.control.Base(), nil
	}
	a.control, a.overloaded = congestion.Controller{Careful: true}, false
}

func (a *adaptive) reached(now time.Time) {
	a.control.Reached(now)
	a.calm = 0
}

// begin takes in an attempt that has got a slot. It looks at the age of those
// before it, because a busy pool would be full before the first slow one has ended.
func (a *adaptive) begin(c *Claim) {
	l := a.lanes[c.Lane]
	if l == nil {
		l = new(lane)
		a.lanes[c.Lane] = l
	}
	l.run = append(l.run[max(0, len(l.run)-c.InFlight-lateByChance+1):], c.Start)
	// With most slots idle, it is not this pool's attempts that slow the dependency down.
	if c.InFlight > a.size/4 && l.Known() && len(l.run) > lateByChance && latency.Log(c.Start.Sub(l.run[lateByChance])) > l.due {
		a.hold(c.InFlight, c.Start)
	}
}

// hold starts a limit, which at first only stops the pool from filling further.
// One stall delays every attempt in flight, but an overload delays the next ones too.
func (a *adaptive) hold(inFlight int, now time.Time) {
	if a.control.Limit() == 0 {
		a.control.Start(float64(inFlight+1), 0, now)
		a.calm, a.overloaded = 0, true
	}
}

// end takes in an attempt, which ended as one of inFlight.
func (a *adaptive) end(c Claim, r health.Report, inFlight int, queueing bool, now time.Time) {
	a.calm++
	if queueing {
		a.reached(now)
	}
	l, limit := a.lanes[c.Lane], a.control.Limit()
	answered, timedOut := r.Verdict == health.Healthy, r.Verdict == health.TimedOut
	if answered && c.Start.After(a.newest) {
		a.newest = c.Start
	}
	if answered && (!l.Known() || limit == 0 && a.calm > a.size) {
		l.Learn(r.Took, now)
	}
	rise, telling := float64(unknownRise), timedOut
	if l.Known() {
		// A failure may show slowness, but never speed.
		rise = latency.Log(r.Took) - l.Mean - l.Margin()
		telling = answered || rise > 0
	}
	// A timeout that a later attempt has overtaken was not waiting in a queue.
	telling = telling && (!timedOut || !c.Start.Before(a.newest))
	l.end(c.Start, r.Took, telling)
	if !telling {
		return
	}
	if timedOut && len(l.run) > lateByChance {
		a.hold(inFlight, now) // timeouts keep the slots idle however long the queue grows
	}
	a.control.Observe(congestion.Sample{
		Start: c.Start, End: now, InFlight: c.InFlight, Latency: rise, Unanswered: timedOut || r.Verdict == health.Neutral,
		// So it aims at 1.5 times the usual: a short queue, and a dependency that is never idle.
		// Where latency varies much, even a short queue raises the quick attempts by more.
		Ceiling: a.control.Base() + math.Ln2 + l.Variance/4,
	})
	if next := a.control.Limit(); limit > 0 && (next != limit && next >= float64(a.size) || a.calm >= 5*max(latency.Enough, a.slots())) {
		a.lift()
	}
	a.doubtIfSaturated(now)
}

// end takes an attempt that tells nothing out of the run. One that ended in time also takes out those before it.
func (l *lane) end(start time.Time, took time.Duration, telling bool) {
	// An attempt is late beyond two deviations. But a dependency may get slower step by step, up to overloadRise.
	l.due = max(l.Mean+2*l.Deviation(), min(latency.Log(took)+0.1, l.Mean+overloadRise))
	switch i, found := slices.BinarySearchFunc(l.run, start, time.Time.Compare); {
	case found && !telling:
		l.run = slices.Delete(l.run, i, i+1)
	case found && l.Known() && latency.Log(took) <= l.due:
		l.run = l.run[i+1:]
	}
}

// doubtIfSaturated measures a pool that stays at its limit. What passes for its
// usual latency may have been learnt in an overload.
func (a *adaptive) doubtIfSaturated(now time.Time) {
	turnover := max(latency.Enough, a.slots())
	a.saturated++
	if a.calm > a.slots()/4 {
		a.saturated = 0
	}
	a.trusted--
	if a.trusted > 0 || a.saturated < 2*turnover {
		return
	}
	a.control.Measure(float64(a.size), now)
	a.trusted = trustedTurnovers * turnover
}

package pool

import (
	"math"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/latency"
)

// A rise is the logarithm of a latency over the usual one.
const (
	overloadRise = 0.56 // 1.75 times
	unknownRise  = 3    // of a timeout before the usual latency is known

	// Evidence of overload is summed over attempts, as the logarithm of the odds
	// for it. No one attempt adds more than a quarter of what convinces.
	convincing = 12
	// leastVariance keeps a very steady latency from making small changes convincing.
	leastVariance = 0.15

	// trustedTurnovers is how many times a full pool turns over between two measurements of the usual latency.
	trustedTurnovers = 300

	// calmTime without an attempt that met a lowered limit lifts it.
	calmTime = 10 * time.Second
	// shownTime is how long snapshots show the limit of an idle pool, so that one a minute does not miss a cut.
	shownTime = 2 * time.Minute
)

// adaptive decides when a pool needs the overload controller, under the pool's lock.
type adaptive struct {
	size    int
	lanes   map[int]*latency.Usual
	control congestion.Controller

	evidence float64
	newest   time.Time // the latest start of an attempt that was answered

	// These count attempts that have ended.
	calm      int // since the limit was reached
	saturated int // in a row, soon after it was
	trusted   int // until the usual latency may be doubted again
}

func newAdaptive() *adaptive {
	return &adaptive{lanes: make(map[int]*latency.Usual), control: congestion.Controller{Careful: true}}
}

func (a *adaptive) limited() bool { return a.control.Limit() > 0 }

func (a *adaptive) slots() int {
	if !a.limited() {
		return a.size
	}
	// Rounding is mostly up, or a limit of one could never grow.
	return int(min(float64(a.size), a.control.Limit()+0.75))
}

// resize keeps a limit that an overload has led to, and no other.
func (a *adaptive) resize(size int) {
	if size != a.size && (a.evidence == 0 || a.slots() >= size) {
		a.lift()
	}
	a.size = size
}

// lift gives the pool its full size, and keeps what the controller has found the usual latency to be.
func (a *adaptive) lift() {
	for _, u := range a.lanes {
		u.Mean += a.control.Base()
	}
	a.control, a.evidence = congestion.Controller{Careful: true}, 0
}

func (a *adaptive) reached(now time.Time) {
	a.control.Reached(now)
	a.calm = 0
}

func (a *adaptive) expire(now time.Time, after time.Duration) {
	if a.limited() {
		if a.control.Expire(now, after); !a.limited() {
			a.lift()
		}
	}
}

// end takes in an attempt, which ended as one of inFlight.
func (a *adaptive) end(c health.Claim, r health.Report, inFlight int, queueing bool, now time.Time) {
	usual := a.lanes[c.Lane]
	if usual == nil {
		usual = new(latency.Usual)
		a.lanes[c.Lane] = usual
	}
	if a.calm++; queueing {
		a.reached(now)
	}
	answered, overtaken := r.Verdict == health.Healthy, c.Start.Before(a.newest)
	if answered && !overtaken {
		a.newest = c.Start
	}
	// With most slots idle, it is not this pool's attempts that slow the dependency down.
	// But timeouts keep the slots idle however long the queue grows.
	idle := inFlight <= a.size/4 && (r.Verdict != health.TimedOut || overtaken)
	if answered && (!usual.Known() || !a.limited() && a.calm > a.size && (idle || a.evidence < convincing/2)) {
		usual.Learn(r.Took, now)
	}
	rise, ok := riseOf(usual, r)
	if !ok {
		return
	}
	if a.limited() {
		if r.Verdict == health.TimedOut && overtaken {
			return // it was not waiting in a queue
		}
		limit := a.control.Limit()
		a.control.Observe(congestion.Sample{
			Start: c.Start, End: now, InFlight: c.InFlight, Latency: rise,
			Unanswered: r.Verdict == health.TimedOut || r.Verdict == health.Neutral,
			// So it aims at 1.5 times the usual: a short queue, and a dependency that is never idle.
			// Where latency varies much, even a short queue raises the quick attempts by more.
			Ceiling: a.control.Base() + math.Ln2 + usual.Variance/4,
		})
		if next := a.control.Limit(); next != limit && next >= float64(a.size) || a.calm >= 5*max(latency.Enough, a.slots()) {
			a.lift()
		}
	} else {
		a.evidence = min(max(0, a.evidence+min(convincing/4, (rise-overloadRise)/(usual.Variance+leastVariance))), convincing)
		if a.evidence == convincing && !idle {
			// One stall delays every attempt in flight, but an overload delays the
			// next ones too. So for a start the pool only stops filling further.
			a.control.Start(float64(inFlight+1), 0, now)
			a.calm = 0
		}
	}
	a.doubtIfSaturated(now)
}

// riseOf returns what an attempt shows of the dependency's latency, if anything.
func riseOf(u *latency.Usual, r health.Report) (rise float64, ok bool) {
	if !u.Known() {
		return unknownRise, r.Verdict == health.TimedOut
	}
	rise = latency.Log(r.Took) - u.Mean - u.Margin()
	switch r.Verdict {
	case health.Healthy:
		return rise, true
	case health.Failed, health.Unwell:
		// One that failed at once shows nothing. To leave out all that were quicker than usual would make noise look like overload.
		return rise, rise > -0.2-3*math.Sqrt(u.Variance)
	default:
		return rise, rise > 0 // it was cut short, so it may show slowness but never speed
	}
}

// doubtIfSaturated measures a pool that stays at its limit. What passes for its
// usual latency may have been learnt in an overload.
func (a *adaptive) doubtIfSaturated(now time.Time) {
	turnover := max(latency.Enough, a.slots())
	if a.saturated++; a.calm > a.slots()/4 {
		a.saturated = 0
	}
	if a.trusted--; a.trusted > 0 || a.saturated < 2*turnover {
		return
	}
	if !a.limited() {
		a.control.Start(float64(a.size), 0, now)
	}
	a.control.Measure(now)
	a.trusted = trustedTurnovers * turnover
}

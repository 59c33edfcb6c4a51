package pool

import (
	"math"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
	"github.com/resilgen/resilgen/runtime/internal/health"
)

// A rise is the logarithm of a latency over the usual one.
const (
	overloadRise = 0.56 // 1.75 times
	targetRise   = 0.4  // 1.5 times: a short queue, so that the dependency is never idle
	clearChange  = 0.2  // the least difference between two rises that means something
	widestMargin = 0.3  // of a measurement, so that it can tell whether the latency has halved
	highestRise  = 3    // that one attempt can show
)

const (
	// Evidence of overload is summed over attempts, as the logarithm of the odds
	// for it. No one attempt adds more than a quarter of what convinces.
	convincing = 12
	// leastVariance keeps a very steady latency from making small changes convincing.
	leastVariance = 0.15

	gain       = 0.7 // of the steering
	smoothing  = 10  // the attempts that it takes to see through one unit of variance
	deepestCut = 8   // bounds an estimate of the capacity, since measuring far below that is slow

	// A turnover is as many attempts as the pool has slots.
	calmTurnovers      = 5   // without reaching a lowered limit, before it is lifted
	saturatedTurnovers = 2   // at the limit, before the usual latency is in doubt
	trustedTurnovers   = 100 // for which a measurement settles that doubt

	// calmTime lifts a limit that too few attempts come to lift.
	calmTime = 10 * time.Second
	// shownTime is how long snapshots show the limit of an idle pool, so that one a minute does not miss a cut.
	shownTime = 2 * time.Minute
)

// stage is what an adaptive pool is doing.
type stage uint8

const (
	// watching has the full size, and looks out for overload.
	watching stage = iota
	// holding has seen slow attempts, and stops the pool from filling further. One stall
	// delays every attempt in flight, but an overload delays the next ones too.
	holding
	// measuring halves the limit for as long as that lowers the latency, to find the usual one.
	measuring
	// steering keeps the latency at its target.
	steering
)

// adaptive moves a pool's limit by observed latency, under the pool's lock.
type adaptive struct {
	size  int
	stage stage
	limit congestion.Limit
	lanes map[int]*usual

	// Attempts are numbered as they begin.
	begun      uint64
	stageBegan uint64 // earlier attempts say nothing about this stage
	answered   uint64 // the latest to have been answered

	evidence float64
	rise     float64 // of the latest attempts
	round    round
	trial    trial

	lastReached time.Time // zero from when the limit is lowered until the next attempt comes
	calm        int       // attempts since the limit was reached
	saturated   int       // attempts in a row that ended soon after it was
	trusted     int       // attempts until the usual latency may be doubted again
}

// round sums up the rises of a stage's attempts.
type round struct {
	moments
	unanswered int

	// The first attempts to begin are a fair sample, while the first to end are the quick ones.
	first      moments
	firstEnded int
}

// trial is what the pool had before it halved its limit.
type trial struct {
	limit   congestion.Limit
	rise    moments
	routine bool // nothing was slow, so it can only find the usual latency to be lower
}

// sample identifies one attempt.
type sample struct {
	lane   *usual
	number uint64
	load   congestion.Load
	chosen bool
}

func newAdaptive() *adaptive { return &adaptive{lanes: make(map[int]*usual)} }

func (a *adaptive) slots() int {
	if a.stage == watching {
		return a.size
	}
	return min(a.size, a.limit.Slots())
}

// resize keeps a limit that an overload has led to, and no other.
func (a *adaptive) resize(size int) {
	routine := a.stage == measuring && a.trial.routine && a.trial.limit.Slots() >= a.size
	if size != a.size && (routine || a.slots() >= size) {
		a.enter(watching, 0)
	}
	a.size = size
}

func (a *adaptive) enter(next stage, limit congestion.Limit) {
	if a.stage == watching {
		a.lastReached, a.calm = time.Time{}, 0
	}
	a.stage, a.limit, a.stageBegan = next, max(1, limit), a.begun
	a.evidence, a.rise, a.round, a.saturated = 0, 0, round{}, 0
}

func (a *adaptive) reached(now time.Time) { a.lastReached, a.calm = now, 0 }

func (a *adaptive) expire(now time.Time, after time.Duration) bool {
	if a.stage == watching {
		return false
	}
	if a.lastReached.IsZero() {
		a.lastReached = now
	}
	if now.Sub(a.lastReached) < after {
		return false
	}
	a.enter(watching, 0)
	return true
}

func (a *adaptive) begin(lane, inFlight int) sample {
	u := a.lanes[lane]
	if u == nil {
		u = new(usual)
		a.lanes[lane] = u
	}
	a.begun++
	s := sample{lane: u, number: a.begun, load: a.limit.Load(inFlight), chosen: u.chosen < firstSamples}
	if s.chosen {
		u.chosen++
	}
	return s
}

// end takes in an attempt, which was one of inFlight.
func (a *adaptive) end(s sample, r health.Report, inFlight int, queueing bool) {
	if a.calm++; queueing {
		a.calm = 0
	}
	rise, ok := a.riseOf(s, r)
	if s.number > a.stageBegan && s.number <= a.stageBegan+firstSamples {
		if a.round.firstEnded++; ok {
			a.round.first.add(rise)
		}
	}
	if !ok || s.number <= a.stageBegan {
		return
	}
	if a.stage == measuring && r.Verdict == health.Healthy && a.round.unanswered == a.round.count {
		a.round = round{} // it is answering again, and what went before would blur the measurement
	}
	if a.round.add(rise); r.Verdict != health.Healthy {
		a.round.unanswered++
	}
	weight := 1 / (s.lane.variance + leastVariance)
	a.evidence += min(convincing/4, weight*(rise-overloadRise))

	switch a.stage {
	case watching:
		// With most slots idle, it is not this pool's attempts that slow the dependency down.
		// But timeouts keep the slots idle however long the queue grows.
		idle := inFlight <= a.size/4 && (r.Verdict != health.TimedOut || s.number < a.answered)
		if a.evidence >= convincing && !idle {
			a.enter(holding, congestion.Limit(inFlight+1))
			return
		}
		if r.Verdict == health.Healthy && !s.chosen && (idle || a.evidence < convincing/2) && a.calm > a.size {
			s.lane.add(logOf(r.Took))
		}
		a.evidence = min(max(0, a.evidence), convincing)
		a.doubtIfSaturated()
	case holding:
		a.confirm()
	case measuring:
		a.measure()
	case steering:
		a.steer(s, rise)
	}
}

// riseOf returns what an attempt shows of the dependency's latency, if anything.
func (a *adaptive) riseOf(s sample, r health.Report) (rise float64, ok bool) {
	u, took := s.lane, logOf(r.Took)
	if r.Verdict == health.Healthy {
		a.answered = max(a.answered, s.number)
	}
	if s.chosen && r.Verdict == health.Healthy {
		u.add(took)
	} else if s.chosen {
		u.chosen--
	}
	switch {
	case r.Verdict == health.TimedOut && s.number < a.answered && a.stage != watching:
		return 0, false // it was overtaken, so it was not waiting in a queue
	case !u.known():
		return highestRise, r.Verdict == health.TimedOut
	}
	rise = min(highestRise, took-u.mean-u.margin())
	switch r.Verdict {
	case health.Healthy:
		return rise, true
	case health.Failed, health.Unwell:
		// One that failed at once shows nothing. To leave out all that were quicker than usual would make noise look like overload.
		return rise, rise > -clearChange-3*math.Sqrt(u.variance)
	default:
		return rise, rise > 0 // it was cut short, so it may show slowness but never speed
	}
}

// confirm ends the holding, once the attempts that began under it have shown which it is.
func (a *adaptive) confirm() {
	// An attempt that never ends, such as a stream, must not keep the pool from deciding.
	complete := a.round.firstEnded == firstSamples || a.round.count >= calmTurnovers*a.slots()
	switch rise := max(a.round.mean, a.round.first.mean); {
	case a.evidence >= convincing, complete && rise > overloadRise:
		// By Little's law, this many at once would get the same throughput at the usual latency.
		a.round.mean = rise
		a.halve(a.limit/congestion.Limit(min(math.Exp(rise), deepestCut)), false)
	case complete:
		a.enter(watching, 0)
	}
}

// doubtIfSaturated measures a pool that stays at its limit. What passes for its
// usual latency may have been learnt in an overload.
func (a *adaptive) doubtIfSaturated() {
	a.trusted--
	if a.saturated++; a.calm > a.slots()/4 {
		a.saturated, a.round = 0, round{}
	}
	if a.trusted <= 0 && a.saturated >= max(firstSamples, saturatedTurnovers*a.slots()) {
		a.halve(congestion.Limit(a.slots()), true)
	}
}

func (a *adaptive) halve(limit congestion.Limit, routine bool) {
	a.trial = trial{limit: congestion.Limit(a.slots()), rise: a.round.moments, routine: routine}
	a.enter(measuring, limit/2)
}

func (a *adaptive) measure() {
	// Two turnovers, because the first attempts to end are the quick ones.
	if a.round.count < max(firstSamples/2, 2*a.slots()) || a.round.margin() > widestMargin && a.round.count < usualAge {
		return
	}
	rise, margin := a.round.mean, max(clearChange, a.round.margin())
	fell := rise < a.trial.rise.mean-margin
	switch {
	case 2*a.round.unanswered > a.round.count && a.round.mean > overloadRise, fell && a.slots() > 1:
		a.halve(a.limit, a.trial.routine)
		return
	case rise < -margin, rise > margin && !a.trial.routine:
		for _, u := range a.lanes {
			u.mean += rise + a.round.margin()
		}
	}
	limit := a.limit
	if !fell {
		limit = a.trial.limit // sending less did not help
	}
	a.enter(steering, limit)
	a.trusted = trustedTurnovers * max(firstSamples, a.slots())
	if a.slots() >= a.size {
		a.enter(watching, 0)
	}
}

// steer is the more cautious, the noisier the lane.
func (a *adaptive) steer(s sample, rise float64) {
	a.rise += (rise - a.rise) / (1 + smoothing*s.lane.variance)
	a.limit.Steer(s.load, math.Exp((targetRise-a.rise)/(1+s.lane.variance/2)), gain)
	a.limit, a.evidence = max(1, a.limit), max(0, a.evidence)
	switch {
	case a.slots() >= a.size, a.calm >= calmTurnovers*max(firstSamples, a.slots()):
		a.enter(watching, 0)
	case a.slots() == 1 && a.evidence >= convincing:
		a.halve(a.limit, false) // it is slow even one at a time, so it may have become slower
	default:
		a.doubtIfSaturated()
	}
}

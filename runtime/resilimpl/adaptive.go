package resilimpl

import (
	"math"
	"time"

	"github.com/failsafe-go/failsafe-go/adaptivelimiter"
)

const (
	// slowdown is the rise in latency that counts as overload.
	slowdown = 1.75
	// speedup is the fall in the usual latency, after a cut, that calls for another.
	speedup = 1.15
	// usualAge is the number of rounds over which the usual latency follows a drift.
	usualAge = 200
	// calmRounds is how long calls must stay clear of a lowered limit before it is lifted.
	calmRounds = 5
	// searchWindow is the number of attempts for each step of a search.
	searchWindow = 10
	// searchBaselineAge is the number of steps that a search's baseline remembers.
	searchBaselineAge = 1000
)

// adaptiveLimit moves a pool's limit by observed latency. The pool does the
// admitting and queueing, and holds its lock around every call to this type.
//
// failsafe-go's limiter is good at climbing from an unloaded dependency to the
// point where it starts to queue. But it descends a slot or two at a time,
// adopts a lasting overload as its baseline, and in a large pool takes a few
// percent of noise for a queue. So it runs only when needed: a pool has its
// full size until latency is clearly up, and then a fresh limiter searches
// upwards from below the dependency's estimated capacity.
type adaptiveLimit struct {
	size     int
	inFlight int
	search   adaptivelimiter.AdaptiveLimiter[none] // nil while the pool has its full size

	usual    logLatency // without overload; zero until it has been measured
	relearn  bool       // the limit has just been cut, so the next round shows the usual latency
	suspect  bool       // the last round was slow
	calm     int        // rounds in a row that did not reach the limit
	round    latencyRound
	begun    uint64
	first    latencyRound // the pool's first attempts, which met the least of its load
	earliest time.Time    // attempts that began before this say nothing about the present
}

// newAdaptiveLimit starts from the pool's present limit, if it has one.
func newAdaptiveLimit(size, present int) *adaptiveLimit {
	a := &adaptiveLimit{size: size}
	if 0 < present && present < size {
		a.searchFrom(present)
	}
	return a
}

func (a *adaptiveLimit) limit() int {
	if a.search == nil {
		return a.size
	}
	return a.search.Limit()
}

func (a *adaptiveLimit) searchFrom(limit int) {
	a.calm = 0
	a.search = adaptivelimiter.NewBuilder[none]().
		WithLimits(1, uint(a.size), uint(limit)).
		// By default the limit follows the load down, and then refuses a burst.
		WithMaxLimitFunc(func(int) float64 { return float64(a.size) }).
		// Counted in attempts alone, so that one tuning fits every latency.
		WithRecentWindow(0, 0, searchWindow).
		WithBaselineWindow(searchBaselineAge).
		// Too short ever to warm up, which turns off the rules that make the limit swing.
		WithCorrelationWindow(1).
		Build()
}

// adaptiveSample times one attempt.
type adaptiveSample struct {
	owner  *adaptiveLimit
	start  time.Time
	first  bool
	permit adaptivelimiter.Permit // nil outside a search
}

func (a *adaptiveLimit) begin() adaptiveSample {
	a.inFlight++
	a.round.peak = max(a.round.peak, a.inFlight)
	a.round.full = a.round.full || a.inFlight >= a.limit()
	a.begun++
	s := adaptiveSample{owner: a, start: time.Now(), first: a.begun <= roundSamples}
	if a.search != nil {
		s.permit, _ = a.search.TryAcquirePermit()
	}
	return s
}

func (s adaptiveSample) end(health verdict) {
	a, now := s.owner, time.Now()
	a.inFlight--
	took := logOf(now.Sub(s.start))
	// A timeout is evidence of overload, but a quick failure is no evidence of speed.
	counts := health == healthy || health == unhealthy && a.usual > 0 && took > a.usual
	switch {
	case s.permit == nil:
	case counts:
		s.permit.Record()
	default:
		s.permit.Drop()
	}
	if counts && s.first {
		a.first.add(took, health)
	}
	if counts && !s.start.Before(a.earliest) {
		a.round.add(took, health)
		a.judgeRound(now)
	}
}

// judgeRound ends the round and acts on it, once it has enough to say.
func (a *adaptiveLimit) judgeRound(now time.Time) {
	round := &a.round
	learning := a.usual == 0 || a.relearn && round.mostlyAnswered()
	// With most slots idle, it is not this pool's calls that slow the dependency down.
	slow := !learning && round.peak > a.limit()/4 && round.count >= roundSamples &&
		round.floor() > a.usual+logLatency(math.Log(slowdown))
	if !slow && !round.complete() {
		return
	}
	switch {
	case slow && a.suspect:
		// By Little's law, this many calls at once would get the same throughput at the usual latency.
		capacity := float64(round.peak) * math.Exp(float64(a.usual-round.mean()))
		a.cut(int(capacity), now)
	case slow:
		// One stall delays every call in flight. Overload delays the next ones too.
		a.suspect, a.earliest = true, now
	case learning:
		a.learn(now)
	default:
		a.settle()
	}
	a.round = latencyRound{peak: a.inFlight}
}

// cut starts a search well below the capacity, where the dependency shows its usual latency.
func (a *adaptiveLimit) cut(capacity int, now time.Time) {
	a.searchFrom(max(1, min(capacity, a.limit())/2))
	a.suspect, a.relearn, a.earliest = false, true, now
}

// learn takes the usual latency from the round.
func (a *adaptiveLimit) learn(now time.Time) {
	before := a.usual
	a.usual, a.suspect, a.relearn = a.round.ceiling(), false, false
	switch {
	case before == 0 && a.first.count >= roundSamples/2:
		// The program may have started in the middle of an overload.
		a.usual = min(a.usual, a.first.ceiling())
	case a.usual < before-logLatency(math.Log(speedup)):
		// What passed for usual was measured under load, and so may this be.
		a.cut(a.round.peak, now)
	}
}

// settle takes in a round without overload.
func (a *adaptiveLimit) settle() {
	a.suspect = false
	// A full pool may be the cause of its own latency, which must not become usual.
	if mean := a.round.mean(); !a.round.full || mean < a.usual {
		a.usual += (mean - a.usual) / usualAge
	}
	if a.calm++; a.round.full {
		a.calm = 0
	}
	if a.calm >= calmRounds || a.limit() == a.size {
		a.search = nil
	}
}

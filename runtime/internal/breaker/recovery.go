package breaker

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
)

// A recovery measures latency as a share of the timeout.
const (
	// targetShare puts the target this far from the lowest latency towards the timeout.
	targetShare = 0.4
	// slowByItself is a lowest latency that leaves a limit no room to work in.
	slowByItself = 0.65
)

const (
	// firstShare is the share of the demand that a recovery starts with. Unlike a
	// number of attempts, it means the same in a fleet of any size.
	firstShare = 0.125

	leastLimit    = 0.05
	greatestRise  = 3   // of the limit, in one round trip
	timeoutFactor = 0.5 // the load that timed out, times this, is the next to try

	// tolerableStrain is what noise alone may cause.
	tolerableStrain = 0.2
	strainAge       = 16 // attempts

	// calmTime without more strain than that ends a recovery.
	calmTime = 5 * time.Second
	// A busy client knows sooner: about a hundred easy attempts take its strain down to noStrain.
	busyCalmTime = time.Second
	noStrain     = 0.001

	// enoughDoubts is how many timeouts with answers between them, or how many
	// attempts that are slow whatever the load, show that the limit does not help.
	enoughDoubts = 3
)

// recovery limits the attempts in flight to a dependency that is back from
// timing out, and keeps their latency well below the timeout. The limit may fall
// below one, since a fleet can overload a dependency with one attempt each.
type recovery struct {
	limit     congestion.Limit
	inFlight  int
	restUntil time.Time // under a limit below one
	admitted  time.Time // the latest attempt

	strain   float64   // the share of recent attempts that were refused or slow
	strained time.Time // when one last was, while that share was above [tolerableStrain]

	latency         float64 // of the latest answers
	lowest, highest float64 // that latency has been
	ended           int
	lapsed          bool    // an attempt has timed out since the latest answer
	lapses          float64 // the recent times that this has happened
	noQueue         bool    // an attempt timed out although the latency had never risen
}

func newRecovery(now time.Time) *recovery { return &recovery{admitted: now} }

// join adds a lane that would have demand attempts in flight if none were refused.
func (r *recovery) join(demand float64, now time.Time) {
	r.limit = max(1, r.limit+congestion.Limit(firstShare*demand))
	r.strain, r.strained = 1, now
}

func (r *recovery) noteStrain(now time.Time) {
	if r.strain += (1 - r.strain) / strainAge; r.strain > tolerableStrain {
		r.strained = now
	}
}

func (r *recovery) admit(p *Permit) bool {
	now := p.start
	full := r.inFlight >= r.limit.Slots() || now.Before(r.restUntil)
	// Attempts that hang must not hold the limit for the whole of a long timeout.
	if full && now.Sub(r.admitted) < longestPause {
		r.noteStrain(now)
		return false
	}
	r.inFlight++
	r.admitted = now
	p.limited, p.load = r, r.limit.Load(r.inFlight)
	return true
}

func (r *recovery) release(took time.Duration, now time.Time) {
	r.inFlight--
	r.restUntil = now.Add(time.Duration(float64(took) * max(0, 1/float64(r.limit)-1)))
}

func (r *recovery) answered(p *Permit, latency float64, now time.Time) {
	switch r.ended++; {
	case r.ended == 1:
		r.latency, r.lowest = latency, latency
	case r.lapsed:
		r.lapses++
	default:
		r.lapses *= 0.9
	}
	r.lapsed = false
	// The more attempts in flight, the more of them can be averaged without falling behind.
	r.latency += (latency - r.latency) / float64(1+min(r.inFlight/3, 10))
	r.lowest, r.highest = min(r.lowest, r.latency), max(r.highest, r.latency)

	base := min(r.lowest, slowByItself)
	target := base + targetShare*(1-base)
	if r.latency >= target {
		r.noteStrain(now)
	} else {
		r.strain -= r.strain / strainAge
	}
	if p.limited != r {
		return
	}
	factor := target / r.latency
	// With no sign of a queue there is haste, except where one slot more in each replica may be too much.
	if room := (target - r.latency) / (target - base); room > 0 && r.limit >= 2 {
		factor += 1.5 * room * room
	}
	r.steer(p, min(factor, greatestRise))
}

func (r *recovery) timedOut(p *Permit, now time.Time) {
	r.ended++
	r.noteStrain(now)
	r.lapsed = true
	r.noQueue = r.highest < min(slowByItself, 1.3*r.lowest+0.1) // no more than noise
	r.steer(p, timeoutFactor)
}

func (r *recovery) steer(p *Permit, factor float64) {
	r.limit.Steer(p.load, factor, 1)
	r.limit = max(r.limit, leastLimit)
}

// over reports whether the limit is no longer needed, or has turned out not to help.
func (r *recovery) over(now time.Time) bool {
	calm := now.Sub(r.strained)
	return calm >= calmTime || calm >= busyCalmTime && r.strain < noStrain ||
		r.noQueue || r.lapses > enoughDoubts-1 || r.ended >= enoughDoubts && r.lowest > slowByItself
}

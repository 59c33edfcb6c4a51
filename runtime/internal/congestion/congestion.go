// Package congestion is the overload controller. It finds the number of
// attempts in flight that keeps a dependency busy and its queue short.
//
// An automatic breaker and an adaptive pool both use it. They differ in when
// they start it, and in how much latency they put up with.
package congestion

import (
	"cmp"
	"math"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/latency"
)

// CalmTime is how long a limit lasts when nothing runs into it.
const CalmTime = 10 * time.Second

const (
	// LeastLimit is one attempt in flight for a twentieth of the time.
	LeastLimit = 0.05
	// deepestCut bounds one step down, since measuring far below the capacity is slow.
	deepestCut = 8
	// clearChange is the least difference between two logarithms of latency that means something.
	clearChange = 0.2
	// longestRound, in attempts, ends a round whose latency is too noisy to be sure of.
	longestRound = 200
)

// Controller works in rounds. It holds the limit still, measures the attempts
// that began under it, and then scales it by Little's law: latency is at most
// proportional to the attempts in flight. That holds for a whole fleet too, so
// replicas need not know of each other.
//
// The zero value limits nothing. It is not safe for concurrent use.
type Controller struct {
	// Careful is for a goal close to the base. Rounds last until their noise is
	// small beside that, and the limit stays at one or more.
	Careful bool

	limit   float64 // zero for none; below one, an attempt is in flight only part of the time
	base    float64 // the logarithm of the latency without a queue
	reached time.Time
	peak    int // the most attempts in flight under it

	measuring bool
	round     round
	before    round // the latest that lowered the limit, while it is not known whether that helps
}

type round struct {
	latency.Moments
	began      time.Time
	load       float64 // the most attempts in flight
	loads      float64 // the sum, over its attempts
	unanswered int
	rough      bool // its mean is only a lower bound
}

// Sample is an attempt that has ended. Latencies are logarithms, in any unit that stays the same.
type Sample struct {
	Start, End time.Time
	InFlight   int // when it began, itself included
	Latency    float64
	Unanswered bool    // it would have taken longer still
	Ceiling    float64 // the latency at which attempts fail; the controller aims halfway there from the base
}

// Start sets a limit, and the latency that is believed to hold no queue.
func (c *Controller) Start(limit, base float64, now time.Time) {
	*c = Controller{Careful: c.Careful, limit: max(limit, c.floor()), base: base, reached: now, round: round{began: now}}
}

// Stop lifts the limit.
func (c *Controller) Stop() { c.limit = 0 }

// Limit returns the limit, or zero if there is none.
func (c *Controller) Limit() float64 { return c.limit }

// Base returns the latency without a queue.
func (c *Controller) Base() float64 { return c.base }

// Reached says that the limit is still needed.
func (c *Controller) Reached(now time.Time) { c.reached = now }

// Expired reports whether there is a limit that has not been needed for so long.
func (c *Controller) Expired(now time.Time, after time.Duration) bool {
	return c.limit > 0 && now.Sub(c.reached) >= after
}

// Measure halves the limit for as long as that lowers the latency. It is the
// only way to find the base if the dependency has had a queue from the start.
// If there is no limit, it begins at size.
func (c *Controller) Measure(size float64, now time.Time) {
	c.Start(cmp.Or(c.limit, size), c.base, now)
	c.measuring = true
}

// Observe takes in an attempt, and may move the limit.
func (c *Controller) Observe(s Sample) {
	if s.InFlight > c.peak {
		c.peak, c.reached = s.InFlight, s.End // a queue that still grows will need the limit
	}
	r := &c.round
	if c.limit == 0 || s.Start.Before(r.began) {
		return
	}
	load := min(c.limit, float64(s.InFlight))
	r.Add(s.Latency)
	r.load, r.loads = max(r.load, load), r.loads+load
	if s.Unanswered {
		r.unanswered++
	}
	goal, least := math.Log((math.Exp(c.base)+math.Exp(s.Ceiling))/2), max(1, int(r.load))
	switch {
	case !c.Careful:
	case r.Count >= latency.Enough/2 && r.Mean-2*r.Margin() > goal+clearChange:
		// Even the quickest are far too slow, and a large limit takes long to turn over.
		r.rough, least = r.Count < least, r.Count
	case r.Margin() > clearChange:
		least = longestRound
	default:
		least = max(latency.Enough/2, 2*least) // two turnovers, because the first attempts to end are the quick ones
	}
	if r.Count < least {
		return
	}
	c.limit, c.round = max(c.nextLimit(goal), c.floor()), round{began: s.End}
}

func (c *Controller) floor() float64 {
	if c.Careful {
		return 1
	}
	return LeastLimit
}

// nextLimit draws the lesson of a round.
func (c *Controller) nextLimit(goal float64) float64 {
	r, before := c.round, c.before
	factor, answered := math.Exp(goal-r.Mean), 2*r.unanswered < r.Count
	fell := before.Count == 0 || before.rough || r.Mean < before.Mean-max(clearChange, r.Margin())
	if answered && (c.measuring || !c.Careful) {
		c.base = min(c.base, r.Mean+r.Margin())
	}
	r.rough = r.rough || !answered
	if fell {
		c.before = r
	}
	switch {
	case !answered, c.measuring && fell && c.limit >= 2:
		return r.load * max(min(factor, 0.5), 1.0/deepestCut)
	case !fell && c.measuring:
		c.before, c.measuring = round{}, false
		return before.load
	case !fell && factor < 1 && r.load <= max(before.load/2, c.floor()):
		// Sending less has not helped, so this latency holds no queue of ours.
		c.base, c.before = r.Mean, round{}
		return before.load
	case factor < 1:
		return r.load * max(factor, 1.0/deepestCut)
	case r.Mean < c.base+clearChange && (r.load >= 2 || c.Careful):
		// With no sign of a queue there is haste, except where one slot more in each replica may be too much.
		factor = max(factor, 2)
	}
	c.before, c.measuring = round{}, false
	return max(c.limit, factor*r.loads/float64(r.Count))
}

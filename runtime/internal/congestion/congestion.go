// Package congestion steers a limit on attempts in flight by their latency. It
// serves both an adaptive pool and a breaker that comes back from an overload.
package congestion

// headroom is how far a limit may rise above twice what is in use, so that a few attempts can come at once.
const headroom = 4

// Limit is a number of attempts in flight. It may be below one, for an attempt
// in flight only part of the time.
type Limit float64

// Steer takes in one attempt that has ended, with inFlight in flight. A step
// above zero says that it was quicker than its target, and one below zero that
// it was slower. A limit's worth of attempts ends in each round trip, so steps
// of s multiply the limit by 1+s in that time, whatever its size and the latency.
func (l *Limit) Steer(step float64, inFlight int) {
	// A limit that is not used has not been shown to be safe.
	if step > 0 && float64(*l) >= float64(2*inFlight+headroom) {
		return
	}
	*l += Limit(step) * min(1, *l)
}

// Admits reports whether one more attempt may join those in flight. One always may be in flight.
func (l Limit) Admits(inFlight int) bool { return inFlight < l.Slots() }

// Slots returns the most attempts that may be in flight at once.
func (l Limit) Slots() int { return max(1, int(l)) }

// Package congestion steers a limit on attempts in flight by their latency. It
// serves both an adaptive pool and a breaker that comes back from an overload.
package congestion

// headroom is how far a limit may rise above what the load calls for, so that a few attempts can come at once.
const headroom = 4

// Limit is a number of attempts in flight. It may be below one, for an attempt
// in flight only part of the time.
type Limit float64

// Slots returns the most attempts that may be in flight at once.
func (l Limit) Slots() int { return max(1, int(l)) }

// Load is what an attempt met when it began.
type Load struct{ limit, inFlight float32 }

// Load returns the load of an attempt that begins as one of inFlight.
func (l Limit) Load(inFlight int) Load { return Load{float32(l), float32(inFlight)} }

// Steer takes in an attempt whose latency says that its load should be
// multiplied by factor. In each round trip, the limit goes the share gain of
// the way there.
//
// It goes by the load of that time, and not by the present one. Latency is news
// from a round trip ago, and a limit that reacted to it again and again would swing.
func (l *Limit) Steer(load Load, factor, gain float64) {
	ideal := float64(min(load.limit, load.inFlight)) * factor
	if factor > 1 {
		ideal = min(float64(load.limit)*factor, ideal+headroom)
	}
	// A limit's worth of attempts ends in each round trip.
	*l += Limit(gain * (ideal - float64(*l)) / max(1, float64(*l)))
}

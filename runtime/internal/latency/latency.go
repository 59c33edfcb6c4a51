// Package latency estimates how long a dependency usually takes. The breaker,
// the adaptive pool and the diagnosis all judge by it.
//
// It works with logarithms. Their mean is not swayed by a few very slow
// attempts, and unlike a median it does not jump between the modes of a method
// that is sometimes quick and sometimes slow.
//
// Zero values are ready. Nothing here is safe for concurrent use.
package latency

import (
	"math"
	"time"
)

const (
	// Enough is the number of attempts that show what is usual.
	Enough = 20
	// memory is the time over which a lasting change becomes usual.
	memory = 5 * time.Minute
	// leastDeviation keeps a very steady latency from making small changes remarkable.
	leastDeviation = 0.1
)

// Log returns the logarithm of d, rounded up to a millisecond, below which the scheduler's noise dominates.
func Log(d time.Duration) float64 { return math.Log(float64(max(d, time.Millisecond))) }

// Moments is a running mean and variance.
type Moments struct {
	Count          int
	Mean, Variance float64
}

// Add gives value the same weight as each earlier one.
func (m *Moments) Add(value float64) {
	m.Count++
	m.move(value, 1/float64(m.Count))
}

func (m *Moments) move(value, weight float64) {
	before := value - m.Mean
	m.Mean += weight * before
	m.Variance += weight * (before*(value-m.Mean) - m.Variance)
}

// Margin bounds the error of the mean, so that noise alone decides nothing.
func (m *Moments) Margin() float64 { return 2 * math.Sqrt(m.Variance/float64(m.Count)) }

// Usual is the latency of answers while all is well, as moments of its [Log].
type Usual struct {
	Moments
	latest time.Time
}

// Learn takes in an answer. An unusually slow one counts by the time since the
// previous answer, so that a slowdown takes minutes to become usual however busy the client is.
func (u *Usual) Learn(took time.Duration, now time.Time) {
	value, weight := Log(took), min(max(0, float64(now.Sub(u.latest))/float64(memory)), 1.0/Enough)
	if high := u.Mean + 3*u.Deviation(); u.Known() && value > high {
		value = high
	} else {
		u.Count++
		weight = max(weight, 1/float64(u.Count))
	}
	u.move(value, weight)
	u.latest = now
}

// Deviation returns the standard deviation of the logarithm, or more if that is very small.
func (u *Usual) Deviation() float64 { return max(leastDeviation, math.Sqrt(u.Variance)) }

// Known reports whether there have been [Enough] answers.
func (u *Usual) Known() bool { return u.Count >= Enough }

// Typical returns the geometric mean, or zero before the first answer.
func (u *Usual) Typical() time.Duration {
	if u.Count == 0 {
		return 0
	}
	return time.Duration(math.Exp(u.Mean))
}

// Slow returns the time from which an attempt is clearly slower than usual:
// twice the typical one, or more if the latency varies much. It is zero before the first answer.
func (u *Usual) Slow() time.Duration {
	return time.Duration(float64(u.Typical()) * max(2, math.Exp(3*u.Deviation())))
}

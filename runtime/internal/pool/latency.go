package pool

import (
	"math"
	"time"
)

// An adaptive pool works with the logarithms of latencies. A mean of those is
// not swayed by a few very slow attempts, and unlike a median it does not jump
// between the modes of a method that is sometimes quick and sometimes slow.

const (
	// firstSamples is how many attempts show a lane's usual latency.
	firstSamples = 20
	// usualAge is the number of attempts over which the usual latency follows a drift.
	usualAge = 500
)

// logOf rounds up to a millisecond, below which the scheduler's noise dominates.
func logOf(d time.Duration) float64 { return math.Log(float64(max(d, time.Millisecond))) }

// moments is a running mean and variance, of about the latest [usualAge] values.
type moments struct {
	count          int
	mean, variance float64
}

func (m *moments) add(value float64) {
	m.count = min(m.count+1, usualAge)
	before := value - m.mean
	m.mean += before / float64(m.count)
	m.variance += (before*(value-m.mean) - m.variance) / float64(m.count)
}

// margin bounds the error of the mean, so that noise alone decides nothing.
func (m *moments) margin() float64 { return 2 * math.Sqrt(m.variance/float64(m.count)) }

// usual is a lane's latency without overload.
type usual struct {
	moments

	// chosen counts the attempts that were picked to show it. They are the first
	// to begin, since the first to end are the quick ones.
	chosen int
}

func (u *usual) known() bool { return u.count >= firstSamples }

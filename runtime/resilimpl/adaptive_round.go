package resilimpl

import (
	"math"
	"time"
)

// logLatency is the logarithm of a duration. A mean of those is not swayed by a
// few very slow calls, and unlike a median it does not jump between the modes
// of a pool that serves both quick and slow methods.
type logLatency float64

// logOf rounds up to a millisecond, below which the scheduler's noise dominates.
func logOf(d time.Duration) logLatency {
	return logLatency(math.Log(float64(max(d, time.Millisecond))))
}

// roundSamples is the fewest attempts that an adaptive pool draws a conclusion from.
const roundSamples = 20

// latencyRound sums up consecutive attempts of an adaptive pool.
type latencyRound struct {
	count, failed int
	sum, squares  float64
	peak          int  // the most in flight
	full          bool // the limit was reached
}

func (r *latencyRound) add(took logLatency, health verdict) {
	r.count++
	r.sum += float64(took)
	r.squares += float64(took * took)
	if health != healthy {
		r.failed++
	}
}

// complete waits for the slots to turn over twice, because the first attempts to end are the quick ones.
func (r *latencyRound) complete() bool { return r.count >= max(roundSamples, 2*r.peak) }

func (r *latencyRound) mostlyAnswered() bool { return 2*r.failed < r.count }

func (r *latencyRound) mean() logLatency { return logLatency(r.sum / float64(r.count)) }

// floor and ceiling bound the true mean, so that noise alone decides nothing.
func (r *latencyRound) floor() logLatency   { return r.mean() - 3*r.standardError() }
func (r *latencyRound) ceiling() logLatency { return r.mean() + 2*r.standardError() }

func (r *latencyRound) standardError() logLatency {
	n, mean := float64(r.count), float64(r.mean())
	return logLatency(math.Sqrt(max(0, r.squares/n-mean*mean) / n))
}

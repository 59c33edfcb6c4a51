package breaker

import "time"

const (
	// failuresToOpen and timeoutsToOpen are the shortest streaks that mean an outage.
	// Each timeout has cost a caller dearly, so fewer will do.
	failuresToOpen = 25
	timeoutsToOpen = 6

	// strayHangsFor is how long after a stray hang a few timeouts in a row may be more of the same.
	strayHangsFor = 30 * time.Second

	// leastSilence is how long nothing must have been answered, so that a busy client rides out a hiccup.
	leastSilence = 300 * time.Millisecond

	// rarity is how many times longer than is typical a streak must be. By
	// chance that happens about once in 3,000, whatever share of attempts fails.
	rarity = 8
	// longestTypical bounds what one outage adds to the typical length.
	longestTypical = 100
)

// streak is the failures since the latest answer.
type streak struct {
	failures int // timeouts included
	timeouts int
	began    time.Time
	down     bool // it is too long to be chance

	typical  float64       // the length of recent streaks, those of zero included
	answered time.Time     // when the latest attempt to be answered began
	latency  time.Duration // of that attempt

	// strayHang is when an attempt last timed out while a later one was answered quickly.
	strayHang time.Time
}

// overtaken reports whether an attempt that began after start has been
// answered. The failure of this one is then old news, and no queue caused it.
func (s *streak) overtaken(start time.Time) bool { return start.Before(s.answered) }

func (s *streak) fail(timedOut bool, now time.Time) {
	if s.failures++; s.failures == 1 {
		s.began = now
	}
	if timedOut {
		s.timeouts++
	}
	long := s.failures >= failuresToOpen || s.timeouts >= timeoutsToOpen && now.Sub(s.strayHang) >= strayHangsFor
	// Failures can come back sooner than the answers that are on their way.
	silent := now.Sub(s.began) >= leastSilence && (timedOut || now.Sub(s.began) >= 2*s.latency)
	s.down = s.down || long && silent && float64(s.failures) >= rarity*s.typical
}

func (s *streak) answer(start time.Time, took time.Duration) {
	// The typical length is quick to rise, and slow to fall while failures go on.
	length, weight := float64(min(s.failures, longestTypical)), 0.125
	if length > s.typical {
		weight = 0.4
	} else if length == 0 {
		weight = 0.25
	}
	*s = streak{typical: s.typical + weight*(length-s.typical), answered: later(s.answered, start), latency: took, strayHang: s.strayHang}
}

// forgotten reports whether the streak has nothing left to say.
func (s *streak) forgotten() bool { return s.failures == 0 && rarity*s.typical < 1 }

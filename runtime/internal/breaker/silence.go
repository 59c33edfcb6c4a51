package breaker

import (
	"cmp"
	"fmt"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/latency"
)

const (
	// These are the fewest attempts without an answer that mean an outage. Each
	// timeout has cost a caller dearly, so fewer will do. Those still out may yet be answered, so it takes more.
	failuresToOpen = 25
	timeoutsToOpen = 6
	stuckToOpen    = 100

	// leastSilence lets a busy client ride out a hiccup.
	leastSilence = 300 * time.Millisecond

	// rareGaps is how many of the usual gaps between answers a silence must last.
	// By chance that happens once in a million, however many attempts fail meanwhile.
	rareGaps = 14
	// unusualGaps is enough for timeouts, unless the dependency is flaky.
	unusualGaps = 5
	flakyFor    = 30 * time.Second

	// longestGap bounds what one outage or idle night adds to the usual gap.
	longestGap = 10 * time.Second
)

// silence tells when a lane, or a whole circuit, has gone without an answer for too long.
//
// It goes by time and not by a run of failures, because one caller who repeats
// a bad request can make a run of any length while the others are served as usual.
type silence struct {
	first    time.Time // the circuit's first call, from which the first gap counts
	answers  int
	gap      time.Duration // the usual time between answers
	answered time.Time     // when the latest came
	newest   time.Time     // the latest start of an attempt that was answered
	timedOut time.Time     // when an attempt last did
	flaky    bool          // the latest answer came within flakyFor of that, so a run of timeouts may be chance

	// These are about the attempts since the latest answer.
	failures, timeouts int // a timeout counts as both
	began              time.Time

	inFlight int
	crowded  time.Time // when that last rose to timeoutsToOpen
}

func (s *silence) start(now time.Time) {
	if s.inFlight++; s.inFlight == timeoutsToOpen {
		s.crowded = now
	}
}

func (s *silence) answer(start time.Time, took time.Duration) {
	now := start.Add(took)
	s.answers++
	gap := min(max(0, now.Sub(cmp.Or(s.answered, s.first))), longestGap)
	s.gap += (gap - s.gap) / time.Duration(min(s.answers, latency.Enough))
	s.flaky = now.Sub(s.timedOut) < flakyFor
	s.answered, s.newest, s.failures, s.timeouts = later(s.answered, now), later(s.newest, start), 0, 0
}

// fail reports false for an attempt that a later one has overtaken. Its
// failure is old news, and no queue caused it.
func (s *silence) fail(start time.Time, took time.Duration, timedOut bool) bool {
	if timedOut {
		s.timedOut = start.Add(took)
	}
	if start.Before(s.newest) {
		return false
	}
	if s.failures++; s.failures == 1 {
		s.began = later(start, s.answered)
	}
	if timedOut {
		s.timeouts++
	}
	return true
}

// down reports whether the failures mean an outage.
func (s *silence) down(now time.Time) bool {
	least := rareGaps * s.gap
	if s.timeouts >= timeoutsToOpen && !s.flaky {
		least = unusualGaps * s.gap
	}
	return (s.timeouts >= timeoutsToOpen || s.failures >= failuresToOpen) && now.Sub(s.began) >= max(leastSilence, least)
}

// stuck reports whether several attempts have been out for so long with no answer to any.
func (s *silence) stuck(long time.Duration, now time.Time) bool {
	return s.inFlight >= timeoutsToOpen && now.Sub(later(s.answered, s.crowded)) >= long
}

// describe is for the log.
func (s *silence) describe(now time.Time) string {
	text := fmt.Sprintf("%d attempts failed, %d of them by timing out, and %d are still out", s.failures, s.timeouts, s.inFlight)
	if s.answers == 0 {
		return "no answer yet: " + text
	}
	return fmt.Sprintf("no answer for %v, where one usually comes every %v: %s",
		now.Sub(s.answered).Round(time.Millisecond), s.gap.Round(100*time.Microsecond), text)
}

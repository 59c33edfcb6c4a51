package resil

import (
	"fmt"
	"time"
)

// EnoughAttempts is the fewest attempts that a proposed timeout should rest on.
const EnoughAttempts = 500

// Timed returns the number of attempts that [MethodSnapshot.Longest] is the longest of.
func (m MethodSnapshot) Timed() uint64 {
	if m.TimeoutObserved {
		return m.ObservedAttempts
	}
	return m.Attempts
}

// Longest returns the time of the slowest answer. Only an observed timeout measures that. Under
// an enforced one it is an upper bound, from the slowest attempt of any kind.
func (m MethodSnapshot) Longest() Seconds {
	if m.TimeoutObserved || len(m.Latency.Buckets) == 0 {
		return m.LongestAnswer
	}
	return m.Latency.Buckets[len(m.Latency.Buckets)-1].To
}

// SafeTimeout returns a timeout that could take the place of one that is only observed: twice the
// longest answer, rounded up to whole seconds. If m gives no ground for one, it returns zero and the reason.
//
// It takes the longest answer and not a quantile, because enforcing it should cut no call like those that were seen.
func (m MethodSnapshot) SafeTimeout(minAttempts uint64) (_ time.Duration, unknown string) {
	answered := m.Outcomes[OutcomeOK.String()] + m.Outcomes[OutcomeExpected.String()]
	switch {
	case m.Timed() < minAttempts:
		return 0, fmt.Sprintf("too few samples: %d of the %d attempts needed", m.Timed(), minAttempts)
	case answered*2 < m.Calls:
		return 0, fmt.Sprintf("only %d of %d calls were answered, so they do not show a healthy day", answered, m.Calls)
	case !m.TimeoutObserved && m.Timeouts > 0:
		return 0, fmt.Sprintf("%d attempts timed out, so the longest answer is unknown", m.Timeouts)
	case m.Longest() <= 0:
		return 0, "the snapshot does not show the longest answer"
	case m.Recent != nil && m.Recent.Oldest > m.Longest():
		return 0, "a call that is still out has taken longer than any answer"
	}
	padded, step := 2*m.Longest().Duration(), time.Second
	if padded > time.Minute {
		step = 10 * time.Second
	}
	return (padded + step - 1).Truncate(step), ""
}

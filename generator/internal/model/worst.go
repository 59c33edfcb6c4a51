package model

import "time"

// WorstTime returns the longest that a call can take if everything heeds its
// context, fallbacks included, or zero if it has no bound.
func (m *Method) WorstTime() time.Duration {
	p := m.Policy
	attempts := p.Total()
	if p.Retry == nil {
		// With a retry, a server's Retry-After can use up all of the total.
		attempts = min(attempts, p.Longest())
	}
	if attempts == 0 {
		return 0
	}
	if p.Coalesce != nil {
		attempts += p.Total() // for another caller's request, which may come to nothing
	}
	fallbacks := p.FallbackTimeout() * time.Duration(len(m.Fallbacks)-m.count(Zero))
	if m.FallsBackOnlyIfRejected() {
		p.Retry, p.Hedge = nil, nil
		waits := p.Longest() - p.Timeout.Attempt
		return max(attempts, waits+fallbacks)
	}
	return attempts + fallbacks
}

// MaxRequests returns the most calls of the implementation that one call can make.
func (m *Method) MaxRequests() int {
	if m.FallsBackOnlyIfRejected() {
		return max(m.Policy.MaxAttempts(), m.count(Sibling))
	}
	return m.Policy.MaxAttempts() + m.count(Sibling)
}

// FallsBackOnlyIfRejected reports whether fallbacks run only in place of all attempts.
func (m *Method) FallsBackOnlyIfRejected() bool {
	return len(m.FallbackOn) == 1 && m.FallbackOn[0].IsRuntime("Rejected")
}

func (m *Method) count(kind FallbackKind) (n int) {
	for _, f := range m.Fallbacks {
		if f.Kind == kind {
			n++
		}
	}
	return n
}

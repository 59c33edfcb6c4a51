package event

// Outcome says how a call, an attempt or a fallback ended.
type Outcome uint8

// The outcomes, which package resil explains.
const (
	OutcomeOK Outcome = iota
	OutcomeExpected
	OutcomeFallback
	OutcomeStale
	OutcomeFailed
	OutcomeTimeout
	OutcomeCanceled
	OutcomePanic
	OutcomeOpen
	OutcomeRateLimited
	OutcomePoolFull
)

var outcomeNames = [...]string{
	"ok", "expected", "fallback", "stale", "failed", "timeout", "canceled", "panic", "open", "rate_limited", "pool_full",
}

// String returns the name that snapshots and metrics use.
func (o Outcome) String() string { return outcomeNames[o] }

// Answered reports whether the caller got a success or an expected error.
func (o Outcome) Answered() bool { return o <= OutcomeStale }

// Refused reports whether a breaker, limit or pool turned the call away.
func (o Outcome) Refused() bool { return o >= OutcomeOpen }

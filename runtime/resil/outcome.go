package resil

// Outcome says how a call, an attempt or a fallback ended.
type Outcome uint8

// The outcomes.
const (
	OutcomeOK          Outcome = iota // a success
	OutcomeExpected                   // an error that is an answer
	OutcomeFallback                   // a failure that a fallback answered
	OutcomeStale                      // a failure that the last good answer stood in for
	OutcomeFailed                     // the implementation's error
	OutcomeTimeout                    // the attempt's or the total deadline passed
	OutcomeCanceled                   // the caller's context ended, or a hedged attempt lost
	OutcomePanic                      // a panic or runtime.Goexit
	OutcomeOpen                       // refused by the breaker
	OutcomeRateLimited                // refused by the limit
	OutcomePoolFull                   // refused by the pool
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

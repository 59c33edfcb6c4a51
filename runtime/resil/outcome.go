package resil

// Outcome says how a call, an attempt or a fallback ended.
type Outcome uint8

// The outcomes.
const (
	OutcomeOK          Outcome = iota // a success
	OutcomeExpected                   // an error that is an answer
	OutcomeFallback                   // a failure that a fallback answered
	OutcomeFailed                     // the implementation's error
	OutcomeTimeout                    // the attempt's or the total deadline passed
	OutcomeCanceled                   // the caller's context ended, or a hedged attempt lost
	OutcomePanic                      // a panic or runtime.Goexit
	OutcomeOpen                       // refused by the breaker
	OutcomeRateLimited                // refused by the limit
	OutcomePoolFull                   // refused by the pool

	outcomeCount = iota
)

var outcomeNames = [outcomeCount]string{
	"ok", "expected", "fallback", "failed", "timeout", "canceled", "panic", "open", "rate_limited", "pool_full",
}

// String returns the name that snapshots and metrics use.
func (o Outcome) String() string { return outcomeNames[o] }

// Answered reports whether the caller got a success or an expected error.
func (o Outcome) Answered() bool { return o <= OutcomeFallback }

// Refused reports whether a breaker, limit or pool turned the call away.
func (o Outcome) Refused() bool { return o >= OutcomeOpen }

// ending is how one attempt ended, or why none started.
type ending struct {
	err      error
	lease    *Lease // nil unless the attempt had one
	outcome  Outcome
	inResult bool // err stands for a status in the result; the implementation's error was nil
	stopped  bool // a wrapper beneath has given up
}

// result is an ending with the values that came with it.
type result[T any] struct {
	value T
	ending
}

// discard closes what an attempt returned, now that nobody will get it.
func (e *ending) discard() {
	if e.lease != nil {
		e.lease.discard()
	}
}

// setAside frees what a failed attempt holds while the call goes on without
// it. It reports false for a response that is too large to keep in memory.
func (e *ending) setAside() bool {
	if e.inResult {
		return e.lease.buffer()
	}
	e.discard()
	return true
}

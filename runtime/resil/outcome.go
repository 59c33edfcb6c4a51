package resil

import "github.com/resilgen/resilgen/runtime/internal/event"

// Outcome says how a call, an attempt or a fallback ended. It has these methods:
//
//	String() string // the name that snapshots and metrics use
//	Answered() bool // the caller got a success or an expected error
//	Refused() bool  // a breaker, limit or pool turned the call away
type Outcome = event.Outcome

// The outcomes.
const (
	OutcomeOK          = event.OutcomeOK          // a success
	OutcomeExpected    = event.OutcomeExpected    // an error that is an answer
	OutcomeFallback    = event.OutcomeFallback    // a failure that a fallback answered
	OutcomeStale       = event.OutcomeStale       // a failure that the last good answer stood in for
	OutcomeFailed      = event.OutcomeFailed      // the implementation's error
	OutcomeTimeout     = event.OutcomeTimeout     // the attempt's or the total deadline passed
	OutcomeCanceled    = event.OutcomeCanceled    // the caller's context ended, or a hedged attempt lost
	OutcomePanic       = event.OutcomePanic       // a panic or runtime.Goexit
	OutcomeOpen        = event.OutcomeOpen        // refused by the breaker
	OutcomeRateLimited = event.OutcomeRateLimited // refused by the limit
	OutcomePoolFull    = event.OutcomePoolFull    // refused by the pool
)

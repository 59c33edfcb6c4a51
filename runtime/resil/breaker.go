package resil

import "github.com/resilgen/resilgen/runtime/internal/policy"

// BreakerState is the state of a circuit breaker.
type BreakerState string

// The states.
const (
	Closed   BreakerState = "closed"
	Open     BreakerState = "open"
	HalfOpen BreakerState = "half-open"
)

// BreakerMode overrides a breaker's own judgement, for an incident or a roll-out.
// Its String method returns the value of mode=.
type BreakerMode = policy.BreakerMode

// The modes. A held breaker counts nothing, and goes on from its earlier state when released.
const (
	ModeAuto    = policy.ModeAuto    // it opens and closes by itself
	ModeOpen    = policy.ModeOpen    // it refuses every call
	ModeClosed  = policy.ModeClosed  // it admits every call
	ModeObserve = policy.ModeObserve // it changes state and reports as usual, but refuses nothing
)

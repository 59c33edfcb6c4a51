package resil

// BreakerState is the state of a circuit breaker.
type BreakerState string

// The states.
const (
	Closed   BreakerState = "closed"
	Open     BreakerState = "open"
	HalfOpen BreakerState = "half-open"
)

// BreakerMode overrides a breaker's own judgement, for an incident or a roll-out.
type BreakerMode uint8

// The modes. A held breaker counts nothing, and goes on from its earlier state when released.
const (
	ModeAuto    BreakerMode = iota // it opens and closes by itself
	ModeOpen                       // it refuses every call
	ModeClosed                     // it admits every call
	ModeObserve                    // it changes state and reports as usual, but refuses nothing
)

// String returns the value of mode=.
func (m BreakerMode) String() string { return [...]string{"auto", "open", "closed", "observe"}[m] }

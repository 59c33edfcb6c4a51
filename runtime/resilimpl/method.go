package resilimpl

import (
	"slices"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/state"
)

// method is one method's state, with the errors that are made for it.
type method struct {
	state.Method
	errs    standingErrors
	escorts sync.Pool // of an automatic hedge
}

// Key stands for the value of a per= expression. Package resilarg makes them.
type Key uint64

// An Argument is a parameter that an attempt may use up. No retry, hedge or
// fallback runs unless it is fit for one.
type Argument interface {
	// Reusable reports whether, after an attempt, Rewind could succeed.
	Reusable() bool
	// Rewind readies the argument for another attempt, or reports that it cannot.
	Rewind() bool
	// Finish is called once, when the call ends.
	Finish()
}

// callerCode is an [Argument] through which an attempt runs the caller's own
// code. That code's time and errors say nothing of the dependency.
type callerCode interface {
	// Spent returns the time that all attempts have spent in it.
	Spent() time.Duration
	// Caused reports whether err is, or wraps, an error of its own, and whether it may run again.
	Caused(err error) (caused, replays bool)
}

// Method is what generated code passes to [Call] for one guarded method. Its
// methods return a copy that carries facts about one call's arguments.
type Method struct {
	state      *method
	breakerKey Key
	limitKey   Key
	poolKey    Key
	arguments  []Argument
	once       bool // no second attempt
	usedUp     bool // no second attempt, and no fallback after the first
}

// IdempotentIf allows retries and hedges only if the call has its idempotency key.
func (m Method) IdempotentIf(hasKey bool) Method {
	m.once = m.once || !hasKey
	return m
}

// UsedUpIf marks an argument that one attempt uses up beyond repair.
func (m Method) UsedUpIf(present bool) Method {
	m.usedUp = m.usedUp || present
	return m
}

// Using puts an argument that attempts use up in the call's care.
func (m Method) Using(arg Argument) Method {
	m.arguments = append(slices.Clip(m.arguments), arg)
	return m
}

// BreakerKey selects the breaker of one key.
func (m Method) BreakerKey(k Key) Method {
	m.breakerKey = k
	return m
}

// LimitKey selects the token bucket of one key.
func (m Method) LimitKey(k Key) Method {
	m.limitKey = k
	return m
}

// PoolKey names the key whose share of the pool the call takes.
func (m Method) PoolKey(k Key) Method {
	m.poolKey = k
	return m
}

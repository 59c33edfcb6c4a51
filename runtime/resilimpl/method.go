package resilimpl

import (
	"slices"
	"sync/atomic"
	"time"
)

// method is the state of one method of one client.
type method struct {
	registry *registry
	client   *client
	name     string
	declared Policy
	breaker  *breakerUnit
	limit    *limitUnit
	pool     *poolUnit

	breakerLane, poolLane int // the numbers by which those two tell this method from others

	errs  standingErrors
	plan  atomic.Pointer[plan]
	stats methodStats

	attached atomic.Value // see [Attached]
}

// plan is a method's policy with the live settings applied. It never changes,
// and a call keeps the one that it began with.
type plan struct {
	Policy
	total   time.Duration
	repeats bool // a call may make more than one attempt
}

func (m *method) adopt(p Policy) {
	m.plan.Store(&plan{Policy: p, total: p.Total(), repeats: p.MaxAttempts() > 1})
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

// NonZero reports whether v differs from its type's zero value.
func NonZero[T comparable](v T) bool {
	var zero T
	return v != zero
}

// Package state is what a registry holds: its clients and their methods, the
// breakers, pools and limits that those share, and their counts. It makes no
// calls. Package resilimpl does, and package resil describes the state to people.
package state

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/budget"
	"github.com/resilgen/resilgen/runtime/internal/event"
	"github.com/resilgen/resilgen/runtime/internal/hedge"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// Opaque is what a resil.Registry is defined as, so that none of a [Registry] shows in its API.
type Opaque struct{ registry *Registry }

// Of returns the registry inside a resil.Registry. It is nil unless that was made by resil.NewRegistry.
func Of[O ~struct{ registry *Registry }](opaque *O) *Registry {
	return Opaque(*opaque).registry
}

// Registry is the state of a program's wrappers. It is safe for concurrent use.
type Registry struct {
	event.Observers
	changes changes

	// These are set before the first client is registered.
	Epoch        time.Time
	Faults       func(client, method string) (fault func(context.Context) error)
	SharedLimits map[string]SharedBucket

	// The rest is guarded by the lock, which a call never takes.
	mu        sync.Mutex
	Breakers  map[string]*Breaker
	Pools     map[string]*Gated[policy.Pool]
	Limits    map[string]*Gated[policy.Limit]
	Clients   map[string]*Client
	Overrides map[string]Override // by target
	// OnRegister, if set, gives a new client the live settings that were waiting for it.
	OnRegister func(*Client)
	// RefusedSince and RefusedWhy are set while the latest live settings are not in force.
	RefusedSince time.Time
	RefusedWhy   error
}

// New returns an empty registry, whose counts start now.
func New() *Opaque {
	return &Opaque{&Registry{
		Epoch: time.Now(), Breakers: make(map[string]*Breaker), Pools: make(map[string]*Pool), Limits: make(map[string]*Limit),
		Clients: make(map[string]*Client), Overrides: make(map[string]Override), SharedLimits: make(map[string]SharedBucket),
	}}
}

// Lock guards what is registered, and its settings.
func (r *Registry) Lock() { r.mu.Lock() }

// Unlock also delivers the changes that were made meanwhile, now that an observer can use the registry.
func (r *Registry) Unlock() {
	r.mu.Unlock()
	r.Flush()
}

// Age is the clock of budgets and rates.
func (r *Registry) Age(now time.Time) time.Duration { return now.Sub(r.Epoch) }

// Override is a value that differs from its annotation.
type Override struct {
	Target   string `json:"target"` // "timeout shop.Inventory.Stock", "pool inventory"
	Declared string `json:"declared"`
	Current  string `json:"current"`
}

// Client is the state of one registered client.
type Client struct {
	Name           string
	Handles        any // the generated struct of methods; its type identifies the interface
	Methods        map[string]*Method
	DeclaredBudget policy.Percent
	Budget         budget.Budget

	rationed bool // some method retries or hedges
}

// Method is the state of one method of one client.
type Method struct {
	Registry *Registry
	Client   *Client
	Name     string
	Declared policy.Policy // its breaker, limit and pool have their names in the registry
	Breaker  *Breaker
	Limit    *Gated[policy.Limit]
	Pool     *Gated[policy.Pool]

	BreakerLane, PoolLane int // the numbers by which those two tell this method from others

	Hedging hedge.Advisor // for a hedge without a delay

	plan  atomic.Pointer[Plan]
	Stats Stats
}

// Plan is a method's policy with the live settings applied. It never changes,
// and a call keeps the one that it began with.
type Plan struct {
	policy.Policy
	Bounds Bounds
	// MayWait says that the method's own line has its timeout observed, as one does that may wait by design.
	MayWait bool
	Repeats bool // a call may make more than one attempt
}

// Bounds are the times that limit a call, worked out once. Zero stands for none.
type Bounds struct {
	Attempt time.Duration // the timeout, whether it is enforced or observed
	Total   time.Duration // see [policy.Policy.Total]
	Hold    time.Duration // see [policy.Policy.Hold]
}

// Plan returns the policy that is in force.
func (m *Method) Plan() *Plan { return m.plan.Load() }

// Configure gives p's numbers to the method's breaker, limit and pool, and adopts it. The caller holds the registry's lock.
func (m *Method) Configure(p policy.Policy) {
	if !sameBounds(m.Plan().Policy, p) {
		m.Stats.restart(m.Registry.Age(time.Now()))
	}
	if p.Breaker != nil {
		m.Breaker.Configure(*p.Breaker)
	}
	if p.Limit != nil {
		m.Limit.Configure(*p.Limit)
	}
	if p.Pool != nil {
		m.Pool.Configure(*p.Pool)
	}
	m.adopt(p)
}

// sameBounds reports whether two policies of one method have the same timeout, limit and pool.
func sameBounds(a, b policy.Policy) bool {
	return a.Timeout == b.Timeout && same(a.Limit, b.Limit, policy.Limit.Equal) && same(a.Pool, b.Pool, equal)
}

func same[S any](a, b *S, agree func(S, S) bool) bool {
	if a == nil || b == nil {
		return a == b
	}
	return agree(*a, *b)
}

// adopt puts p in force for the calls that start from now on.
func (m *Method) adopt(p policy.Policy) {
	mayWait := p.Timeout.Observed() > 0 && slices.Contains(p.Own, "timeout.mode")
	bounds := Bounds{Attempt: p.Timeout.Attempt, Total: p.Total(), Hold: p.Hold()}
	m.plan.Store(&Plan{Policy: p, Bounds: bounds, Repeats: p.MaxAttempts() > 1, MayWait: mayWait})
}

// Emit tells the observers of something that happened to a call of m.
func (m *Method) Emit(ctx context.Context, e event.Event) {
	e.Client, e.Method = m.Client.Name, m.Name
	m.Registry.Notify(ctx, e)
}

// ByName returns a map's values in the order of their names. It never returns nil.
func ByName[V any](m map[string]V) []V {
	values := make([]V, 0, len(m))
	for _, name := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[name])
	}
	return values
}

package resil

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/hub"
)

// A Registry holds the state of a program's wrappers: breakers, pools, limits,
// budgets and statistics. Wrappers share a named breaker, pool or limit when
// they share a registry, so a program usually has one, made by [NewRegistry].
// It is safe for concurrent use and needs no closing.
type Registry hub.Hub[Event]

// clients is the state that package resilimpl keeps in a registry.
type clients interface {
	Describe(*Snapshot)
	SetBreakerMode(name string, mode BreakerMode) (found bool)
}

func (r *Registry) hub() *hub.Hub[Event] { return (*hub.Hub[Event])(r) }

// A RegistryOption configures [NewRegistry].
type RegistryOption func(*Registry)

// NewRegistry returns an empty registry.
func NewRegistry(opts ...RegistryOption) *Registry {
	r := (*Registry)(hub.New[Event]())
	for _, opt := range opts {
		opt(r)
	}
	return r
}

// WithLogger sends the registry's lines to logger and not to [slog.Default].
// It logs changes of state and of settings, never single calls.
func WithLogger(logger *slog.Logger) RegistryOption {
	return func(r *Registry) { r.hub().SetLogger(logger) }
}

// WithObserver adds an observer for the life of the registry.
func WithObserver(observer Observer) RegistryOption {
	return func(r *Registry) { r.Observe(observer) }
}

// Logger returns the logger that the registry writes to.
func (r *Registry) Logger() *slog.Logger { return r.hub().Logger() }

// Observe adds an observer, until stop is called.
func (r *Registry) Observe(observer Observer) (stop func()) { return r.hub().Observe(observer) }

// Snapshot returns the registry's counts and state. Calls go on while it is
// taken, so related counts may differ by the calls in flight.
func (r *Registry) Snapshot() Snapshot {
	s := Snapshot{
		Version: SnapshotVersion, Since: r.hub().Epoch(), Time: time.Now(),
		Methods: []MethodSnapshot{}, Pools: []PoolSnapshot{}, Breakers: []BreakerSnapshot{}, Limits: []LimitSnapshot{},
		Overrides: []Override{},
	}
	if state, ok := r.hub().Clients(nil).(clients); ok {
		state.Describe(&s)
	}
	return s
}

// SetBreakerMode holds the named breaker in a mode, whatever the live settings
// say, until it is called again with [ModeAuto]. An unnamed breaker goes by the
// name of its client ("shop.Inventory") or method ("shop.Inventory.Stock").
func (r *Registry) SetBreakerMode(name string, mode BreakerMode) error {
	if mode > ModeObserve {
		return fmt.Errorf("resil: %d is not a breaker mode", mode)
	}
	if state, ok := r.hub().Clients(nil).(clients); !ok || !state.SetBreakerMode(name, mode) {
		return fmt.Errorf("resil: no breaker is named %q", name)
	}
	return nil
}

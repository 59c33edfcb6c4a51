package resil

import (
	"fmt"
	"log/slog"

	"github.com/resilgen/resilgen/runtime/internal/state"
)

// A Registry holds the state of a program's wrappers: breakers, pools, limits,
// budgets and statistics. Wrappers share a named breaker, pool or limit when
// they share a registry, so a program usually has one, made by [NewRegistry].
// It is safe for concurrent use and needs no closing.
type Registry state.Opaque

func (r *Registry) state() *state.Registry { return state.Of(r) }

// A RegistryOption configures [NewRegistry].
type RegistryOption func(*Registry)

// NewRegistry returns an empty registry.
func NewRegistry(opts ...RegistryOption) *Registry {
	r := (*Registry)(state.New())
	for _, opt := range opts {
		opt(r)
	}
	return r
}

// WithLogger sends the registry's lines to logger and not to [slog.Default].
// It logs changes of state and of settings, never single calls.
func WithLogger(logger *slog.Logger) RegistryOption {
	return func(r *Registry) { r.state().Log = logger }
}

// WithObserver adds an observer for the life of the registry.
func WithObserver(observer Observer) RegistryOption {
	return func(r *Registry) { r.Observe(observer) }
}

// Logger returns the logger that the registry writes to.
func (r *Registry) Logger() *slog.Logger { return r.state().Logger() }

// Observe adds an observer, until stop is called.
func (r *Registry) Observe(observer Observer) (stop func()) { return r.state().Observe(observer) }

// SetBreakerMode holds the named breaker in a mode, whatever the live settings
// say, until it is called again with [ModeAuto]. An unnamed breaker goes by the
// name of its client ("shop.Inventory") or method ("shop.Inventory.Stock").
func (r *Registry) SetBreakerMode(name string, mode BreakerMode) error {
	if mode > ModeObserve {
		return fmt.Errorf("resil: %d is not a breaker mode", mode)
	}
	r.state().Lock()
	defer r.state().Unlock()
	breaker, ok := r.state().Breakers[name]
	if !ok {
		return fmt.Errorf("resil: no breaker is named %q", name)
	}
	breaker.Hold(mode)
	return nil
}

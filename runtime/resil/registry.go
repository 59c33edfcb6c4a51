package resil

import (
	"context"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// A Registry holds the state of a program's wrappers: breakers, pools, limits,
// budgets and statistics. Wrappers share a named breaker, pool or limit when
// they share a registry. It is safe for concurrent use and needs no closing.
type Registry struct {
	epoch        time.Time
	logger       *slog.Logger
	faults       FaultFunc
	sharedLimits map[string]SharedBucket
	events       events

	mu        sync.Mutex
	clients   map[string]*client
	breakers  map[string]*breaker
	pools     map[string]*pool
	limits    map[string]*limit
	overrides []Override
}

// A RegistryOption configures [NewRegistry].
type RegistryOption func(*Registry)

// NewRegistry returns an empty registry.
func NewRegistry(opts ...RegistryOption) *Registry {
	r := &Registry{
		epoch:        time.Now(),
		sharedLimits: make(map[string]SharedBucket),
		clients:      make(map[string]*client),
		breakers:     make(map[string]*breaker),
		pools:        make(map[string]*pool),
		limits:       make(map[string]*limit),
	}
	for _, opt := range opts {
		opt(r)
	}
	return r
}

// WithLogger sends the registry's lines to logger and not to [slog.Default].
// It logs changes of state and of settings, never single calls.
func WithLogger(logger *slog.Logger) RegistryOption {
	return func(r *Registry) { r.logger = logger }
}

// WithObserver adds an observer for the life of the registry.
func WithObserver(observer Observer) RegistryOption {
	return func(r *Registry) { r.Observe(observer) }
}

// A FaultFunc runs beneath all policies, with the attempt's context, just
// before the implementation. If it returns an error, that is the attempt's result.
type FaultFunc func(ctx context.Context, client, method string) error

// WithFaults installs fault injection. Package resiltest builds on it.
func WithFaults(inject FaultFunc) RegistryOption {
	return func(r *Registry) { r.faults = inject }
}

// WithSharedLimit keeps the named limit's tokens in bucket. Package resilredis builds on it.
func WithSharedLimit(name string, bucket SharedBucket) RegistryOption {
	return func(r *Registry) { r.sharedLimits[name] = bucket }
}

// Logger returns the logger that the registry writes to.
func (r *Registry) Logger() *slog.Logger {
	if r.logger != nil {
		return r.logger
	}
	return slog.Default()
}

// byName yields a map's entries in the order of their names.
func byName[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, name := range slices.Sorted(maps.Keys(m)) {
			if !yield(name, m[name]) {
				return
			}
		}
	}
}

package resilimpl

import (
	"context"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/resilgen/resilgen/runtime/internal/hub"
	"github.com/resilgen/resilgen/runtime/resil"
)

// registry is the state of the clients in a [resil.Registry].
type registry struct {
	*hub.Hub[resil.Event]
	faults       FaultFunc
	sharedLimits map[string]SharedBucket
	events       events

	mu        sync.Mutex
	clients   map[string]*client
	breakers  map[string]*breakerUnit
	pools     map[string]*poolUnit
	limits    map[string]*limitUnit
	overrides map[string]resil.Override // by target
	later     Edit                      // the live settings for clients yet to come, or nil
	refusal   *resil.SettingsRefusal
}

func stateOf(reg *resil.Registry) *registry {
	h := (*hub.Hub[resil.Event])(reg)
	return h.Clients(func() any {
		return &registry{
			overrides:    make(map[string]resil.Override),
			Hub:          h,
			sharedLimits: make(map[string]SharedBucket),
			clients:      make(map[string]*client),
			breakers:     make(map[string]*breakerUnit),
			pools:        make(map[string]*poolUnit),
			limits:       make(map[string]*limitUnit),
		}
	}).(*registry)
}

// A FaultFunc runs beneath all policies, with the attempt's context, just
// before the implementation. If it returns an error, that is the attempt's result.
type FaultFunc func(ctx context.Context, client, method string) error

// WithFaults installs fault injection. Package resiltest builds on it.
func WithFaults(inject FaultFunc) resil.RegistryOption {
	return func(reg *resil.Registry) { stateOf(reg).faults = inject }
}

// WithSharedLimit keeps the named limit's tokens in bucket. Package resilredis builds on it.
func WithSharedLimit(name string, bucket SharedBucket) resil.RegistryOption {
	return func(reg *resil.Registry) { stateOf(reg).sharedLimits[name] = bucket }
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

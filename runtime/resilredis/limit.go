package resilredis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// The defaults of a [FleetConfig].
const (
	DefaultTimeout = 50 * time.Millisecond
	DefaultPrefix  = "resil:limit:"
)

// FleetConfig says which limits a fleet shares, and what one process does without Redis.
type FleetConfig struct {
	// Limits are the names of the limits to share, as in their annotations.
	Limits []string
	// Share is this process's part of each limit's rate and burst while Redis is
	// slow or down. It is required. The fleet's shares should add up to at most 100.
	Share resilimpl.Percent
	// Timeout limits a round trip to Redis. Zero means [DefaultTimeout].
	Timeout time.Duration
	// Prefix goes before a limit's name to make its key. Empty means [DefaultPrefix].
	Prefix string
}

// A Fleet keeps the tokens of some limits in Redis, so that all processes on
// that Redis draw on the same rate. It is safe for concurrent use and needs no closing.
type Fleet struct {
	client redis.Scripter
	config FleetConfig
}

// NewFleet does not contact Redis, so a program can start while that is down.
// The client must have ContextTimeoutEnabled on. Its own retries are best off, but
// allowed, since a cluster client needs its redirects: they end with the timeout,
// and a script that runs twice wastes a token and never admits a call too many.
func NewFleet(client redis.Scripter, config FleetConfig) (*Fleet, error) {
	const name = "resilredis.NewFleet"
	if err := resilimpl.NotNil(name, "client", client); err != nil {
		return nil, err
	}
	errs := []error{Check(name, client, false)}
	if len(config.Limits) == 0 || slices.Contains(config.Limits, "") {
		errs = append(errs, fmt.Errorf("resil: %s: Limits is %q: list the names of the limits to share", name, config.Limits))
	}
	if inRange := config.Share > 0 && config.Share <= 100; !inRange {
		errs = append(errs, fmt.Errorf("resil: %s: Share is %g: give this process's percentage of the rate "+
			"while Redis is down, above 0 and at most 100", name, float64(config.Share)))
	}
	if config.Timeout < 0 {
		errs = append(errs, fmt.Errorf("resil: %s: Timeout is %v, and must not be negative", name, config.Timeout))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	config.Limits = slices.Clone(config.Limits)
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.Prefix = cmp.Or(config.Prefix, DefaultPrefix)
	return &Fleet{client, config}, nil
}

// Option makes a registry share the fleet's limits. If [Fleet.Verify] would
// fail at the time of the registry's first call, the registry logs a warning.
func (f *Fleet) Option() resil.RegistryOption {
	return func(reg *resil.Registry) {
		for _, name := range f.config.Limits {
			state.Of(reg).SharedLimits[name] = &sharedBucket{fleet: f, name: name, registry: state.Of(reg)}
		}
		// An observer that removes itself, so that later calls pay nothing for it.
		var stop func()
		verify := sync.OnceFunc(func() {
			stop()
			if err := f.Verify(reg); err != nil {
				reg.Logger().Warn("resil: a limit that is listed for the fleet is not shared", "error", err)
			}
		})
		stop = reg.Observe(func(_ context.Context, e resil.Event) {
			if e.Kind == resil.CallEnded {
				verify()
			}
		})
	}
}

// Verify returns an error for each listed limit that reg does not share, such
// as a misspelt one. Call it once all wrappers have been constructed.
func (f *Fleet) Verify(reg *resil.Registry) error {
	var declared []string
	shared := make(map[string]bool)
	for _, limit := range reg.Snapshot().Limits {
		declared = append(declared, limit.Name)
		shared[limit.Name] = limit.Shared
	}
	var errs []error
	for _, name := range f.config.Limits {
		switch isShared, exists := shared[name]; {
		case !exists:
			errs = append(errs, fmt.Errorf("resil: no client declares a limit named %q; those declared are: %s",
				name, cmp.Or(strings.Join(declared, ", "), "none")))
		case !isShared:
			errs = append(errs, fmt.Errorf("resil: limit %s is not shared: pass the fleet's Option to resil.NewRegistry", name))
		}
	}
	return errors.Join(errs...)
}

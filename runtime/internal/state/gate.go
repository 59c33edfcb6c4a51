package state

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/stats"
)

// A Gate is the mechanism of a pool or a limit, whose settings are S.
type Gate[S any] interface {
	// Enter returns a ticket for an attempt of m, or nil for a refusal. MaxWait is what total= has left, or zero
	// for an attempt that may not wait. If it has waited, time has passed and the caller may have left.
	Enter(caller context.Context, m *Method, key uint64, now time.Time, maxWait time.Duration) (_ health.Ticket, waited bool)
	// Configure changes the settings, and keeps the state.
	Configure(S)
	Usage(now time.Time) health.Usage
}

// Gated is one declared pool or limit, with its counts.
type Gated[S any] struct {
	Unit[S]
	Gate    Gate[S]
	Refused atomic.Uint64
	Waits   stats.Histogram // of a pool
	lanes   int             // one for each method; guarded by the registry's lock
}

// Pool is one declared pool. The types that a [Gated] refers to spell it out, because
// Go 1.24 cannot compile a cycle through such an alias.
type Pool = Gated[policy.Pool]

// Limit is one declared rate limit.
type Limit = Gated[policy.Limit]

// Configure changes the settings. The caller holds the registry's lock.
func (g *Gated[S]) Configure(settings S) {
	g.Settings = settings
	g.Gate.Configure(settings)
}

// A SharedBucket keeps a limit's tokens outside the process.
type SharedBucket interface {
	// Reserve takes a token that is ready within maxWait, and says how long to wait for it. It must return promptly.
	Reserve(ctx context.Context, limit policy.Limit, maxWait time.Duration) (delay time.Duration, granted bool)
	// DownSince returns since when the store cannot be reached, or the zero time.
	DownSince() time.Time
	// Share is the part of the limit that this process keeps to meanwhile.
	Share() policy.Percent
	// Refund gives back a token whose attempt was never sent. It must not wait for the store.
	Refund(limit policy.Limit)
}

// Sleep waits for d or until ctx ends, and returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Package resillimit links the rate limit into a program. Generated code calls
// it for a client that declares one, and nobody else needs to.
package resillimit

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/limit"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Link lets client's methods have limits.
func Link(client *resilimpl.Declaration) {
	client.NewLimit = func(r *state.Registry, unit *state.Limit) state.Gate[policy.Limit] {
		g := &gate{store: r.SharedLimits[unit.Name]}
		g.local = limit.New(unit.Settings, func() { r.WarnKeysShare("limit", unit.Name) })
		g.Configure(unit.Settings)
		return g
	}
}

// gate takes its tokens from the fleet's store, if it has one that answers, and otherwise from this process's buckets.
type gate struct {
	local    *limit.Limit
	store    state.SharedBucket
	settings atomic.Pointer[policy.Limit]
}

func (g *gate) Configure(settings policy.Limit) {
	local := settings
	if g.store != nil {
		share := float64(g.store.Share()) / 100
		local.Rate, local.Burst = share*settings.Rate, max(1, int(share*float64(settings.Capacity())))
	}
	g.settings.Store(&settings)
	g.local.Configure(local)
}

func (g *gate) Usage(now time.Time) health.Usage {
	u := g.local.Usage(now)
	u.Shared, u.Degraded = g.store != nil, g.store != nil && !g.store.DownSince().IsZero()
	return u
}

func (g *gate) Enter(caller context.Context, _ *state.Method, key uint64, now time.Time, maxWait time.Duration) (token health.Ticket, waited bool) {
	if deadline, ok := caller.Deadline(); ok {
		maxWait = min(maxWait, deadline.Sub(now))
	}
	settings := g.settings.Load()
	maxWait = max(0, min(settings.Wait, maxWait-1)) // a token that comes at a deadline comes too late
	if g.store == nil {
		return g.local.Take(caller, key, now, maxWait)
	}
	if delay, granted := g.store.Reserve(caller, *settings, maxWait); granted {
		token = g
		_ = state.Sleep(caller, delay) // the call notices that its caller has left, and gives the token back
	} else if downSince := g.store.DownSince(); !downSince.IsZero() {
		g.local.EmptyAt(downSince) // the fleet may have just spent its burst
		token, _ = g.local.Take(caller, key, time.Now(), maxWait-time.Since(now))
	}
	return token, true // it has waited, if only for the store
}

// Release gives a token back to the store.
func (g *gate) Release(health.Report) { g.store.Refund(*g.settings.Load()) }

package state

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/limit"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

func newLimit(r *Registry, u Unit[policy.Limit]) *Limit {
	g := &limitGate{store: r.SharedLimits[u.Name]}
	g.local = limit.New(u.Settings, func() { r.WarnKeysShare("limit", u.Name) })
	g.Configure(u.Settings)
	return &Limit{Unit: u, Gate: g}
}

// limitGate takes its tokens from the fleet's store, if it has one that answers, and otherwise from this process's buckets.
type limitGate struct {
	local    *limit.Limit
	store    SharedBucket
	settings atomic.Pointer[policy.Limit]
}

func (g *limitGate) Configure(settings policy.Limit) {
	local := settings
	if g.store != nil {
		share := float64(g.store.Share()) / 100
		local.Rate, local.Burst = share*settings.Rate, max(1, int(share*float64(settings.Capacity())))
	}
	g.settings.Store(&settings)
	g.local.Configure(local)
}

func (g *limitGate) Usage(now time.Time) health.Usage {
	u := g.local.Usage(now)
	u.Shared, u.Degraded = g.store != nil, g.store != nil && !g.store.DownSince().IsZero()
	return u
}

func (g *limitGate) Enter(caller context.Context, _ *Method, key uint64, now time.Time, maxWait time.Duration) (token health.Ticket, waited bool) {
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
		_ = Sleep(caller, delay) // the call notices that its caller has left, and gives the token back
	} else if downSince := g.store.DownSince(); !downSince.IsZero() {
		g.local.EmptyAt(downSince) // the fleet may have just spent its burst
		token, _ = g.local.Take(caller, key, time.Now(), maxWait-time.Since(now))
	}
	return token, true // it has waited, if only for the store
}

// Release gives a token back to the store.
func (g *limitGate) Release(health.Report) { g.store.Refund(*g.settings.Load()) }

// Package resilpool links the pool into a program. Generated code calls it for
// a client that declares one, and nobody else needs to.
package resilpool

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/pool"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Link lets client's methods have pools.
func Link(client *resilimpl.Declaration) {
	client.NewPool = func(_ *state.Registry, unit *state.Pool) state.Gate[policy.Pool] {
		return &gate{pool.New(unit.Settings), unit}
	}
}

type gate struct {
	*pool.Pool
	unit *state.Pool
}

func (g *gate) Enter(caller context.Context, m *state.Method, key uint64, now time.Time, maxWait time.Duration) (_ health.Ticket, waited bool) {
	if g.TakeLent() {
		return lentSlot{g.Pool}, false
	}
	priority, ok := resil.PriorityOf(caller)
	if !ok {
		priority = m.Declared.Priority
	}
	claim := pool.Claim{Key: key, Lane: m.PoolLane}
	granted, waited := g.Take(caller, &claim, priority, now, min(m.Plan().Pool.Wait, maxWait))
	if waited {
		g.unit.Waits.Add(time.Since(now))
	}
	if !granted {
		return nil, waited
	}
	return &slot{g.Pool, claim}, waited
}

type slot struct {
	pool  *pool.Pool
	claim pool.Claim
}

func (s *slot) Release(r health.Report) { s.pool.Release(s.claim, r) }

// lentSlot needs no allocation, because it is only a pointer.
type lentSlot struct{ pool *pool.Pool }

func (s lentSlot) Release(r health.Report) { s.pool.Release(pool.Claim{}, r) }

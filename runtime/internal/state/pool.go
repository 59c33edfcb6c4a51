package state

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/pool"
)

func newPool(_ *Registry, u Unit[policy.Pool]) *Pool {
	p := &Pool{Unit: u}
	p.Gate = &poolGate{pool.New(u.Settings), p}
	return p
}

// poolGate gives out a pool's slots.
type poolGate struct {
	*pool.Pool
	unit *Pool
}

func (g *poolGate) Enter(caller context.Context, m *Method, key uint64, now time.Time, maxWait time.Duration) (_ health.Ticket, waited bool) {
	if g.TakeLent() {
		return lentSlot{g.Pool}, false
	}
	priority, ok := policy.PriorityOf(caller)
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

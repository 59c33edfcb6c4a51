// Package resilpool links the pool into a program. Generated code calls it for
// a client that declares one, and nobody else needs to.
package resilpool

import (
	"time"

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

func (g *gate) Enter(e state.Entry) (t state.Ticket, waited bool) {
	t.Claim.Key, t.Claim.Lane = e.Key, e.Lane
	granted := g.TakeSpare(&t.Claim, e.Now)
	if !granted { // only now is the priority worth a walk through the context
		priority, ok := resil.PriorityOf(e.Caller)
		if !ok {
			priority = e.Plan.Priority
		}
		if e.Plan.Pool.Queue == 0 {
			e.MaxWait = 0
		}
		granted, waited = g.Take(e.Caller, &t.Claim, priority, e.Now, min(e.Plan.Pool.Wait, e.MaxWait))
	}
	if waited {
		g.unit.Waits.Add(time.Since(e.Now))
	}
	if granted {
		t.Issuer = g.Pool
	}
	return t, waited
}

func (g *gate) Usage(now time.Time) state.Usage {
	s := g.Snapshot(now)
	return state.Usage{Limit: s.Limit, InFlight: s.InFlight, PeakInFlight: s.PeakInFlight, Queued: s.Queued, Keys: s.Keys}
}

package state

import (
	"sync/atomic"

	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/pool"
	"github.com/resilgen/resilgen/runtime/internal/stats"
)

// Pool is one declared pool, with its counts.
type Pool struct {
	Unit[policy.Pool]
	Slots *pool.Pool
	lanes int // one for each method; guarded by the registry's lock

	Refused atomic.Uint64
	Waits   stats.Histogram
}

func newPool(_ *Registry, u Unit[policy.Pool]) *Pool {
	return &Pool{Unit: u, Slots: pool.New(poolConfig(u.declared))}
}

func poolConfig(p policy.Pool) pool.Config {
	return pool.Config{Size: p.Size, Queue: p.Queue, Reserve: float64(p.Reserve), Each: p.Each, Adaptive: p.Adaptive}
}

// Configure changes the settings, and keeps the calls in flight. The caller holds the registry's lock.
func (p *Pool) Configure(settings policy.Pool) {
	p.Settings = settings
	p.Slots.Configure(poolConfig(settings))
}

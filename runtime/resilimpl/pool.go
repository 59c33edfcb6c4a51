package resilimpl

import (
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/pool"
	"github.com/resilgen/resilgen/runtime/internal/stats"
	"github.com/resilgen/resilgen/runtime/resil"
)

// poolUnit is one declared pool, with its counts.
type poolUnit struct {
	unit[Pool]
	slots *pool.Pool
	lanes int // one for each method; guarded by the registry's lock

	refused atomic.Uint64
	waits   stats.Histogram
}

func newPool(u unit[Pool]) *poolUnit {
	u.settings = u.declared
	return &poolUnit{unit: u, slots: pool.New(u.declared.config())}
}

func (p Pool) config() pool.Config {
	return pool.Config{Size: p.Size, Queue: p.Queue, Reserve: float64(p.Reserve), Each: p.Each, Adaptive: p.Adaptive}
}

func (p *poolUnit) configure(settings Pool) {
	p.settings = settings
	p.slots.Configure(settings.config())
}

func (p *poolUnit) addLane() int {
	p.lanes++
	return p.lanes - 1
}

func (p *poolUnit) snapshot(now time.Time) resil.PoolSnapshot {
	s := p.slots.Snapshot(now)
	return resil.PoolSnapshot{
		Name: p.name, Size: p.settings.Size, Limit: s.Limit, Queue: p.settings.Queue, Adaptive: p.settings.Adaptive,
		InFlight: s.InFlight, PeakInFlight: s.PeakInFlight, Queued: s.Queued, Keys: s.Keys,
		Refused: p.refused.Load(), QueueWait: distribution(&p.waits),
	}
}

// Package pool is a bulkhead with a bounded queue. failsafe-go's has an
// unbounded queue, and can be neither resized nor watched.
package pool

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// Pool is safe for concurrent use.
type Pool struct {
	lent atomic.Int64 // idle slots that need no lock: see loan.go

	mu       sync.Mutex
	config   policy.Pool
	limit    int // the size, or what an adaptive pool has made of it
	spare    int // the slots that any priority may take
	inFlight int // lent slots count as in flight while the lock is free
	peak     int
	latest   time.Time      // that an adaptive pool has heard of, which is when it serves its queue
	perKey   map[uint64]int // in flight or queued; nil unless keys have shares
	queue    []*waiter      // the critical ones first, and each kind in order of arrival
	adaptive *adaptive      // nil unless the pool is adaptive
}

// Claim is what a pool notes when it admits an attempt, and is given back with the report.
type Claim struct {
	Key      uint64
	Lane     int // an adaptive pool learns the usual latency of each lane
	Start    time.Time
	InFlight int // at the start, the attempt included
}

type waiter struct {
	claim    Claim
	priority policy.Priority
	served   bool
	left     chan struct{}
}

// New returns an empty pool.
func New(config policy.Pool) *Pool {
	p := &Pool{}
	if config.Each > 0 {
		p.perKey = make(map[uint64]int)
	}
	if config.Adaptive {
		p.adaptive = newAdaptive()
	}
	p.Configure(config)
	return p
}

// Configure applies new settings, but for whether it is adaptive or has shares. A pool that has shrunk drains as its attempts end.
func (p *Pool) Configure(config policy.Pool) {
	p.lock()
	defer p.unlock()
	p.config = config
	if p.adaptive != nil {
		p.adaptive.resize(config.Size)
	}
	p.updateLimit()
}

func (p *Pool) updateLimit() {
	p.limit = p.config.Size
	if p.adaptive != nil {
		p.limit = p.adaptive.slots()
	}
	p.spare = p.limit - int(float64(p.limit)*float64(p.config.Reserve)/100)
	p.serve()
}

// expire lifts an adaptive limit that nobody has run into for so long.
func (p *Pool) expire(now time.Time, after time.Duration) {
	if p.adaptive == nil {
		return
	}
	p.latest = now
	if len(p.queue) == 0 && p.adaptive.control.Expired(now, after) {
		p.adaptive.lift()
	}
	p.updateLimit()
}

// TakeLent takes a slot if the pool is so idle that it needs to know nothing of the attempt. Its claim is the zero one.
func (p *Pool) TakeLent() bool { return p.changeLoan(-1) }

// Take takes a slot, and queues for at most maxWait. If it has waited, time has passed
// and ctx may have ended. The claim comes with its key and lane, and is completed.
func (p *Pool) Take(ctx context.Context, c *Claim, priority policy.Priority, now time.Time, maxWait time.Duration) (granted, waited bool) {
	granted, w := p.takeOrQueue(c, priority, now, maxWait > 0)
	if w == nil {
		return granted, false
	}
	select {
	case <-w.left:
	case <-time.After(maxWait):
	case <-ctx.Done():
	}

	p.lock()
	defer p.unlock()
	if !w.served {
		p.turnAway(slices.Index(p.queue, w))
	}
	*c = w.claim
	return w.served, true
}

func (p *Pool) takeOrQueue(c *Claim, priority policy.Priority, now time.Time, mayQueue bool) (granted bool, _ *waiter) {
	p.lock()
	defer p.unlock()
	p.expire(now, congestion.CalmTime)
	if !p.withinShare(c.Key) {
		return false, nil
	}
	// Nobody is overtaken here: the queue is empty whenever a slot is free.
	if p.inFlight < p.spare || priority >= policy.Normal && p.inFlight < p.limit {
		p.countKey(c.Key, 1)
		p.occupy(c, now)
		return true, nil
	}
	if p.adaptive != nil {
		p.adaptive.reached(now)
	}
	if priority < policy.Normal || !mayQueue {
		return false, nil
	}
	place := len(p.queue)
	for priority == policy.Critical && place > 0 && p.queue[place-1].priority != policy.Critical {
		place--
	}
	if len(p.queue) >= p.config.Queue {
		if place == len(p.queue) {
			return false, nil
		}
		p.turnAway(len(p.queue) - 1)
	}
	w := &waiter{claim: *c, priority: priority, left: make(chan struct{})}
	p.queue = slices.Insert(p.queue, place, w)
	p.countKey(c.Key, 1)
	return false, w
}

func (p *Pool) withinShare(key uint64) bool { return p.perKey == nil || p.perKey[key] < p.config.Each }

func (p *Pool) countKey(key uint64, change int) {
	if p.perKey == nil {
		return
	}
	p.perKey[key] += change
	if p.perKey[key] == 0 {
		delete(p.perKey, key)
	}
}

func (p *Pool) occupy(c *Claim, now time.Time) {
	p.inFlight++
	p.peak, c.Start, c.InFlight = max(p.peak, p.inFlight), now, p.inFlight
	if p.adaptive != nil {
		p.adaptive.begin(c)
	}
}

// turnAway takes the waiter at i out of the queue. It is -1 for one that has been turned away already.
func (p *Pool) turnAway(i int) {
	if i >= 0 {
		p.countKey(p.queue[i].claim.Key, -1)
		close(p.queue[i].left)
		p.queue = slices.Delete(p.queue, i, i+1)
	}
}

// serve hands free slots to the queue.
func (p *Pool) serve() {
	for len(p.queue) > 0 && p.inFlight < p.limit {
		w := p.queue[0]
		p.queue[0], p.queue = nil, p.queue[1:]
		p.occupy(&w.claim, p.latest)
		w.served = true
		close(w.left)
	}
}

// Release frees a slot, and says how its attempt ended. It is called once.
func (p *Pool) Release(c Claim, r health.Report) {
	if p.changeLoan(1) {
		return
	}
	p.lock()
	p.inFlight--
	p.countKey(c.Key, -1)
	if p.adaptive != nil {
		if end := c.Start.Add(r.Took); end.After(p.latest) {
			p.latest = end
		}
		p.adaptive.end(c, r, p.inFlight+1, len(p.queue) > 0, p.latest)
		p.updateLimit()
	} else {
		p.serve()
	}
	p.unlock()
}

// Usage returns the pool's state.
func (p *Pool) Usage(now time.Time) health.Usage {
	p.lock()
	defer p.unlock()
	p.expire(now, shownTime)
	return health.Usage{Limit: p.limit, InFlight: p.inFlight, PeakInFlight: p.peak, Queued: len(p.queue), Keys: len(p.perKey)}
}

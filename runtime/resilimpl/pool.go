package resilimpl

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// pool is a bulkhead with a bounded queue. failsafe-go's has an unbounded
// queue, and can be neither resized nor watched.
type pool struct {
	unit[Pool]

	mu       sync.Mutex
	numbers  Pool
	limit    int // the size, or what an adaptive pool has made of it
	spare    int // the slots that a call of any priority may take
	inFlight int
	peak     int
	perKey   map[Key]int // calls in flight or queued; nil without per=
	critical list.List   // of *waiter
	normal   list.List
	adaptive *adaptiveLimit // nil unless the pool is adaptive

	refused atomic.Uint64
	waits   histogram
}

// slot is a call's place in a pool. The zero value holds nothing.
type slot struct {
	pool   *pool
	key    Key
	sample adaptiveSample
}

type waiter struct {
	slot    slot // filled in if it is served
	key     Key
	queue   *list.List // nil once it has left the queue
	element *list.Element
	left    chan struct{}
}

func newPool(u unit[Pool]) *pool {
	p := &pool{unit: u}
	if u.declared.Each > 0 {
		p.perKey = make(map[Key]int)
	}
	p.configure(u.declared)
	return p
}

// configure takes new numbers. A pool that has shrunk drains as its calls return.
func (p *pool) configure(settings Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if settings.Adaptive && settings.Size != p.numbers.Size {
		p.adaptive = newAdaptiveLimit(settings.Size, p.limit)
	}
	p.settings, p.numbers = settings, settings
	p.resize()
	p.serve()
}

func (p *pool) resize() {
	p.limit = p.numbers.Size
	if p.adaptive != nil {
		p.limit = p.adaptive.limit()
	}
	p.spare = p.limit - int(float64(p.limit)*float64(p.numbers.Reserve)/100)
}

// takeSpare takes a slot if the pool is so idle that priority does not matter.
func (p *pool) takeSpare(key Key, s *slot) bool {
	p.mu.Lock()
	ok := p.inFlight < p.spare && p.withinShare(key)
	if ok {
		p.countKey(key, 1)
		p.occupy(key, s)
	}
	p.mu.Unlock()
	return ok
}

// take takes a slot, queueing for at most patience.
func (p *pool) take(ctx context.Context, key Key, priority resil.Priority, patience time.Duration, s *slot) (granted, waited bool) {
	granted, w := p.takeOrQueue(key, priority, patience > 0, s)
	if w == nil {
		return granted, false
	}
	start := time.Now()
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-w.left:
	case <-timer.C:
	case <-ctx.Done():
	}
	p.waits.add(time.Since(start))

	p.mu.Lock()
	defer p.mu.Unlock()
	if w.queue != nil {
		p.turnAway(w)
	}
	*s = w.slot
	return s.pool != nil, true
}

func (p *pool) takeOrQueue(key Key, priority resil.Priority, mayQueue bool, s *slot) (granted bool, _ *waiter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.withinShare(key) {
		return false, nil
	}
	// Nobody is overtaken here: the queue is empty whenever a slot is free.
	if p.inFlight < p.spare || priority >= resil.Normal && p.inFlight < p.limit {
		p.countKey(key, 1)
		p.occupy(key, s)
		return true, nil
	}
	if priority < resil.Normal || !mayQueue {
		return false, nil
	}
	if p.queued() >= p.numbers.Queue {
		if priority == resil.Normal || p.normal.Len() == 0 {
			return false, nil
		}
		p.turnAway(p.normal.Back().Value.(*waiter))
	}
	w := &waiter{key: key, queue: &p.normal, left: make(chan struct{})}
	if priority > resil.Normal {
		w.queue = &p.critical
	}
	w.element = w.queue.PushBack(w)
	p.countKey(key, 1)
	return false, w
}

func (p *pool) queued() int { return p.critical.Len() + p.normal.Len() }

func (p *pool) withinShare(key Key) bool { return p.perKey == nil || p.perKey[key] < p.numbers.Each }

func (p *pool) countKey(key Key, change int) {
	if p.perKey == nil {
		return
	}
	if p.perKey[key] += change; p.perKey[key] == 0 {
		delete(p.perKey, key)
	}
}

func (p *pool) occupy(key Key, s *slot) {
	p.inFlight++
	p.peak = max(p.peak, p.inFlight)
	s.pool, s.key = p, key
	if p.adaptive != nil {
		s.sample = p.adaptive.begin()
	}
}

func (w *waiter) leave() {
	w.queue.Remove(w.element)
	w.queue = nil
	close(w.left)
}

func (p *pool) turnAway(w *waiter) {
	p.countKey(w.key, -1)
	w.leave()
}

// serve hands free slots to the queue.
func (p *pool) serve() {
	for p.queued() > 0 && p.inFlight < p.limit {
		next := p.critical.Front()
		if next == nil {
			next = p.normal.Front()
		}
		w := next.Value.(*waiter)
		p.occupy(w.key, &w.slot)
		w.leave()
	}
}

// release frees the slot. It is called once.
func (s *slot) release(health verdict) {
	p := s.pool
	if p == nil {
		return
	}
	p.mu.Lock()
	p.inFlight--
	p.countKey(s.key, -1)
	if p.adaptive != nil {
		s.sample.end(health)
		p.resize()
	}
	p.serve()
	p.mu.Unlock()
}

func (p *pool) snapshot() resil.PoolSnapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	return resil.PoolSnapshot{
		Name: p.name, Size: p.numbers.Size, Limit: p.limit, Queue: p.numbers.Queue, Adaptive: p.numbers.Adaptive,
		InFlight: p.inFlight, PeakInFlight: p.peak, Queued: p.queued(), Keys: len(p.perKey),
		Refused: p.refused.Load(), QueueWait: p.waits.snapshot(),
	}
}

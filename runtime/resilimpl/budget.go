package resilimpl

import (
	"sync"
	"sync/atomic"
	"time"
)

// tick is a tenth of a second since the registry was made.
type tick int64

const (
	tickLength     = 100 * time.Millisecond
	ticksPerSecond = tick(time.Second / tickLength)
	budgetWindow   = 10 * ticksPerSecond
	budgetFloor    = 10 // retries in a window that need no calls to earn them
)

func (r *registry) tick(now time.Time) tick { return tick(max(0, now.Sub(r.Epoch())) / tickLength) }

// budget rations one client's retries and hedges to a share of its recent calls.
type budget struct {
	newest atomic.Int64  // the tick that fresh belongs to
	fresh  atomic.Uint64 // calls not yet moved into the window

	mu      sync.Mutex
	share   Percent
	window  [budgetWindow]struct{ calls, retries uint64 }
	calls   uint64
	retries uint64
}

// countCall takes the lock only for the first call of a tick.
func (b *budget) countCall(now tick) {
	if int64(now) > b.newest.Load() {
		b.mu.Lock()
		b.advance(now)
		b.mu.Unlock()
	}
	b.fresh.Add(1)
}

// advance brings the window and its sums up to now.
func (b *budget) advance(now tick) {
	newest, fresh := tick(b.newest.Load()), b.fresh.Swap(0)
	b.window[newest%budgetWindow].calls += fresh
	b.calls += fresh
	for t := max(newest, now-budgetWindow) + 1; t <= now; t++ {
		expired := &b.window[t%budgetWindow]
		b.calls -= expired.calls
		b.retries -= expired.retries
		expired.calls, expired.retries = 0, 0
	}
	b.newest.Store(int64(max(newest, now)))
}

func (b *budget) spend(now tick) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.advance(now)
	if b.share != NoBudget && float64(b.retries) >= float64(b.share)*float64(b.calls)/100+budgetFloor {
		return false
	}
	b.window[now%budgetWindow].retries++
	b.retries++
	return true
}

// refund takes back a retry that was never sent.
func (b *budget) refund(spent tick) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slot := &b.window[spent%budgetWindow]; tick(b.newest.Load())-spent < budgetWindow && slot.retries > 0 {
		slot.retries--
		b.retries--
	}
}

func (b *budget) setShare(share Percent) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.share = share
}

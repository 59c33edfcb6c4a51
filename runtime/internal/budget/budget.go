// Package budget rations retries to a share of recent calls.
package budget

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	tickLength  = 100 * time.Millisecond
	windowTicks = int64(10 * time.Second / tickLength)

	// floor is the fewest retries in a window that need no calls to earn them.
	floor = 10
)

// Budget counts the calls and retries of the last ten seconds. Its times are
// durations since one fixed moment. It is safe for concurrent use.
type Budget struct {
	newest atomic.Int64  // the tick that fresh belongs to
	fresh  atomic.Uint64 // calls not yet moved into the window

	mu      sync.Mutex
	percent float64
	window  [windowTicks]counts
	sum     counts
}

type counts struct{ calls, retries uint64 }

func tick(now time.Duration) int64 { return int64(max(0, now) / tickLength) }

// SetPercent sets the retries that a hundred calls earn. Below zero, retries are not rationed.
func (b *Budget) SetPercent(percent float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.percent = percent
}

// CountCall takes the lock only for the first call of a tick.
func (b *Budget) CountCall(now time.Duration) {
	if t := tick(now); t > b.newest.Load() {
		b.mu.Lock()
		b.advance(t)
		b.mu.Unlock()
	}
	b.fresh.Add(1)
}

// advance brings the window and its sums up to now.
func (b *Budget) advance(now int64) {
	newest, fresh := b.newest.Load(), b.fresh.Swap(0)
	b.window[newest%windowTicks].calls += fresh
	b.sum.calls += fresh
	for t := max(newest, now-windowTicks) + 1; t <= now; t++ {
		expired := &b.window[t%windowTicks]
		b.sum.calls -= expired.calls
		b.sum.retries -= expired.retries
		*expired = counts{}
	}
	b.newest.Store(max(newest, now))
}

// Spend takes one retry for a call that may make the given number of attempts.
// The budget always has room for all those of one call.
func (b *Budget) Spend(now time.Duration, attempts int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.advance(tick(now))
	earned := b.percent * float64(b.sum.calls) / 100
	if b.percent >= 0 && float64(b.sum.retries) >= earned+float64(max(floor, attempts-1)) {
		return false
	}
	b.window[tick(now)%windowTicks].retries++
	b.sum.retries++
	return true
}

// Refund takes back a retry that was never sent. It is given the time that Spend was.
func (b *Budget) Refund(spent time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slot := &b.window[tick(spent)%windowTicks]; b.newest.Load()-tick(spent) < windowTicks && slot.retries > 0 {
		slot.retries--
		b.sum.retries--
	}
}

package limit

import (
	"container/list"
	"context"
	"math"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// bucket is a token bucket with a queue. x/time/rate promises each waiter a
// time in advance, so a waiter that leaves takes its token with it. Here the
// others move up.
type bucket struct {
	limit   *Limit
	tokens  float64
	filled  time.Time   // when tokens was right
	waiters list.List   // of *waiter
	timer   *time.Timer // runs while there are waiters
	quota   quota       // of an adaptive limit
}

// rate returns the tokens that it gains in a second, or zero if it limits nothing.
func (b *bucket) rate() float64 {
	if b.limit.config.Adaptive {
		return b.quota.rate()
	}
	return b.limit.config.PerSecond()
}

func (b *bucket) capacity() float64 {
	if size := b.limit.config.Capacity(); size > 0 {
		return float64(size)
	}
	return max(1, burstShare*b.rate())
}

type waiter struct {
	place  *list.Element // nil once it has its token
	served chan struct{}
}

func (b *bucket) refill(now time.Time) {
	// Callers read the clock before they take the lock, so now may be in the past.
	if elapsed := now.Sub(b.filled); elapsed > 0 {
		b.tokens += elapsed.Seconds() * b.rate()
		b.filled = now
	}
	// A timer that fires late costs the waiters no tokens.
	b.tokens = min(b.tokens, b.capacity()+float64(b.waiters.Len()))
}

// timeToHold returns how long after it was last filled the bucket holds n tokens.
func (b *bucket) timeToHold(n float64) time.Duration {
	if b.tokens >= n || b.rate() == 0 {
		return 0
	}
	seconds := min((n-b.tokens)/b.rate(), policy.Century.Seconds())
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

func (b *bucket) takeOrQueue(now time.Time, maxWait time.Duration) (granted bool, _ *waiter) {
	b.refill(now)
	switch wait := b.timeToHold(float64(b.waiters.Len() + 1)); {
	case wait == 0:
		b.take(now)
		return true, nil
	case wait > maxWait:
		return false, nil
	}
	w := &waiter{served: make(chan struct{})}
	w.place = b.waiters.PushBack(w)
	b.serve(now)
	return false, w
}

func (b *bucket) take(now time.Time) {
	if b.rate() > 0 {
		b.tokens--
	}
	if b.limit.config.Adaptive {
		b.quota.accepted.add(now) // until it is known not to be
	}
}

// serve hands the tokens that are ready to the waiters, and sets the timer for the next.
func (b *bucket) serve(now time.Time) {
	b.refill(now)
	for b.waiters.Len() > 0 && b.timeToHold(1) == 0 {
		w := b.waiters.Remove(b.waiters.Front()).(*waiter)
		b.take(now)
		w.place = nil
		close(w.served)
	}
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
	if b.waiters.Len() > 0 {
		b.timer = time.AfterFunc(b.timeToHold(1), func() {
			b.limit.mu.Lock()
			defer b.limit.mu.Unlock()
			b.serve(time.Now())
		})
	}
}

// await is called without the lock. The wait outlasts maxWait only if the rate is lowered meanwhile.
func (b *bucket) await(ctx context.Context, w *waiter, maxWait time.Duration) (granted bool) {
	select {
	case <-w.served:
		return true
	case <-time.After(maxWait):
	case <-ctx.Done():
	}
	b.limit.mu.Lock()
	defer b.limit.mu.Unlock()
	now := time.Now()
	b.serve(now)
	if w.place == nil {
		return true
	}
	b.waiters.Remove(w.place)
	b.serve(now)
	return false
}

// Release gives back a token whose attempt was never sent, or tells an adaptive limit how one has ended.
func (b *bucket) Release(r health.Report) {
	b.limit.mu.Lock()
	defer b.limit.mu.Unlock()
	switch {
	case r == health.Report{}:
		b.tokens++
		b.serve(time.Now())
	case r.Throttled || b.rate() > 0:
		b.adapt(r, time.Now())
	}
}

// adapt moves the rate. A pause that the dependency has asked for is kept as a debt of tokens, so that it holds for all callers.
func (b *bucket) adapt(r health.Report, now time.Time) {
	b.refill(now)
	pause := b.timeToHold(1)
	b.quota.hear(r, now)
	if r.Throttled {
		pause = max(pause, r.RetryAfter, time.Duration(float64(time.Second)/b.rate()))
	}
	if pause > 0 {
		b.tokens = 1 - pause.Seconds()*b.rate()
	}
	b.serve(now)
}

// EvictableAt returns when the bucket is half full. Forgetting it from then on
// gives its key less than it has already. A quota that has been found is kept for longer.
func (b *bucket) EvictableAt() time.Time {
	halfFull := b.filled.Add(b.timeToHold(float64(b.waiters.Len()) + b.capacity()/2))
	if b.quota.estimate > 0 {
		return halfFull.Add(rememberFor)
	}
	return halfFull
}

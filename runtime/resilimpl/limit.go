package resilimpl

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/resilgen/resilgen/runtime/resil"
)

// A SharedBucket keeps a limit's tokens outside the process. See [WithSharedLimit].
type SharedBucket interface {
	// Reserve takes a token that is ready within patience, and says how long
	// to wait for it. It must return promptly. Degraded reports that the store
	// could not be reached, so that the answer comes from this process alone.
	Reserve(ctx context.Context, limit Limit, patience time.Duration) (delay time.Duration, granted, degraded bool)
}

// limit is one declared rate limit: a single bucket, or one for each key.
type limit struct {
	unit[Limit]
	registry *registry
	numbers  atomic.Pointer[Limit]
	store    SharedBucket // nil unless the fleet shares the limit

	mu     sync.Mutex // guards the buckets, and the order of changes to degraded
	shared *bucket
	keyed  *keyTable[*bucket] // nil without per=

	degraded atomic.Bool
	refused  atomic.Uint64
}

func newLimit(r *registry, u unit[Limit]) *limit {
	l := &limit{unit: u, registry: r, store: r.sharedLimits[u.name]}
	l.configure(u.declared)
	l.shared = l.newBucket()
	if u.declared.Keys > 0 {
		l.keyed = newKeyTable(l.newBucket)
	}
	return l
}

func (l *limit) configure(settings Limit) {
	l.settings = settings
	if current := l.numbers.Load(); current == nil || *current != settings {
		l.numbers.Store(&settings)
	}
}

// take gets a token, waiting for at most patience. If it has waited, time has
// passed and ctx may have ended.
func (l *limit) take(ctx context.Context, key Key, now time.Time, patience time.Duration) (granted, waited bool) {
	if l.store != nil {
		return l.takeShared(ctx, patience), true
	}
	l.mu.Lock()
	b := l.bucketOf(key, now)
	pending, granted := b.reserve(l.numbers.Load(), now, patience)
	l.mu.Unlock()
	if !granted {
		l.refused.Add(1)
	}
	if pending == nil {
		return granted, false
	}
	if sleep(ctx, pending.DelayFrom(now)) != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		pending.CancelAt(b.advance(time.Now()))
		return false, true
	}
	return true, true
}

func (l *limit) bucketOf(key Key, now time.Time) *bucket {
	if l.keyed != nil {
		if b, ok := l.keyed.get(key, now, l.numbers.Load().Keys); ok {
			return b
		}
	}
	return l.shared
}

func (l *limit) takeShared(ctx context.Context, patience time.Duration) bool {
	delay, granted, degraded := l.store.Reserve(ctx, *l.numbers.Load(), patience)
	if l.degraded.Load() != degraded {
		l.mu.Lock()
		if l.degraded.Swap(degraded) != degraded {
			change := resil.Event{Kind: resil.LimitChanged, Name: l.name, From: "local", To: "shared"}
			if degraded {
				change.From, change.To = change.To, change.From
			}
			l.registry.announce(change)
		}
		l.mu.Unlock()
		l.registry.flush()
	}
	if !granted && ctx.Err() == nil {
		l.refused.Add(1)
	}
	return granted && (delay <= 0 || sleep(ctx, delay) == nil)
}

func (l *limit) snapshot() resil.LimitSnapshot {
	numbers := l.numbers.Load()
	s := resil.LimitSnapshot{
		Name: l.name, PerSecond: numbers.PerSecond(), Burst: numbers.Capacity(),
		Refused: l.refused.Load(), Shared: l.store != nil, Degraded: l.degraded.Load(),
	}
	if l.keyed != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		s.Keys = len(l.keyed.entries)
	}
	return s
}

type bucket struct {
	tokens  *rate.Limiter
	numbers *Limit
	latest  time.Time
}

func (l *limit) newBucket() *bucket {
	numbers := l.numbers.Load()
	return &bucket{tokens: rate.NewLimiter(rate.Limit(numbers.PerSecond()), numbers.Capacity()), numbers: numbers}
}

// advance keeps time from running backwards between callers, which would make
// x/time/rate count the same interval twice.
func (b *bucket) advance(now time.Time) time.Time {
	if now.After(b.latest) {
		b.latest = now
	}
	return b.latest
}

// reserve takes a token. If that is not ready yet, it returns the reservation to wait for.
func (b *bucket) reserve(numbers *Limit, now time.Time, patience time.Duration) (pending *rate.Reservation, granted bool) {
	now = b.advance(now)
	if numbers != b.numbers {
		b.numbers = numbers
		b.tokens.SetLimitAt(now, rate.Limit(numbers.PerSecond()))
		b.tokens.SetBurstAt(now, numbers.Capacity())
	}
	if b.tokens.AllowN(now, 1) {
		return nil, true
	}
	// Asked first, because a cancelled reservation is not always refunded in full.
	if patience == 0 || b.timeToHold(1, now) > patience {
		return nil, false
	}
	return b.tokens.ReserveN(now, 1), true
}

// timeToHold returns how long after now the bucket holds n tokens.
func (b *bucket) timeToHold(n int, now time.Time) time.Duration {
	seconds := (float64(n) - b.tokens.TokensAt(now)) / b.numbers.PerSecond()
	return time.Duration(math.Round(min(seconds, 100*MaxDuration.Seconds()) * float64(time.Second)))
}

func (b *bucket) restsAt(time.Time) time.Time {
	return b.latest.Add(b.timeToHold(b.numbers.Capacity(), b.latest))
}

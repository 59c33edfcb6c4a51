// Package limit is a rate limit: one token bucket, or one for each key. Its rate
// is declared, or found from the attempts that the dependency answers with "too many".
package limit

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/keys"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// Limit hands out tokens, first come, first served. It is safe for concurrent use.
type Limit struct {
	keysShare func()

	mu     sync.Mutex // guards the buckets too
	config policy.Limit
	keyed  *keys.Table[*bucket]
}

// New returns a limit whose buckets start full. While keys have to share a
// bucket, it calls keysShare about once a minute, with no lock held.
func New(config policy.Limit, keysShare func()) *Limit {
	l := &Limit{config: config, keysShare: keysShare}
	l.keyed = keys.NewTable(l.newBucket)
	return l
}

func (l *Limit) newBucket() *bucket { return &bucket{limit: l, tokens: float64(l.config.Capacity())} }

// Configure changes the rate of every bucket from now on, for those who wait too. Whether there are keys cannot change.
func (l *Limit) Configure(config policy.Limit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for _, b := range l.keyed.All() {
		b.refill(now)
	}
	l.config = config
	for _, b := range l.keyed.All() {
		b.serve(now)
	}
}

// EmptyAt makes a limit without keys one that had no token at that time, unless it has been used since.
func (l *Limit) EmptyAt(at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if b := l.keyed.Shared(); !at.Before(b.filled) {
		b.tokens, b.filled = 0, at
	}
}

// Take takes one of key's tokens, or returns nil. It waits only if one will come within
// maxWait. If it has waited, time has passed and ctx may have ended.
func (l *Limit) Take(ctx context.Context, key uint64, now time.Time, maxWait time.Duration) (_ health.Ticket, waited bool) {
	l.mu.Lock()
	b, warn := l.keyed.Get(key, l.config.Keys, now)
	granted, w := b.takeOrQueue(now, maxWait)
	l.mu.Unlock()
	if warn {
		l.keysShare()
	}
	if w != nil {
		granted = b.await(ctx, w, maxWait)
	}
	if !granted {
		return nil, w != nil
	}
	return b, w != nil
}

// Usage returns how many keys have a bucket, how many attempts have had to share one, and the lowest quota in use.
func (l *Limit) Usage(now time.Time) health.Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := health.Usage{Keys: l.keyed.Len(), KeyOverflows: l.keyed.Overflows()}
	if !l.config.Adaptive {
		return u
	}
	for _, b := range l.keyed.All() {
		if rate := b.rate(); rate > 0 && now.Sub(b.filled) < rememberFor {
			u.Quota = min(rate, cmp.Or(u.Quota, rate))
		}
	}
	return u
}

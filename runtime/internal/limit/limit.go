// Package limit is a rate limit: one token bucket, or one for each key.
package limit

import (
	"context"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/keys"
)

// Config describes a limit.
type Config struct {
	PerSecond float64
	Burst     int
	Keys      int // above zero for a bucket for each key; whether it is cannot change
}

// Limit hands out tokens, first come, first served. It is safe for concurrent use.
type Limit struct {
	keysShare func()

	mu     sync.Mutex // guards the buckets too
	config Config
	keyed  *keys.Table[*bucket]
}

// New returns a limit whose buckets start full. While keys have to share a
// bucket, it calls keysShare about once a minute, with no lock held.
func New(config Config, keysShare func()) *Limit {
	l := &Limit{config: config, keysShare: keysShare}
	l.keyed = keys.NewTable(l.newBucket)
	return l
}

func (l *Limit) newBucket() *bucket { return &bucket{limit: l, tokens: float64(l.config.Burst)} }

// Configure changes the rate of every bucket from now on, for those who wait too.
func (l *Limit) Configure(config Config, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if config == l.config {
		return
	}
	for b := range l.keyed.All() {
		b.refill(now)
	}
	l.config = config
	for b := range l.keyed.All() {
		b.serve(now)
	}
}

// A Token is the right to send one attempt. The zero value is none.
type Token struct{ bucket *bucket }

// Granted reports whether t is a token.
func (t Token) Granted() bool { return t.bucket != nil }

// Refund gives back a token whose attempt was never sent.
func (t Token) Refund(now time.Time) {
	if b := t.bucket; b != nil {
		b.limit.mu.Lock()
		defer b.limit.mu.Unlock()
		b.tokens++
		b.serve(now)
	}
}

// Take takes one of key's tokens. It waits only if one will come within
// maxWait. If it has waited, time has passed and ctx may have ended.
func (l *Limit) Take(ctx context.Context, key uint64, now time.Time, maxWait time.Duration) (_ Token, waited bool) {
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
		return Token{}, w != nil
	}
	return Token{b}, w != nil
}

// Keys returns how many keys have a bucket, and how many attempts have had to share one.
func (l *Limit) Keys() (tracked int, overflows uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.keyed.Len(), l.keyed.Overflows()
}

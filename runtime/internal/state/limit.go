package state

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/event"
	"github.com/resilgen/resilgen/runtime/internal/limit"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// A SharedBucket keeps a limit's tokens outside the process.
type SharedBucket interface {
	// Reserve takes a token that is ready within maxWait, and says how long
	// to wait for it. It must return promptly. Degraded reports that the store
	// could not be reached, so that the answer comes from this process alone.
	Reserve(ctx context.Context, limit policy.Limit, maxWait time.Duration) (delay time.Duration, granted, degraded bool)

	// Refund gives back a token whose attempt was never sent. It must not wait for the store.
	Refund(limit policy.Limit)
}

// Limit is one declared rate limit, with its counts.
type Limit struct {
	Unit[policy.Limit]
	registry *Registry
	Buckets  *limit.Limit
	Refused  atomic.Uint64

	// These serve a limit that the fleet shares, which leaves its own buckets unused.
	Store    SharedBucket
	current  atomic.Pointer[policy.Limit]
	Degraded atomic.Bool
	changing sync.Mutex // orders the changes to Degraded
}

func newLimit(r *Registry, u Unit[policy.Limit]) *Limit {
	l := &Limit{Unit: u, registry: r, Store: r.SharedLimits[u.Name]}
	l.Buckets = limit.New(limitConfig(u.declared), func() { r.warnKeysShare("limit", u.Name) })
	l.Configure(u.declared)
	return l
}

func limitConfig(l policy.Limit) limit.Config {
	return limit.Config{PerSecond: l.PerSecond(), Burst: l.Capacity(), Keys: l.Keys}
}

// Configure changes the settings, and keeps the tokens. The caller holds the registry's lock.
func (l *Limit) Configure(settings policy.Limit) {
	l.Settings = settings
	l.current.Store(&settings)
	l.Buckets.Configure(limitConfig(settings), time.Now())
}

// Token is the right to send one attempt. The zero value is none.
type Token struct {
	own    limit.Token
	shared *Limit
}

// Granted reports whether t is a token.
func (t Token) Granted() bool { return t.own.Granted() || t.shared != nil }

// Refund gives back a token whose attempt was never sent.
func (t Token) Refund(now time.Time) {
	if t.own.Refund(now); t.shared != nil {
		t.shared.Store.Refund(*t.shared.current.Load())
	}
}

// Take gets a token, waiting for at most maxWait. If it has waited, time has
// passed and ctx may have ended.
func (l *Limit) Take(ctx context.Context, key uint64, now time.Time, maxWait time.Duration) (t Token, waited bool) {
	if l.Store != nil {
		t, waited = l.takeShared(ctx, maxWait), true
	} else {
		t.own, waited = l.Buckets.Take(ctx, key, now, maxWait)
	}
	if !t.Granted() && ctx.Err() == nil {
		l.Refused.Add(1)
	}
	return t, waited
}

func (l *Limit) takeShared(ctx context.Context, maxWait time.Duration) Token {
	delay, granted, degraded := l.Store.Reserve(ctx, *l.current.Load(), maxWait)
	if l.Degraded.Load() != degraded {
		l.setDegraded(degraded)
	}
	if !granted {
		return Token{}
	}
	if delay > 0 && Sleep(ctx, delay) != nil {
		l.Store.Refund(*l.current.Load())
		return Token{}
	}
	return Token{shared: l}
}

func (l *Limit) setDegraded(degraded bool) {
	defer l.registry.flush()
	l.changing.Lock()
	defer l.changing.Unlock()
	if l.Degraded.Swap(degraded) == degraded {
		return
	}
	change := event.Event{Kind: event.LimitChanged, Name: l.Name, From: "local", To: "shared"}
	if degraded {
		change.From, change.To = change.To, change.From
	}
	l.registry.announce(change)
}

// Sleep waits for d or until ctx ends, and returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

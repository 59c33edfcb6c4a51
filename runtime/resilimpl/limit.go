package resilimpl

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/limit"
	"github.com/resilgen/resilgen/runtime/resil"
)

// A SharedBucket keeps a limit's tokens outside the process. See [WithSharedLimit].
type SharedBucket interface {
	// Reserve takes a token that is ready within maxWait, and says how long
	// to wait for it. It must return promptly. Degraded reports that the store
	// could not be reached, so that the answer comes from this process alone.
	Reserve(ctx context.Context, limit Limit, maxWait time.Duration) (delay time.Duration, granted, degraded bool)

	// Refund gives back a token whose attempt was never sent. It must not wait for the store.
	Refund(limit Limit)
}

// limitUnit is one declared rate limit, with its counts.
type limitUnit struct {
	unit[Limit]
	registry *registry
	buckets  *limit.Limit
	refused  atomic.Uint64

	// These serve a limit that the fleet shares, which leaves its own buckets unused.
	store    SharedBucket
	current  atomic.Pointer[Limit]
	degraded atomic.Bool
	changing sync.Mutex // orders the changes to degraded
}

func newLimit(r *registry, u unit[Limit]) *limitUnit {
	l := &limitUnit{unit: u, registry: r, store: r.sharedLimits[u.name]}
	l.buckets = limit.New(u.declared.config(), func() { r.warnKeysShare("limit", u.name) })
	l.configure(u.declared)
	return l
}

func (l Limit) config() limit.Config {
	return limit.Config{PerSecond: l.PerSecond(), Burst: l.Capacity(), Keys: l.Keys}
}

func (l *limitUnit) configure(settings Limit) {
	l.settings = settings
	l.current.Store(&settings)
	l.buckets.Configure(settings.config(), time.Now())
}

// token is the right to send one attempt. The zero value is none.
type token struct {
	own    limit.Token
	shared *limitUnit
}

// Granted reports whether t is a token.
func (t token) Granted() bool { return t.own.Granted() || t.shared != nil }

// Refund gives back a token whose attempt was never sent.
func (t token) Refund(now time.Time) {
	if t.own.Refund(now); t.shared != nil {
		t.shared.store.Refund(*t.shared.current.Load())
	}
}

// take gets a token, waiting for at most maxWait. If it has waited, time has
// passed and ctx may have ended.
func (l *limitUnit) take(ctx context.Context, key Key, now time.Time, maxWait time.Duration) (t token, waited bool) {
	if l.store != nil {
		t, waited = l.takeShared(ctx, maxWait), true
	} else {
		t.own, waited = l.buckets.Take(ctx, uint64(key), now, maxWait)
	}
	if !t.Granted() && ctx.Err() == nil {
		l.refused.Add(1)
	}
	return t, waited
}

func (l *limitUnit) takeShared(ctx context.Context, maxWait time.Duration) token {
	delay, granted, degraded := l.store.Reserve(ctx, *l.current.Load(), maxWait)
	if l.degraded.Load() != degraded {
		l.setDegraded(degraded)
	}
	if !granted {
		return token{}
	}
	if delay > 0 && sleep(ctx, delay) != nil {
		l.store.Refund(*l.current.Load())
		return token{}
	}
	return token{shared: l}
}

func (l *limitUnit) setDegraded(degraded bool) {
	defer l.registry.flush()
	l.changing.Lock()
	defer l.changing.Unlock()
	if l.degraded.Swap(degraded) == degraded {
		return
	}
	change := resil.Event{Kind: resil.LimitChanged, Name: l.name, From: "local", To: "shared"}
	if degraded {
		change.From, change.To = change.To, change.From
	}
	l.registry.announce(change)
}

func (l *limitUnit) snapshot() resil.LimitSnapshot {
	s := resil.LimitSnapshot{
		Name: l.name, PerSecond: l.settings.PerSecond(), Burst: l.settings.Capacity(),
		Refused: l.refused.Load(), Shared: l.store != nil, Degraded: l.degraded.Load(),
	}
	s.Keys, s.KeyOverflows = l.buckets.Keys()
	return s
}

package resilredis

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

const (
	// probeInterval is the pause between attempts to return to Redis.
	probeInterval = time.Second
	// connectTimeout is what a probe allows for a new connection, which takes several round trips.
	connectTimeout = 3 * time.Second
)

// sharedBucket keeps the tokens of one limit.
type sharedBucket struct {
	fleet    *Fleet
	name     string
	registry *resil.Registry

	mu        sync.Mutex
	local     *rate.Limiter // nil while Redis answers
	probing   bool
	nextProbe time.Time
}

// Reserve asks Redis, or this process's own bucket while Redis is slow or down.
func (b *sharedBucket) Reserve(ctx context.Context, limit resilimpl.Limit, maxWait time.Duration) (delay time.Duration, granted, degraded bool) {
	if r, ok := b.reserveLocally(limit, maxWait); ok {
		return r.delay, r.granted, true
	}
	start := time.Now()
	answer := make(chan reservation, 1)
	// The round trip outlives a caller who leaves, whose haste says nothing about Redis.
	go b.ask(context.WithoutCancel(ctx), limit, maxWait, answer)
	select {
	case <-ctx.Done():
		go func() {
			if (<-answer).granted {
				b.Refund(limit)
			}
		}()
		return 0, false, b.degraded()
	case r, answered := <-answer:
		if answered {
			return r.delay, r.granted, b.degraded()
		}
	}
	r, degraded := b.reserveLocally(limit, max(0, maxWait-time.Since(start)))
	return r.delay, r.granted, degraded
}

// Refund gives a token back to whichever bucket is in use.
func (b *sharedBucket) Refund(limit resilimpl.Limit) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.local != nil {
		b.local.ReserveN(time.Now(), -1)
		return
	}
	// A refund that fails wastes a token, and the next draw finds out why.
	go func() {
		_, _ = b.fleet.run(context.Background(), b.name, draw{limit: limit, tokens: -1, initial: limit.Capacity(), maxWait: time.Hour})
	}()
}

// ask sends Redis's answer, or falls back and closes the channel.
func (b *sharedBucket) ask(ctx context.Context, limit resilimpl.Limit, maxWait time.Duration, answer chan<- reservation) {
	fail := func(err error) {
		b.fallBack(limit, err)
		close(answer)
	}
	// A timer of our own, because go-redis dials a TLS connection without the context.
	late := time.AfterFunc(b.fleet.config.Timeout, func() { fail(context.DeadlineExceeded) })
	r, err := b.fleet.run(ctx, b.name, draw{limit: limit, tokens: 1, maxWait: maxWait, initial: limit.Capacity()})
	switch {
	case !late.Stop():
	case err != nil:
		fail(err)
	default:
		answer <- r
	}
}

func (b *sharedBucket) degraded() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.local != nil
}

// fallBack opens the local bucket. That starts empty, since the fleet may have just spent its burst.
func (b *sharedBucket) fallBack(limit resilimpl.Limit, cause error) {
	b.mu.Lock()
	first := b.local == nil
	if first {
		now := time.Now()
		b.local, b.nextProbe = rate.NewLimiter(b.share(limit)), now.Add(probeInterval)
		b.local.AllowN(now, b.local.Burst())
	}
	b.mu.Unlock()
	if first {
		b.registry.Logger().Warn("resil: Redis did not answer for a shared limit", "name", b.name, "error", cause)
	}
}

func (b *sharedBucket) share(limit resilimpl.Limit) (perSecond rate.Limit, burst int) {
	share := float64(b.fleet.config.Share)
	return rate.Limit(limit.PerSecond() * share / 100), max(1, int(float64(limit.Capacity())*share/100))
}

// reserveLocally reports false if the limit is in Redis's hands.
func (b *sharedBucket) reserveLocally(limit resilimpl.Limit, maxWait time.Duration) (_ reservation, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.local == nil {
		return reservation{}, false
	}
	now := time.Now()
	if !b.probing && !now.Before(b.nextProbe) {
		b.probing = true
		go b.probe(limit)
	}
	// Live settings may have changed the limit.
	perSecond, burst := b.share(limit)
	b.local.SetLimitAt(now, perSecond)
	b.local.SetBurstAt(now, burst)
	if (1-b.local.TokensAt(now))/float64(perSecond) > maxWait.Seconds() {
		return reservation{}, true
	}
	return reservation{delay: b.local.ReserveN(now, 1).DelayFrom(now), granted: true}, true
}

// probe returns the limit to Redis if that answers in time. No call waits for it.
func (b *sharedBucket) probe(limit resilimpl.Limit) {
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout+b.fleet.config.Timeout)
	defer cancel()
	// This only warms a connection up. The draw shows whether Redis is well.
	_ = bucketScript.Load(ctx, b.fleet.client)
	// It takes nothing, and leaves the bucket empty on a Redis that has lost it: the fleet has been spending.
	start := time.Now()
	_, err := b.fleet.run(ctx, b.name, draw{limit: limit})
	well := err == nil && time.Since(start) < b.fleet.config.Timeout

	b.mu.Lock()
	defer b.mu.Unlock()
	b.probing, b.nextProbe = false, time.Now().Add(probeInterval)
	if well {
		b.local = nil
	}
}

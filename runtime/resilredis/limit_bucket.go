package resilredis

import (
	"context"
	"sync"
	"time"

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
	downSince time.Time // zero while Redis answers
	probing   bool
	nextProbe time.Time
}

// Share implements state.SharedBucket.
func (b *sharedBucket) Share() resilimpl.Percent { return b.fleet.config.Share }

// Reserve asks Redis, unless that is known to be slow or down.
func (b *sharedBucket) Reserve(ctx context.Context, limit resilimpl.Limit, maxWait time.Duration) (delay time.Duration, granted bool, downSince time.Time) {
	if downSince = b.check(limit); !downSince.IsZero() {
		return 0, false, downSince
	}
	answer := make(chan reservation, 1)
	// The round trip outlives a caller who leaves, whose haste says nothing about Redis.
	go b.ask(context.WithoutCancel(ctx), limit, maxWait, answer)
	var r reservation
	select {
	case r = <-answer:
	case <-ctx.Done():
		go func() {
			if (<-answer).granted {
				b.Refund(limit)
			}
		}()
	}
	return r.delay, r.granted, b.check(limit)
}

// Refund gives a token back to Redis.
func (b *sharedBucket) Refund(limit resilimpl.Limit) {
	// A refund that fails wastes a token, and the next draw finds out why.
	go func() {
		_, _ = b.fleet.run(context.Background(), b.name, draw{limit: limit, tokens: -1, initial: limit.Capacity(), maxWait: time.Hour})
	}()
}

// ask sends Redis's answer, or falls back and sends a refusal.
func (b *sharedBucket) ask(ctx context.Context, limit resilimpl.Limit, maxWait time.Duration, answer chan<- reservation) {
	fail := func(err error) {
		b.fallBack(err)
		answer <- reservation{}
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

// fallBack leaves the limit to this process.
func (b *sharedBucket) fallBack(cause error) {
	b.mu.Lock()
	first := b.downSince.IsZero()
	if first {
		b.downSince, b.nextProbe = time.Now(), time.Now().Add(probeInterval)
	}
	b.mu.Unlock()
	if first {
		b.registry.Logger().Warn("resil: Redis did not answer for a shared limit", "name", b.name, "error", cause)
	}
}

// check returns since when Redis has been down, if it is, and starts a probe if one is due.
func (b *sharedBucket) check(limit resilimpl.Limit) (downSince time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.downSince.IsZero() && !b.probing && !time.Now().Before(b.nextProbe) {
		b.probing = true
		go b.probe(limit)
	}
	return b.downSince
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
		b.downSince = time.Time{}
	}
}

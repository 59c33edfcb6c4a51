package resilredis

import (
	"context"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/state"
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
	registry *state.Registry

	mu        sync.Mutex
	downSince time.Time // zero while Redis answers
	probing   bool
	nextProbe time.Time
}

// Share implements state.SharedBucket.
func (b *sharedBucket) Share() resilimpl.Percent { return b.fleet.config.Share }

// DownSince implements state.SharedBucket.
func (b *sharedBucket) DownSince() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.downSince
}

// Reserve asks Redis, unless that is known to be slow or down.
func (b *sharedBucket) Reserve(ctx context.Context, limit resilimpl.Limit, maxWait time.Duration) (delay time.Duration, granted bool) {
	if b.isDown(limit) {
		return 0, false
	}
	answer := make(chan time.Duration, 1)
	// The round trip outlives a caller who leaves, whose haste says nothing about Redis.
	go b.ask(context.WithoutCancel(ctx), limit, maxWait, answer)
	select {
	case delay = <-answer:
		return delay, delay >= 0
	case <-ctx.Done():
		go func() {
			if <-answer >= 0 {
				b.Refund(limit)
			}
		}()
		return 0, false
	}
}

// Refund gives a token back to Redis.
func (b *sharedBucket) Refund(limit resilimpl.Limit) {
	// A refund that fails wastes a token, and the next draw finds out why.
	go func() {
		_, _ = b.fleet.run(context.Background(), b.name, draw{limit: limit, tokens: -1, initial: limit.Capacity(), maxWait: time.Hour})
	}()
}

// ask sends the wait for a token, which is negative for a refusal. It falls back if Redis does not answer.
func (b *sharedBucket) ask(ctx context.Context, limit resilimpl.Limit, maxWait time.Duration, answer chan<- time.Duration) {
	fail := func(err error) {
		b.fallBack(err)
		answer <- -1
	}
	// A timer of our own, because go-redis dials a TLS connection without the context.
	late := time.AfterFunc(b.fleet.config.Timeout, func() { fail(context.DeadlineExceeded) })
	wait, err := b.fleet.run(ctx, b.name, draw{limit: limit, tokens: 1, maxWait: maxWait, initial: limit.Capacity()})
	switch {
	case !late.Stop():
	case err != nil:
		fail(err)
	default:
		answer <- wait
	}
}

// fallBack leaves the limit to this process.
func (b *sharedBucket) fallBack(cause error) {
	defer b.registry.Flush()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.downSince.IsZero() {
		b.downSince, b.nextProbe = time.Now(), time.Now().Add(probeInterval)
		b.registry.Announce(resil.Event{Kind: resil.LimitChanged, Name: b.name, From: "shared", To: "local", Reason: "Redis did not answer: " + cause.Error()})
	}
}

// isDown also starts a probe, if one is due.
func (b *sharedBucket) isDown(limit resilimpl.Limit) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.downSince.IsZero() && !b.probing && !time.Now().Before(b.nextProbe) {
		b.probing = true
		go b.probe(limit)
	}
	return !b.downSince.IsZero()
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

	defer b.registry.Flush()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.probing, b.nextProbe = false, time.Now().Add(probeInterval)
	if well {
		b.downSince = time.Time{}
		b.registry.Announce(resil.Event{Kind: resil.LimitChanged, Name: b.name, From: "local", To: "shared"})
	}
}

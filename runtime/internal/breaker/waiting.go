package breaker

import (
	"context"
	"time"
)

// This file joins a circuit to its [hold]. It is the only one that reads the clock, since a held call sleeps.

// Stage returns how far the outage of a key has come.
func (b *Breaker) Stage(key uint64, now time.Time) Stage {
	c := b.circuitOf(key, now)
	c.mu.Lock()
	defer c.unlock()
	if c.auto == nil {
		return Idle
	}
	c.follow(c.auto, c.auto.instant(now))
	return c.auto.hold.stage
}

// await holds a call back if the outage is young. It needs the circuit's lock, and gives that up while it sleeps.
// It returns nil if the call was not held.
func (c *circuit) await(ctx context.Context, a *automatic, r *Request, t *ticket) *waiter {
	// The call must be left the time to be answered.
	longest := min(r.MaxHold, r.TimeLeft-max(r.TimeLeft/4, a.all.usual.Slow()))
	if !a.holds(t) || longest <= 0 || c.breaker.holding.Load() >= mostHeld {
		return nil
	}
	c.breaker.held.Add(1)
	c.breaker.holding.Add(1)
	defer func() {
		released := time.Now()
		c.breaker.lastHeld.Store(&released)
		c.breaker.holding.Add(-1)
	}()
	w := a.hold.add(r)
	c.dispatch(a, t.start)
	c.unlock()

	timer := time.NewTimer(longest)
	defer timer.Stop()
	select {
	case <-w.woken:
	case <-timer.C:
	case <-ctx.Done():
	}

	c.mu.Lock()
	if w.queue != nil {
		w.letGo(timeUp)
	}
	return w
}

// dispatch lets go the held calls whose turn has come, and sets the timer for the next.
func (c *circuit) dispatch(a *automatic, now instant) {
	h := &a.hold
	if h.timer != nil {
		h.timer.Stop()
		h.timer = nil
	}
	again := h.dispatch(c.breaker.config.Load().Wait, now)
	if again == 0 {
		return
	}
	h.timer = time.AfterFunc(time.Until(a.epoch.Add(again)), func() {
		c.mu.Lock()
		defer c.unlock()
		c.dispatch(a, a.instant(time.Now()))
	})
}

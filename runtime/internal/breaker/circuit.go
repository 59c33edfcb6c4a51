package breaker

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

const (
	// recentFailure is how long a failure keeps an automatic circuit from eviction, and how
	// long a circuit must stay closed for its next opening to be another outage.
	recentFailure = 10 * time.Second
	// abandonedAfter is how long a circuit that is not closed is kept for a key that nobody calls.
	abandonedAfter = 5 * time.Minute
)

// circuit is the breaker of one key. It does the locking and announcing for
// whichever kind is judging.
type circuit struct {
	breaker  *Breaker
	lastUsed time.Time // guarded by the breaker's lock

	// auto is nil while the circuit is fixed. It changes under the lock, and a healthy call reads it without.
	auto atomic.Pointer[automatic]

	mu          sync.Mutex
	phase       *phase // nil while the circuit is automatic
	state       State
	since       time.Time
	outage      time.Time // see [Status.OutageBegan]
	lastFailure time.Time
}

func (b *Breaker) newCircuit() *circuit {
	c := &circuit{breaker: b}
	c.configure(b.config.Load(), time.Time{})
	return c
}

func (c *circuit) configure(config *policy.Breaker, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case config.Automatic() && c.auto.Load() != nil:
	case config.Automatic():
		c.phase = nil
		c.auto.Store(newAutomatic(c.state == Open))
		c.follow(now)
	case c.phase != nil:
		c.phase.configure(*config)
	default:
		state := Closed
		if a := c.auto.Swap(nil); c.state == Open && a.status(now).OpenLanes == nil {
			state = Open
		}
		c.enterPhase(state, *config, now)
	}
}

// unlock frees the lock, and then has the changes made under it delivered.
func (c *circuit) unlock() {
	c.mu.Unlock()
	c.breaker.listener.Flush()
}

// enter changes the state. The reason is for a change from a better one.
func (c *circuit) enter(state State, reason string, now time.Time) {
	if state == c.state {
		return
	}
	if state == Open {
		c.breaker.openings.Add(1)
	}
	if c.state == Closed && now.Sub(c.since) >= recentFailure {
		c.outage = now
	}
	if state < c.state {
		reason = ""
	}
	c.breaker.listener.Changed(c.state, state, reason)
	c.state, c.since = state, now
}

// follow publishes what the automatic judge has made of its latest news.
func (c *circuit) follow(now time.Time) {
	a := c.auto.Load()
	c.enter(a.review(now), a.reason, now)
}

func (c *circuit) admit(lane int, p *Permit) (ok bool, pause time.Duration) {
	c.mu.Lock()
	defer c.unlock()
	if p.auto = c.auto.Load(); p.auto == nil {
		return c.currentPhase(p.start).admit(p), 0
	}
	defer c.follow(p.start)
	return p.auto.admit(lane, p)
}

// report ignores an attempt from before the circuit last changed its kind or its phase.
func (c *circuit) report(p *Permit, r health.Report) {
	now := p.start.Add(r.Took)
	c.mu.Lock()
	defer c.unlock()
	if r.Verdict >= health.Unwell || r.Abandoned || r.Verdict == health.Failed && p.phase != nil {
		c.lastFailure = now
	}
	if p.auto != nil && p.auto == c.auto.Load() {
		p.auto.report(p, r, now)
		c.follow(now)
	} else if p.phase != nil && p.phase == c.phase {
		if state := c.phase.report(p, r, now); state != c.state {
			c.enterPhase(state, c.phase.Breaker, now)
		}
	}
}

func (c *circuit) status(now time.Time) (s Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.auto.Load(); a != nil {
		c.follow(now)
		s = a.status(now)
	} else {
		s = c.fixedStatus(now)
	}
	if s.State, s.Since = c.state, c.since; c.state != Closed {
		s.OutageBegan = c.outage
	}
	return s
}

// EvictableAt lets a healthy circuit go at once, the least recently used first.
// A failing one is kept for as long as its key is called.
func (c *circuit) EvictableAt() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	recent, abandoned := recentFailure, abandonedAfter
	if c.phase != nil {
		recent, abandoned = c.phase.Window, max(abandoned, 2*c.phase.Cooldown)
	}
	if c.state != Closed {
		return c.lastUsed.Add(abandoned)
	}
	return later(c.lastUsed, c.lastFailure.Add(recent))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

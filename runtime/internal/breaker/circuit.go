package breaker

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
)

const (
	// recentFailure is how long a failure keeps an automatic circuit from eviction.
	recentFailure = 10 * time.Second
	// abandonedAfter is how long a circuit that is not closed is kept for a key that nobody calls.
	abandonedAfter = 5 * time.Minute

	allLanes = math.MaxUint64
)

// circuit is the breaker of one key. It does the locking and announcing for
// whichever kind is judging.
type circuit struct {
	breaker  *Breaker
	lastUsed time.Time // guarded by the breaker's lock

	// watched has a bit for each lane whose admissions and successes matter.
	// Those of the other lanes cost no more than loading it.
	watched atomic.Uint64
	phase   atomic.Pointer[phase] // nil unless the circuit is fixed

	mu          sync.Mutex
	auto        *automatic // nil until an automatic circuit has seen a failure
	state       State
	since       time.Time
	lastFailure time.Time
	unflushed   bool
}

func laneBit(lane int) uint64 { return 1 << (uint(lane) % 64) }

func (c *circuit) watches(lane int) bool { return c.watched.Load()&laneBit(lane) != 0 }

func (b *Breaker) newCircuit() *circuit {
	c := &circuit{breaker: b}
	c.configure(b.config.Load(), time.Time{})
	return c
}

func (c *circuit) configure(config *Config, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch fixed := c.phase.Load(); {
	case config.automatic() && fixed == nil:
	case config.automatic():
		c.phase.Store(nil)
		c.auto = newAutomatic()
		if c.state == Open {
			c.auto.openAll(c.since, now)
		}
		c.follow(now)
	case fixed != nil:
		fixed.configure(config.Fixed)
	default:
		state := Closed
		if c.state == Open && c.auto.all.down {
			state = Open
		}
		c.auto = nil
		c.watched.Store(allLanes)
		c.enterPhase(state, config.Fixed, now)
	}
}

// unlock frees the lock, and then has the changes made under it delivered.
func (c *circuit) unlock() {
	flush := c.unflushed
	c.unflushed = false
	c.mu.Unlock()
	if flush {
		c.breaker.listener.Flush()
	}
}

func (c *circuit) enter(state State, now time.Time) {
	if state == c.state {
		return
	}
	if state == Open {
		c.breaker.openings.Add(1)
	}
	c.breaker.listener.Changed(c.state, state)
	c.state, c.since, c.unflushed = state, now, true
}

// follow publishes what the automatic judge has made of its latest news.
func (c *circuit) follow(now time.Time) {
	state, watched := c.auto.review(now)
	c.watched.Store(watched)
	c.enter(state, now)
}

func (c *circuit) admit(p *Permit) bool {
	if p.phase = c.phase.Load(); p.phase != nil && p.phase.state == Closed {
		return true
	}
	c.mu.Lock()
	defer c.unlock()
	if p.phase = c.phase.Load(); p.phase != nil {
		return c.admitFixed(p)
	}
	defer c.follow(p.start)
	return c.auto.admit(p)
}

func (c *circuit) report(p *Permit, r health.Report) {
	if p.phase != nil {
		c.reportFixed(p, r)
		return
	}
	now := p.start.Add(r.Took)
	c.mu.Lock()
	defer c.unlock()
	if c.phase.Load() != nil {
		return // it has become fixed since
	}
	if c.auto == nil {
		c.auto = newAutomatic()
	}
	if r.Verdict >= health.Unwell {
		c.lastFailure = now
	}
	c.auto.report(p, r, now)
	c.follow(now)
}

func (c *circuit) status(now time.Time) (s Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.phase.Load() != nil {
		s = c.fixedStatus(now)
	} else {
		if c.auto != nil {
			c.follow(now)
			s = c.auto.status(now)
		}
		s.attempts = 1 // it counts no successes, so every key weighs the same
	}
	s.State, s.Since = c.state, c.since
	return s
}

// EvictableAt lets a healthy circuit go at once, the least recently used first.
// A failing one is kept for as long as its key is called.
func (c *circuit) EvictableAt() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	recent, abandoned := recentFailure, abandonedAfter
	if fixed := c.phase.Load(); fixed != nil {
		settings := fixed.settings.Load()
		recent, abandoned = settings.Window, max(abandoned, 2*settings.Cooldown)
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

package breaker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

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
	key      uint64
	lastUsed atomic.Int64 // as Unix nanoseconds

	// calm is auto while that is closed and holds nothing back, and otherwise nil. Admitting a call then needs no lock.
	calm atomic.Pointer[automatic]

	mu          sync.Mutex
	auto        *automatic // nil while the circuit is fixed
	phase       *phase     // nil while the circuit is automatic
	changed     bool       // the listener has something to flush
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
	case config.Automatic() && c.auto != nil:
	case config.Automatic() && c.state == Open:
		c.auto, c.phase = new(automatic), nil
		c.auto.inheritOpening(c.auto.instant(now))
	case config.Automatic():
		c.auto, c.phase = new(automatic), nil
		c.enter(Closed, "", now)
		c.calm.Store(c.auto)
	case c.phase != nil:
		c.phase.configure(*config)
	default:
		state := Closed
		if c.auto != nil && c.auto.all.state == Open {
			state = Open
		}
		c.auto = nil
		c.calm.Store(nil)
		c.enterPhase(state, *config, now)
	}
}

// unlock frees the lock, and then has the changes made under it delivered.
func (c *circuit) unlock() {
	changed := c.changed
	c.changed = false
	c.mu.Unlock()
	if changed {
		c.breaker.listener.Flush()
	}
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
	c.state, c.since, c.changed = state, now, true
}

// follow publishes what the automatic judge has made of its latest news, unless it has been replaced.
func (c *circuit) follow(a *automatic, now instant) {
	if a != c.auto {
		return
	}
	if state := a.review(now); state != c.state {
		c.enter(state, a.reason, a.epoch.Add(now))
	}
	a.holdIfHung(c.breaker.config.Load().Wait, now)
	if a.hold.busy() {
		c.dispatch(a, now)
	}
	if c.state == Closed && a.hold.stage == Idle {
		c.calm.Store(a)
	} else {
		c.calm.Store(nil)
	}
}

func (c *circuit) admit(ctx context.Context, r *Request, p *Permit) (d Decision) {
	c.mu.Lock()
	defer c.unlock()
	a := c.auto
	if a == nil {
		return Decision{Admitted: c.currentPhase(p.start).admit(p)}
	}
	now := a.instant(p.start)
	a.check(now)
	c.follow(a, now)
	fate := timeUp
	p.auto, p.ticket = a, ticket{caller: r.caller(ctx, p.start), lane: a.lane(r.Lane), start: now}
	if w := c.await(ctx, a, r, &p.ticket); w != nil {
		p.start, fate, d.Held = time.Now(), w.fate, true
		now = a.instant(p.start)
		p.ticket.caller, p.ticket.start, p.ticket.resumed = r.caller(ctx, p.start), now, fate == resumed
	}
	switch fate {
	case timeUp:
		d.Admitted, d.Pause = a.admit(&p.ticket, r.Scarce, now)
	case toProbe, resumed:
		d.Admitted = true
	case tooLate:
	}
	return d
}

func (c *circuit) status(now time.Time) (s Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.auto; a != nil {
		at := a.instant(now)
		a.check(at)
		c.follow(a, at)
		s = a.status(at)
	} else {
		s = c.fixedStatus(now)
	}
	s.State, s.Since = c.state, c.since
	if c.state != Closed {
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
	lastUsed := time.Unix(0, c.lastUsed.Load())
	if c.state != Closed {
		return lastUsed.Add(abandoned)
	}
	return later(lastUsed, c.lastFailure.Add(recent))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

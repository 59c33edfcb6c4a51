package state

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/breaker"
	"github.com/resilgen/resilgen/runtime/internal/event"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// Breaker is one declared breaker, with its mode and its counts.
type Breaker struct {
	Unit[policy.Breaker]
	registry *Registry
	Circuits *breaker.Breaker

	// These are guarded by the registry's lock.
	held    policy.BreakerMode
	Methods []*Method // by lane

	mode                 atomic.Uint32
	Refused, WouldRefuse atomic.Uint64
}

func newBreaker(r *Registry, u Unit[policy.Breaker]) *Breaker {
	b := &Breaker{Unit: u, registry: r}
	b.Circuits = breaker.New(u.declared, b)
	b.Configure(u.declared)
	return b
}

// Configure changes the settings, and keeps the state. The caller holds the registry's lock.
func (b *Breaker) Configure(settings policy.Breaker) {
	b.Settings = settings
	b.mode.Store(uint32(cmp.Or(b.held, settings.Mode))) // ModeAuto is zero
	b.Circuits.Configure(settings, time.Now())
}

// Hold keeps the breaker in a mode, whatever its settings say. The caller holds the registry's lock.
func (b *Breaker) Hold(mode policy.BreakerMode) {
	if b.held != mode {
		b.registry.AnnounceSetting("breaker "+b.Name, "mode="+b.held.String(), "mode="+mode.String())
		b.held = mode
		b.Configure(b.Settings)
	}
}

// Mode returns the mode that is in force.
func (b *Breaker) Mode() policy.BreakerMode { return policy.BreakerMode(b.mode.Load()) }

// Admit decides whether an attempt may start, and fills in its permit.
func (b *Breaker) Admit(ctx context.Context, r *breaker.Request, now time.Time, p *breaker.Permit) (d breaker.Decision) {
	switch b.Mode() {
	case policy.ModeAuto:
		d = b.Circuits.Admit(ctx, r, now, p)
	case policy.ModeObserve:
		r.MaxHold = 0
		if !b.Circuits.Admit(ctx, r, now, p).Admitted {
			b.WouldRefuse.Add(1)
		}
		d.Admitted = true
	case policy.ModeClosed:
		d.Admitted = true
	case policy.ModeOpen:
	}
	if !d.Admitted {
		b.Refused.Add(1)
	}
	return d
}

// Stage returns how far the outage of a key has come. A breaker that does not judge for itself waits for none.
func (b *Breaker) Stage(key uint64, now time.Time) breaker.Stage {
	if b.Mode() != policy.ModeAuto {
		return breaker.Spent
	}
	return b.Circuits.Stage(key, now)
}

// Changed implements [breaker.Listener].
func (b *Breaker) Changed(from, to breaker.State, reason string) {
	b.registry.Announce(event.Event{Kind: event.BreakerChanged, Name: b.Name, From: from.String(), To: to.String(), Reason: reason})
}

// Flush implements [breaker.Listener].
func (b *Breaker) Flush() { b.registry.Flush() }

// KeysShare implements [breaker.Listener].
func (b *Breaker) KeysShare() { b.registry.WarnKeysShare("breaker", b.Name) }

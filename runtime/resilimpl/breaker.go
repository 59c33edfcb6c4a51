package resilimpl

import (
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// SetBreakerMode serves [resil.Registry.SetBreakerMode].
func (r *registry) SetBreakerMode(name string, mode resil.BreakerMode) (found bool) {
	r.mu.Lock()
	b, ok := r.breakers[name]
	if !ok {
		r.mu.Unlock()
		return false
	}
	if before := b.held; before != mode {
		b.held = mode
		b.configure(b.settings)
		r.announceChange(resil.Override{Target: "breaker " + name, Declared: "mode=" + before.String(), Current: "mode=" + mode.String()})
	}
	r.mu.Unlock()
	r.flush()
	return true
}

// breaker is one declared breaker: a single circuit, or one for each key.
type breaker struct {
	unit[Breaker]
	registry *registry
	held     resil.BreakerMode // guarded by the registry's lock

	numbers atomic.Pointer[Breaker] // replaced only when a number changes
	mode    atomic.Uint32
	shared  *circuit
	keyed   *keyTable[*circuit] // nil without per=

	openings, refused, wouldRefuse atomic.Uint64
}

func newBreaker(r *registry, u unit[Breaker]) *breaker {
	b := &breaker{unit: u, registry: r}
	if u.declared.Keys > 0 {
		b.keyed = newKeyTable(func() *circuit { return newCircuit(b) })
	}
	b.configure(u.declared)
	b.shared = newCircuit(b)
	return b
}

func (b *breaker) configure(settings Breaker) {
	b.settings = settings
	mode := settings.Mode
	if b.held != resil.ModeAuto {
		mode = b.held
	}
	b.mode.Store(uint32(mode))
	settings.Mode = resil.ModeAuto
	if current := b.numbers.Load(); current == nil || *current != settings {
		b.numbers.Store(&settings)
	}
}

// admit reports whether an attempt may start, and fills in its permit.
func (b *breaker) admit(key Key, now time.Time, p *permit) bool {
	mode := resil.BreakerMode(b.mode.Load())
	if mode == resil.ModeClosed || mode != resil.ModeOpen && b.circuitOf(key, now).admit(now, p) {
		return true
	}
	if mode == resil.ModeObserve {
		b.wouldRefuse.Add(1)
		return true
	}
	b.refused.Add(1)
	return false
}

func (b *breaker) circuitOf(key Key, now time.Time) *circuit {
	if b.keyed == nil {
		return b.shared
	}
	b.keyed.mu.Lock()
	defer b.keyed.mu.Unlock()
	c, ok := b.keyed.get(key, now, b.numbers.Load().Keys)
	if !ok {
		return b.shared
	}
	c.lastUsed = now
	return c
}

func (b *breaker) snapshot(now time.Time) resil.BreakerSnapshot {
	s := resil.BreakerSnapshot{Name: b.name, State: resil.Closed, Mode: resil.BreakerMode(b.mode.Load()).String()}
	circuits := []*circuit{b.shared}
	if b.keyed != nil {
		circuits = append(circuits, b.keyed.values()...)
		s.Keys = len(circuits) - 1
	}
	var sum counts
	for _, c := range circuits {
		state, counted := c.inspect(now)
		sum = counts{sum.attempts + counted.attempts, sum.failed + counted.failed, sum.slow + counted.slow}
		if state == resil.Open && b.keyed != nil {
			s.OpenKeys++
		}
		if state == resil.Open || s.State == resil.Closed {
			s.State = state
		}
	}
	if sum.attempts > 0 {
		s.FailureRate = float64(sum.failed) / float64(sum.attempts)
		s.SlowRate = float64(sum.slow) / float64(sum.attempts)
	}
	switch s.Mode {
	case resil.ModeOpen.String():
		s.State = resil.Open
	case resil.ModeClosed.String():
		s.State = resil.Closed
	}
	s.Openings, s.Refused, s.WouldRefuse = b.openings.Load(), b.refused.Load(), b.wouldRefuse.Load()
	return s
}

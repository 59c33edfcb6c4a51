package resil

import (
	"fmt"
	"sync/atomic"
	"time"
)

// BreakerState is the state of a circuit breaker.
type BreakerState string

// The states.
const (
	Closed   BreakerState = "closed"
	Open     BreakerState = "open"
	HalfOpen BreakerState = "half-open"
)

// BreakerMode overrides a breaker's own judgement, for an incident or a roll-out.
type BreakerMode uint8

// The modes. A held breaker counts nothing, and goes on from its earlier state when released.
const (
	ModeAuto    BreakerMode = iota // it opens and closes by itself
	ModeOpen                       // it refuses every call
	ModeClosed                     // it admits every call
	ModeObserve                    // it changes state and reports as usual, but refuses nothing
)

// String returns the value of mode=.
func (m BreakerMode) String() string { return [...]string{"auto", "open", "closed", "observe"}[m] }

// SetBreakerMode holds the named breaker in a mode, whatever the live settings
// say, until it is called again with [ModeAuto]. An unnamed breaker goes by the
// name of its client ("shop.Inventory") or method ("shop.Inventory.Stock").
func (r *Registry) SetBreakerMode(name string, mode BreakerMode) error {
	if mode > ModeObserve {
		return fmt.Errorf("resil: %d is not a breaker mode", mode)
	}
	r.mu.Lock()
	b, ok := r.breakers[name]
	if !ok {
		r.mu.Unlock()
		return fmt.Errorf("resil: no breaker is named %q", name)
	}
	if before := b.held; before != mode {
		b.held = mode
		b.configure(b.settings)
		r.announceChange(Override{Target: "breaker " + name, Declared: "mode=" + before.String(), Current: "mode=" + mode.String()})
	}
	r.mu.Unlock()
	r.flush()
	return nil
}

// breaker is one declared breaker: a single circuit, or one for each key.
type breaker struct {
	unit[Breaker]
	registry *Registry
	held     BreakerMode // guarded by the registry's lock

	numbers atomic.Pointer[Breaker] // replaced only when a number changes
	mode    atomic.Uint32
	shared  *circuit
	keyed   *keyTable[*circuit] // nil without per=

	openings, refused, wouldRefuse atomic.Uint64
}

func newBreaker(r *Registry, u unit[Breaker]) *breaker {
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
	if b.held != ModeAuto {
		mode = b.held
	}
	b.mode.Store(uint32(mode))
	settings.Mode = ModeAuto
	if current := b.numbers.Load(); current == nil || *current != settings {
		b.numbers.Store(&settings)
	}
}

// admit reports whether an attempt may start, and fills in its permit.
func (b *breaker) admit(key Key, now time.Time, p *permit) bool {
	mode := BreakerMode(b.mode.Load())
	if mode == ModeClosed || mode != ModeOpen && b.circuitOf(key, now).admit(now, p) {
		return true
	}
	if mode == ModeObserve {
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

func (b *breaker) snapshot(now time.Time) BreakerSnapshot {
	s := BreakerSnapshot{Name: b.name, State: Closed, Mode: BreakerMode(b.mode.Load()).String()}
	circuits := []*circuit{b.shared}
	if b.keyed != nil {
		circuits = append(circuits, b.keyed.values()...)
		s.Keys = len(circuits) - 1
	}
	var sum counts
	for _, c := range circuits {
		state, counted := c.inspect(now)
		sum = counts{sum.attempts + counted.attempts, sum.failed + counted.failed, sum.slow + counted.slow}
		if state == Open && b.keyed != nil {
			s.OpenKeys++
		}
		if state == Open || s.State == Closed {
			s.State = state
		}
	}
	if sum.attempts > 0 {
		s.FailureRate = float64(sum.failed) / float64(sum.attempts)
		s.SlowRate = float64(sum.slow) / float64(sum.attempts)
	}
	switch s.Mode {
	case ModeOpen.String():
		s.State = Open
	case ModeClosed.String():
		s.State = Closed
	}
	s.Openings, s.Refused, s.WouldRefuse = b.openings.Load(), b.refused.Load(), b.wouldRefuse.Load()
	return s
}

package resilimpl

import (
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/breaker"
	"github.com/resilgen/resilgen/runtime/resil"
)

// SetBreakerMode serves [resil.Registry.SetBreakerMode].
func (r *registry) SetBreakerMode(name string, mode resil.BreakerMode) (found bool) {
	defer r.flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	b, found := r.breakers[name]
	if found && b.held != mode {
		r.announceChange(resil.Override{Target: "breaker " + name, Declared: "mode=" + b.held.String(), Current: "mode=" + mode.String()})
		b.held = mode
		b.configure(b.settings)
	}
	return found
}

// breakerUnit is one declared breaker, with its mode and its counts.
type breakerUnit struct {
	unit[Breaker]
	registry *registry
	circuits *breaker.Breaker

	// These are guarded by the registry's lock.
	held    resil.BreakerMode
	methods []*method // by lane

	mode                 atomic.Uint32
	refused, wouldRefuse atomic.Uint64
}

func newBreaker(r *registry, u unit[Breaker]) *breakerUnit {
	b := &breakerUnit{unit: u, registry: r}
	b.circuits = breaker.New(b.config(u.declared), b)
	b.configure(u.declared)
	return b
}

func (b *breakerUnit) config(s Breaker) breaker.Config {
	if s.Automatic() {
		return breaker.Config{Keys: s.Keys}
	}
	return breaker.Config{Keys: s.Keys, Fixed: breaker.Fixed{
		Failures: float64(s.Failures), Min: s.Min, Window: s.Window,
		Cooldown: s.Cooldown, Probes: s.Probes, Close: float64(s.Close),
		Slow: s.Slow, SlowRate: float64(s.SlowRate), OnlyUnwell: b.declared.On != nil,
	}}
}

func (b *breakerUnit) configure(settings Breaker) {
	b.settings = settings
	mode := settings.Mode
	if b.held != resil.ModeAuto {
		mode = b.held
	}
	b.mode.Store(uint32(mode))
	b.circuits.Configure(b.config(settings), time.Now())
}

// addLane returns the lane in which the breaker judges m.
func (b *breakerUnit) addLane(m *method) int {
	b.methods = append(b.methods, m)
	return len(b.methods) - 1
}

// admit reports whether an attempt may start, and fills in its permit.
func (b *breakerUnit) admit(key Key, lane int, now time.Time, p *breaker.Permit) bool {
	mode := resil.BreakerMode(b.mode.Load())
	if mode == resil.ModeClosed || mode != resil.ModeOpen && b.circuits.Admit(uint64(key), lane, now, p) {
		return true
	}
	if mode == resil.ModeObserve {
		b.wouldRefuse.Add(1)
		return true
	}
	b.refused.Add(1)
	return false
}

// Changed, Flush and KeysShare make the unit its breaker's listener.
func (b *breakerUnit) Changed(from, to breaker.State) {
	b.registry.announce(resil.Event{Kind: resil.BreakerChanged, Name: b.name, From: from.String(), To: to.String()})
}

func (b *breakerUnit) Flush() { b.registry.flush() }

func (b *breakerUnit) KeysShare() { b.registry.warnKeysShare("breaker", b.name) }

func (b *breakerUnit) snapshot(now time.Time) resil.BreakerSnapshot {
	mode, c := resil.BreakerMode(b.mode.Load()), b.circuits.Snapshot(now)
	s := resil.BreakerSnapshot{
		Name: b.name, Automatic: c.Automatic, Mode: mode.String(), FailureRate: c.FailureRate, SlowRate: c.SlowRate,
		Openings: c.Openings, Refused: b.refused.Load(), WouldRefuse: b.wouldRefuse.Load(),
		Keys: c.Keys, OpenKeys: c.OpenKeys, KeyOverflows: c.Overflows,
	}
	switch mode {
	case resil.ModeOpen:
		s.State = resil.Open
	case resil.ModeClosed:
		s.State = resil.Closed
	case resil.ModeAuto, resil.ModeObserve:
		s.State, s.Since, s.NextProbe, s.Limit = resil.BreakerState(c.State.String()), c.Since, c.NextProbe, c.Limit
		for _, lane := range c.OpenLanes {
			s.OpenMethods = append(s.OpenMethods, b.methods[lane].client.name+"."+b.methods[lane].name)
		}
	}
	return s
}

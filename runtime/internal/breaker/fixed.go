package breaker

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/failsafe-go/failsafe-go/circuitbreaker"

	"github.com/resilgen/resilgen/runtime/internal/health"
)

// Fixed holds the settings of a fixed breaker. Its shares are percentages.
type Fixed struct {
	Failures   float64
	Min        int
	Window     time.Duration
	Cooldown   time.Duration
	Probes     int
	Close      float64
	Slow       time.Duration // zero means that slowness is not judged
	SlowRate   float64
	OnlyUnwell bool // [health.Failed] counts as a success
}

// phase is a fixed circuit's stay in one state. A result counts only in the phase that admitted it.
type phase struct {
	state    State
	settings atomic.Pointer[Fixed]
	windows  atomic.Pointer[windows] // nil unless it is closed
	tainted  atomic.Bool             // a window may hold a failure, so even a success can open the circuit

	// The rest is guarded by the circuit's lock.
	counted   counts // as of countedAt; for an open phase, what opened it
	countedAt time.Time
	passed    int // probes that succeeded in good time
	issued    int
	probing   []probe // those in flight, oldest first
}

type probe struct {
	number   int
	admitted time.Time
}

type counts struct{ attempts, failed, slow uint }

// windows are failsafe-go breakers that count and never open. It rounds rates
// to 1%, which would open at 49.5% for failures=50%, so the circuit compares
// the counts. In the second, a slow attempt counts as failed.
type windows struct {
	failures, slow circuitbreaker.CircuitBreaker[struct{}]
}

func newWindow(length time.Duration) circuitbreaker.CircuitBreaker[struct{}] {
	// failsafe-go divides the length by ten, and panics on a zero result.
	return circuitbreaker.NewBuilder[struct{}]().WithFailureRateThreshold(1, math.MaxUint, max(length, 10)).Build()
}

func (p *phase) configure(settings Fixed) {
	before := p.settings.Swap(&settings)
	if p.state != Closed {
		return
	}
	var next windows
	if before != nil && before.Window == settings.Window {
		next = *p.windows.Load()
	} else {
		next.failures = newWindow(settings.Window)
	}
	if settings.Slow == 0 {
		next.slow = nil
	} else if next.slow == nil {
		next.slow = newWindow(settings.Window)
	}
	p.windows.Store(&next)
}

func (c *circuit) enterPhase(state State, settings Fixed, now time.Time) *phase {
	next := &phase{state: state}
	next.configure(settings)
	if previous := c.phase.Swap(next); previous != nil && state == Open {
		next.counted = previous.counted
	}
	c.enter(state, now)
	return next
}

// currentPhase notices the end of the cooldown.
func (c *circuit) currentPhase(now time.Time) *phase {
	current := c.phase.Load()
	if settings := current.settings.Load(); current.state == Open && now.Sub(c.since) >= settings.Cooldown {
		return c.enterPhase(HalfOpen, *settings, now)
	}
	return current
}

func (c *circuit) admitFixed(p *Permit) bool {
	p.phase = c.currentPhase(p.start)
	if p.phase.state != HalfOpen {
		return p.phase.state == Closed
	}
	trial, settings := p.phase, p.phase.settings.Load()
	// Settings may have lowered the number of probes to below those made, and one more then decides.
	if len(trial.probing) >= max(1, settings.Probes-int(trial.counted.attempts)) {
		if p.start.Sub(trial.probing[0].admitted) < settings.Cooldown {
			return false
		}
		// Another takes the place of a probe that is so late. Its result still counts if it comes.
		trial.probing = trial.probing[1:]
	}
	trial.issued++
	p.probe = trial.issued
	trial.probing = append(trial.probing, probe{p.probe, p.start})
	return true
}

func (c *circuit) reportFixed(p *Permit, r health.Report) {
	settings := p.phase.settings.Load()
	failed := r.Verdict >= health.Unwell || r.Verdict == health.Failed && !settings.OnlyUnwell
	slow := settings.Slow > 0 && r.Took > settings.Slow
	if p.phase.state == Closed {
		if r.Verdict == health.Neutral {
			return
		}
		w := p.phase.windows.Load()
		count(w.failures, failed)
		if w.slow != nil {
			count(w.slow, slow)
		}
		if !failed && !slow && !p.phase.tainted.Load() {
			return
		}
	}

	now := p.start.Add(r.Took)
	c.mu.Lock()
	defer c.unlock()
	if c.phase.Load() != p.phase {
		return
	}
	if failed || slow {
		c.lastFailure = now
	}
	state := p.phase.state
	if state == Closed {
		state = p.phase.judgeWindows(now)
	} else if p.phase.endProbe(p.probe); r.Verdict != health.Neutral {
		state = p.phase.judgeProbe(failed, slow)
	}
	if state != p.phase.state {
		c.enterPhase(state, *p.phase.settings.Load(), now)
	}
}

func count(window circuitbreaker.CircuitBreaker[struct{}], failed bool) {
	if failed {
		window.RecordFailure()
	} else {
		window.RecordSuccess()
	}
}

func (p *phase) judgeWindows(now time.Time) State {
	// Set first, so that a success counted from here on is judged too.
	p.tainted.Store(true)
	w, settings := p.windows.Load(), p.settings.Load()
	n := counts{failed: w.failures.Metrics().Failures()}
	if w.slow != nil {
		n.slow = w.slow.Metrics().Failures()
	}
	n.attempts = w.failures.Metrics().Executions()
	p.counted, p.countedAt = n, now
	p.tainted.Store(n.failed+n.slow > 0)

	reaches := func(part uint, percent float64) bool {
		return part > 0 && float64(part)*100 >= percent*float64(n.attempts)
	}
	if n.attempts >= uint(settings.Min) && (reaches(n.failed, settings.Failures) || reaches(n.slow, settings.SlowRate)) {
		return Open
	}
	return Closed
}

func (p *phase) endProbe(number int) {
	p.probing = slices.DeleteFunc(p.probing, func(out probe) bool { return out.number == number })
}

func (p *phase) judgeProbe(failed, slow bool) State {
	p.counted.attempts++
	if failed {
		p.counted.failed++
	}
	if slow {
		p.counted.slow++
	}
	// A slow probe does not pass, or a breaker that opened for slowness would close while that lasts.
	if !failed && !slow {
		p.passed++
	}
	settings := p.settings.Load()
	needed := int(math.Ceil(settings.Close * float64(settings.Probes) / 100))
	switch {
	case p.passed >= needed:
		return Closed
	case int(p.counted.attempts)-p.passed > settings.Probes-needed:
		return Open
	}
	return HalfOpen
}

func (c *circuit) fixedStatus(now time.Time) (s Status) {
	current := c.currentPhase(now)
	settings, n := current.settings.Load(), current.counted
	switch {
	case current.state == Open:
		s.NextProbe = c.since.Add(settings.Cooldown)
	case current.state == HalfOpen:
	case !current.tainted.Load():
		n = counts{attempts: current.windows.Load().failures.Metrics().Executions()}
	case now.Sub(current.countedAt) > settings.Window:
		n = counts{} // failsafe-go's windows move only when something is counted
	}
	s.attempts, s.failed, s.slow = float64(n.attempts), float64(n.failed), float64(n.slow)
	return s
}

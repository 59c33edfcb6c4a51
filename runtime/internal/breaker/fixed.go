package breaker

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/failsafe-go/failsafe-go/circuitbreaker"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// phase is a fixed circuit's stay in one state, under the circuit's lock. A
// result counts only in the phase that admitted it.
type phase struct {
	policy.Breaker
	state State

	// failsafe-go's breakers serve as windows, and never open. They round rates to
	// 1%, which would open at 49.5% for failures=50%, so the phase compares the counts.
	failures, slow circuitbreaker.CircuitBreaker[struct{}]

	counted   counts // as of countedAt; for an open phase, what opened it
	countedAt time.Time
	passed    int          // probes that succeeded in good time
	probing   []*time.Time // when those in flight were admitted, oldest first
}

type counts struct{ attempts, failed, slow uint }

func newWindow(length time.Duration) circuitbreaker.CircuitBreaker[struct{}] {
	// failsafe-go divides the length by ten, and panics on a zero result.
	return circuitbreaker.NewBuilder[struct{}]().WithFailureRateThreshold(1, math.MaxUint, max(length, 10)).Build()
}

func (p *phase) configure(settings policy.Breaker) {
	if p.Window != settings.Window {
		p.failures = newWindow(settings.Window)
	}
	if p.Window != settings.Window || p.Slow == 0 {
		p.slow = newWindow(settings.Window)
	}
	p.Breaker = settings
}

func (c *circuit) enterPhase(state State, settings policy.Breaker, now time.Time) {
	next, reason := &phase{state: state}, ""
	next.configure(settings)
	if c.phase != nil && state == Open {
		next.counted = c.phase.counted
		reason = fmt.Sprintf("attempts: %d, failed: %d, slow: %d", next.counted.attempts, next.counted.failed, next.counted.slow)
	}
	c.phase = next
	c.enter(state, reason, now)
}

// currentPhase notices the end of the cooldown.
func (c *circuit) currentPhase(now time.Time) *phase {
	if c.phase.state == Open && now.Sub(c.since) >= c.phase.Cooldown {
		c.enterPhase(HalfOpen, c.phase.Breaker, now)
	}
	return c.phase
}

func (p *phase) admit(permit *Permit) bool {
	permit.phase = p
	if p.state != HalfOpen {
		return p.state == Closed
	}
	// Settings may have lowered the number of probes to below those made, and one more then decides.
	if len(p.probing) >= max(1, p.Probes-int(p.counted.attempts)) {
		if permit.start.Sub(*p.probing[0]) < p.Cooldown {
			return false
		}
		// Another takes the place of a probe that is so late. Its result still counts if it comes.
		p.probing = p.probing[1:]
	}
	admitted := permit.start
	permit.place, p.probing = &admitted, append(p.probing, &admitted)
	return true
}

// report returns the state that should follow.
func (p *phase) report(permit *Permit, r health.Report, now time.Time) State {
	p.probing = slices.DeleteFunc(p.probing, func(place *time.Time) bool { return place == permit.place })
	failed := r.Verdict >= health.Unwell || r.Verdict == health.Failed && p.On == nil
	slow := p.Slow > 0 && r.Took > p.Slow
	switch {
	case r.Verdict == health.Neutral:
		return p.state
	case p.state == HalfOpen:
		return p.judgeProbe(failed, slow)
	}
	n := counts{failed: count(p.failures, failed), attempts: p.failures.Metrics().Executions()}
	if p.Slow > 0 {
		n.slow = count(p.slow, slow)
	}
	p.counted, p.countedAt = n, now
	reaches := func(part uint, percent policy.Percent) bool {
		return part > 0 && float64(part)*100 >= float64(percent)*float64(n.attempts)
	}
	if n.attempts >= uint(p.Min) && (reaches(n.failed, p.Failures) || reaches(n.slow, p.SlowRate)) {
		return Open
	}
	return Closed
}

// count adds an attempt to a window, and returns how many in it are bad.
func count(window circuitbreaker.CircuitBreaker[struct{}], bad bool) uint {
	if bad {
		window.RecordFailure()
	} else {
		window.RecordSuccess()
	}
	return window.Metrics().Failures()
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
	needed := int(math.Ceil(float64(p.Close) * float64(p.Probes) / 100))
	switch {
	case p.passed >= needed:
		return Closed
	case int(p.counted.attempts)-p.passed > p.Probes-needed:
		return Open
	}
	return HalfOpen
}

func (c *circuit) fixedStatus(now time.Time) (s Status) {
	p := c.currentPhase(now)
	if p.state == Open {
		s.NextProbe = c.since.Add(p.Cooldown)
	}
	// failsafe-go's windows move only when something is counted.
	if p.state != Closed || now.Sub(p.countedAt) <= p.Window {
		s.attempts, s.failed, s.slow = float64(p.counted.attempts), float64(p.counted.failed), float64(p.counted.slow)
	}
	return s
}

package resilimpl

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/failsafe-go/failsafe-go/circuitbreaker"

	"github.com/resilgen/resilgen/runtime/resil"
)

// maxProbes keeps the list of probes in flight short enough to search.
const maxProbes = 10000

// circuit guards failsafe-go's breakers, which keep the sliding windows and
// judge the probes. It owns what they get wrong for us: admission, giving a
// probe back, results from an earlier state, and the order of events.
type circuit struct {
	breaker  *breaker
	phase    atomic.Pointer[phase]
	mu       sync.Mutex // held to change phase, and for its mutable fields
	lastUsed time.Time  // guarded by the key table's lock
}

// phase is one stay in one state. A result counts only in the phase that admitted it.
type phase struct {
	state   resil.BreakerState
	numbers *Breaker
	since   time.Time

	failures circuitbreaker.CircuitBreaker[none] // closed: the window; half-open: the probes' judge
	slow     circuitbreaker.CircuitBreaker[none] // closed, with slow=: a window that counts slow attempts as failed
	tainted  atomic.Bool                         // a window may hold a failure, so even a success can open it

	counted   counts // as of countedAt; for an open phase, what opened it
	countedAt time.Time
	unissued  int      // probes still to be admitted
	probing   []*probe // probes in flight, oldest first
}

type counts struct{ attempts, failed, slow uint }

type probe struct{ admitted time.Time }

// permit is an attempt's claim on a circuit. The zero value reports to nobody.
type permit struct {
	circuit *circuit
	phase   *phase
	probe   *probe
}

func newCircuit(b *breaker) *circuit {
	c := &circuit{breaker: b}
	c.phase.Store(newPhase(resil.Closed, b.numbers.Load(), time.Time{}))
	return c
}

func newPhase(state resil.BreakerState, numbers *Breaker, since time.Time) *phase {
	p := &phase{state: state, numbers: numbers, since: since}
	switch state {
	case resil.Closed:
		p.failures = newWindow(numbers.Window)
		if numbers.Slow > 0 {
			p.slow = newWindow(numbers.Window)
		}
	case resil.HalfOpen:
		needed := math.Ceil(float64(numbers.Close) * float64(numbers.Probes) / 100)
		p.failures = circuitbreaker.NewBuilder[none]().WithSuccessThresholdRatio(uint(needed), uint(numbers.Probes)).Build()
		p.failures.HalfOpen()
		p.unissued = numbers.Probes
	case resil.Open:
	}
	return p
}

// newWindow returns a breaker that counts and never opens. failsafe-go rounds
// rates to 1%, which would open at 49.5% for failures=50%, so the circuit
// compares its counts. It divides a window by ten, and panics on a zero result.
func newWindow(length time.Duration) circuitbreaker.CircuitBreaker[none] {
	return circuitbreaker.NewBuilder[none]().WithFailureRateThreshold(1, math.MaxUint, max(length, 10)).Build()
}

func (c *circuit) admit(now time.Time, p *permit) bool {
	current := c.phase.Load()
	if current.numbers == c.breaker.numbers.Load() {
		if current.state == resil.Closed {
			p.circuit, p.phase = c, current
			return true
		}
		if current.state == resil.Open && now.Sub(current.since) < current.numbers.Cooldown {
			return false
		}
	}

	defer c.breaker.registry.flush()
	c.mu.Lock()
	defer c.mu.Unlock()
	current = c.catchUp(now)
	switch current.state {
	case resil.Open:
		return false
	case resil.HalfOpen:
		if p.probe = current.issueProbe(now); p.probe == nil {
			return false
		}
	case resil.Closed:
	}
	p.circuit, p.phase = c, current
	return true
}

// catchUp applies new settings and the end of the cooldown.
func (c *circuit) catchUp(now time.Time) *phase {
	current := c.phase.Load()
	if numbers := c.breaker.numbers.Load(); numbers != current.numbers {
		renewed := newPhase(current.state, numbers, current.since)
		if current.state == resil.Open {
			renewed.counted = current.counted
		}
		current = renewed
		c.phase.Store(current)
	}
	if current.state == resil.Open && now.Sub(current.since) >= current.numbers.Cooldown {
		return c.enter(resil.HalfOpen, now)
	}
	return current
}

func (c *circuit) enter(state resil.BreakerState, now time.Time) *phase {
	b, previous := c.breaker, c.phase.Load()
	next := newPhase(state, b.numbers.Load(), now)
	if state == resil.Open {
		next.counted = previous.counted
		b.openings.Add(1)
	}
	c.phase.Store(next)
	b.registry.announce(resil.Event{Kind: resil.BreakerChanged, Name: b.name, From: string(previous.state), To: string(state)})
	return next
}

func (p *phase) issueProbe(now time.Time) *probe {
	if p.unissued > 0 {
		p.unissued--
	} else if len(p.probing) > 0 && now.Sub(p.probing[0].admitted) >= p.numbers.Cooldown {
		p.probing = p.probing[1:] // written off
	} else {
		return nil
	}
	issued := &probe{admitted: now}
	p.probing = append(p.probing, issued)
	return issued
}

func (p *permit) report(health verdict, took time.Duration) {
	if p.circuit == nil {
		return
	}
	slow := p.phase.numbers.Slow > 0 && took > p.phase.numbers.Slow
	switch {
	case p.probe != nil:
		p.reportProbe(health, slow)
	case health != neutral:
		count(p.phase.failures, health == unhealthy)
		if p.phase.slow != nil {
			count(p.phase.slow, slow)
		}
		if health == unhealthy || slow || p.phase.tainted.Load() {
			p.checkWindow()
		}
	}
}

func count(counter circuitbreaker.CircuitBreaker[none], failed bool) {
	if failed {
		counter.RecordFailure()
	} else {
		counter.RecordSuccess()
	}
}

func (p *permit) checkWindow() {
	c, closed, now := p.circuit, p.phase, time.Now()
	defer c.breaker.registry.flush()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.phase.Load() != closed {
		return
	}
	// Set first, so that a success counted from here on is checked too.
	closed.tainted.Store(true)
	n := counts{failed: closed.failures.Metrics().Failures()}
	if closed.slow != nil {
		n.slow = closed.slow.Metrics().Failures()
	}
	n.attempts = closed.failures.Metrics().Executions()
	closed.counted, closed.countedAt = n, now
	closed.tainted.Store(n.failed+n.slow > 0)

	reaches := func(part uint, share Percent) bool {
		return part > 0 && float64(part)*100 >= float64(share)*float64(n.attempts)
	}
	if numbers := closed.numbers; n.attempts >= uint(numbers.Min) &&
		(reaches(n.failed, numbers.Failures) || reaches(n.slow, numbers.SlowRate)) {
		c.enter(resil.Open, now)
	}
}

func (p *permit) reportProbe(health verdict, slow bool) {
	c, trial := p.circuit, p.phase
	defer c.breaker.registry.flush()
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.Index(trial.probing, p.probe)
	if c.phase.Load() != trial || i < 0 {
		return
	}
	trial.probing = slices.Delete(trial.probing, i, i+1)
	if health == neutral {
		trial.unissued++
		return
	}
	// A slow probe fails, or a breaker that opened for slowness would close while that lasts.
	count(trial.failures, health == unhealthy || slow)
	trial.counted.attempts++
	if health == unhealthy {
		trial.counted.failed++
	}
	if slow {
		trial.counted.slow++
	}
	switch trial.failures.State() {
	case circuitbreaker.ClosedState:
		c.enter(resil.Closed, time.Now())
	case circuitbreaker.OpenState:
		c.enter(resil.Open, time.Now())
	case circuitbreaker.HalfOpenState:
	}
}

func (c *circuit) inspect(now time.Time) (resil.BreakerState, counts) {
	c.mu.Lock()
	defer c.mu.Unlock()
	current := c.catchUp(now)
	switch {
	case current.state != resil.Closed:
		return current.state, current.counted
	case !current.tainted.Load():
		return resil.Closed, counts{attempts: current.failures.Metrics().Executions()}
	case now.Sub(current.countedAt) > current.numbers.Window:
		// failsafe-go's windows move only when something is counted.
		return resil.Closed, counts{}
	}
	return resil.Closed, current.counted
}

// restsAt lets closed circuits be evicted, the least recently used first.
func (c *circuit) restsAt(now time.Time) time.Time {
	if c.phase.Load().state == resil.Closed {
		return c.lastUsed
	}
	return now.Add(time.Second)
}

package breaker

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
)

// A Permit is an admitted attempt's claim on a circuit. The zero value reports to nobody.
// It is started at most once, and then gets one report.
type Permit struct {
	circuit *circuit
	start   time.Time

	// These are for a fixed circuit.
	phase *phase
	place *time.Time // among that phase's probes, if it is one

	// These are for an automatic one, and guarded by its lock.
	auto          *automatic
	ticket        ticket
	flight        place // zero unless it may be found overdue
	waitsByDesign bool
	again         bool
	landed        bool // it is no longer waiting for the dependency
	overdue       bool // and was counted as failed before that
}

// Started says that the attempt began at now, after any wait for a token or a slot.
func (p *Permit) Started(ctx context.Context, r *Request, now time.Time) {
	p.start = now
	if p.auto == nil {
		return
	}
	c, a, t := p.circuit, p.auto, &p.ticket
	t.caller, p.waitsByDesign, p.again = r.caller(ctx, now), r.WaitsByDesign, r.Again
	c.mu.Lock()
	t.lane, t.start = a.lane(r.Lane), a.instant(now)
	if a.check(t.start) {
		c.follow(a, t.start)
	}
	if !r.WaitsByDesign && !r.RunsCaller {
		p.flight = a.flights.add(ctx, t, r.Slides)
	}
	c.unlock()
}

// Opened says that the attempt has returned a stream, which reports when it ends.
// From now on it lasts as long as its caller likes.
func (p *Permit) Opened() {
	if p.auto == nil {
		return
	}
	p.circuit.mu.Lock()
	defer p.circuit.unlock()
	p.land()
	p.waitsByDesign = true
	if p.ticket.resumed {
		p.circuit.dispatch(p.auto, p.ticket.start)
	}
}

// land ends the attempt's wait. Only its first call does anything.
func (p *Permit) land() {
	if p.landed {
		return
	}
	p.landed = true
	p.overdue = p.flight != place{} && !p.auto.flights.remove(p.flight)
	if !p.overdue {
		p.auto.free(&p.ticket)
	}
}

// Report says how the attempt ended. It is ignored if the circuit has since changed its kind or its phase.
func (p *Permit) Report(r health.Report) {
	c := p.circuit
	if c == nil {
		return
	}
	c.mu.Lock()
	if r.Verdict >= health.Unwell || r.Abandoned || r.Verdict == health.Failed && p.phase != nil {
		c.lastFailure = p.start.Add(r.Took)
	}
	switch {
	case p.auto != nil && p.auto == c.auto:
		p.reportAutomatic(r)
	case p.phase != nil && p.phase == c.phase:
		now := p.start.Add(r.Took)
		if state := c.phase.report(p, r, now); state != c.state {
			c.enterPhase(state, c.phase.Breaker, now)
		}
	}
	c.unlock()
}

func (p *Permit) reportAutomatic(r health.Report) {
	a, t := p.auto, &p.ticket
	p.land()
	switch {
	case t.lane == nil:
		return // it never started, and nothing was set aside for it
	case p.overdue && r.Verdict != health.Healthy:
		return // only an answer would be news
	}
	a.report(t, r, p.waitsByDesign)
	c, now := p.circuit, t.start+r.Took
	if r.Passing && !r.HungUp && r.Took < longWait && c.breaker.config.Load().Wait > 0 {
		a.hold.failed(&a.all, p.again, now)
	}
	if r.Verdict != health.Healthy || c.calm.Load() == nil || a.hold.busy() {
		c.follow(a, now)
	}
}

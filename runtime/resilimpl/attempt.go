package resilimpl

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/breaker"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/internal/pool"
	"github.com/resilgen/resilgen/runtime/resil"
)

// attempt is one invocation of the implementation or of a fallback, and what it holds.
type attempt struct {
	method *method
	caller context.Context
	number int   // from 1; zero for a fallback
	cause  error // for a fallback, the failure that it stands in for

	start     time.Time
	timeout   time.Duration // as declared; zero for none
	allowed   time.Duration // the timeout, or what total= has left of it
	waited    time.Duration // for its token and slot
	callbacks time.Duration // what earlier attempts spent in the caller's callbacks

	permit breaker.Permit
	slot   pool.Slot
}

// begin starts the clock of an attempt that has been admitted.
func (c *call) begin(a *attempt) {
	c.sent++
	c.handedOut = true
	a.method, a.caller, a.number, a.start = c.state, c.ctx, c.sent, c.now
	if c.arguments != nil {
		a.callbacks = callerTime(c.arguments)
	}
	if a.timeout = c.plan.Timeout.Attempt; a.timeout > 0 {
		a.allowed = max(1, min(a.timeout, c.totalLeft()))
	}
}

func (c *call) beginFallback(a *attempt, cause error) {
	c.handedOut = true
	timeout := c.plan.FallbackTimeout()
	*a = attempt{method: c.state, caller: c.ctx, cause: cause, start: time.Now(), timeout: timeout, allowed: timeout}
}

// parent returns the context that the attempt's own derives from.
func (a *attempt) parent() context.Context {
	if a.cause == nil {
		return a.caller
	}
	return marks.WithCause(a.caller, a.cause)
}

func (a *attempt) injectFault(ctx context.Context) error {
	if inject := a.method.registry.faults; inject != nil && a.number > 0 {
		return inject(ctx, a.method.client.name, a.method.name)
	}
	return nil
}

// judge works out what it means that the attempt returned err after took.
func (a *attempt) judge(err error, took time.Duration, arguments []Argument) (reply, health.Report) {
	e := a.evidence(succeeded, took)
	e.inCallback = callerTime(arguments) - a.callbacks
	if err != nil {
		e.kind = a.method.classify(err, arguments)
	}
	return a.weigh(&e, err)
}

// interrupted is judge for an attempt that has returned nothing to classify.
func (a *attempt) interrupted(kind replyKind, took time.Duration) (reply, health.Report) {
	e := a.evidence(kind, took)
	return a.weigh(&e, nil)
}

func (a *attempt) evidence(kind replyKind, took time.Duration) evidence {
	return evidence{kind: kind, took: took, timeout: a.timeout, allowed: a.allowed, waited: a.waited}
}

func (a *attempt) weigh(e *evidence, err error) (reply, health.Report) {
	if e.kind > expected {
		e.callerErr = ended(a.caller, a.start.Add(e.took))
	}
	outcome, report := e.judge()
	if outcome == resil.OutcomeTimeout {
		err = a.method.timeoutError(err)
	}
	return reply{outcome: outcome, err: err}, report
}

// classify sorts an error by the declared policy, so that live settings never change what is an answer.
func (m *method) classify(err error, arguments []Argument) replyKind {
	p := &m.declared
	for d := range deliveries(arguments) {
		switch {
		case !d.returned(err):
		case !d.Replay, !p.lists(err) && !p.unwell(err):
			return expected
		case !p.fromLibrary(err):
			return ofCallback
		}
	}
	switch {
	case p.expects(err):
		return expected
	case p.Breaker != nil && p.Breaker.On != nil:
		if !matchesAny(p.Breaker.On, err) {
			return unknown
		}
	case !p.unwell(err):
		return unknown
	}
	return unwell
}

// record counts an attempt that has ended and tells the observers.
func (a *attempt) record(r *reply, report health.Report, took time.Duration) {
	stats, kind := &a.method.stats, resil.AttemptEnded
	if a.number == 0 {
		kind = resil.FallbackEnded
		stats.fallbacks.Add(1)
		if !r.outcome.Answered() {
			stats.fallbacksFailed.Add(1)
		}
	} else {
		stats.latency.Add(took)
		if report.Verdict != health.Healthy {
			stats.countVerdict(report.Verdict, r.outcome.Answered())
		}
		if report.Verdict == health.TimedOut && r.outcome == resil.OutcomeTimeout {
			stats.timeouts.Add(1)
		}
	}
	if a.method.observed() {
		a.method.emit(a.caller, resil.Event{Kind: kind, Outcome: r.outcome, Err: r.err, Attempt: a.number, Duration: took})
	}
}

// endCall counts a call that has ended and tells the observers.
func (m *method) endCall(ctx context.Context, r *reply, attempts int, start time.Time) {
	m.stats.outcomes[r.outcome].Add(1)
	if m.observed() {
		m.emit(ctx, resil.Event{Kind: resil.CallEnded, Outcome: r.outcome, Err: r.err, Attempt: attempts, Duration: time.Since(start)})
	}
}

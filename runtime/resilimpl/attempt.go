package resilimpl

import (
	"context"
	"errors"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/breaker"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/internal/pool"
	"github.com/resilgen/resilgen/runtime/resil"
)

// attempt is one invocation of the implementation or of a fallback, and what it holds.
type attempt struct {
	number  int // from 1; zero for a fallback
	start   time.Time
	timeout time.Duration // zero for none
	permit  breaker.Permit
	slot    pool.Slot
	cause   error // for a fallback, the failure that it stands in for
}

// verdict is what an attempt says about the dependency's health.
type verdict uint8

const (
	neutral verdict = iota
	healthy
	unhealthy
)

func (a *attempt) report(v verdict, took time.Duration) health.Report {
	switch {
	case v == neutral:
		return health.Report{Took: took}
	case v == healthy:
		return health.Report{Verdict: health.Healthy, Took: took}
	case a.timeout > 0 && took >= a.timeout/2:
		return health.Report{Verdict: health.TimedOut, Took: took}
	}
	return health.Report{Verdict: health.Unwell, Took: took}
}

// parent returns the context that the attempt's own derives from.
func (a *attempt) parent(caller context.Context) context.Context {
	if a.cause == nil {
		return caller
	}
	return marks.WithCause(caller, a.cause)
}

// try runs one attempt on the caller's goroutine.
func try[T any](c *call, a *attempt, do func(context.Context) (T, error), e *ending) (value T) {
	if c.plan.Lasting {
		return tryLeased(c, a, do, e)
	}
	ctx := a.parent(c.ctx)
	var cancel context.CancelFunc
	if a.timeout > 0 {
		ctx, cancel = context.WithDeadline(ctx, a.start.Add(a.timeout))
	}
	var scope *marks.Scope
	if c.plan.repeats {
		scope = &marks.Scope{Context: ctx}
		ctx = scope
	}
	// These stand if the implementation, or a user's matcher, panics.
	*e = ending{outcome: resil.OutcomePanic}
	health, took := unhealthy, time.Duration(-1)
	defer func() {
		if cancel != nil {
			cancel()
		}
		if took < 0 {
			took = time.Since(a.start)
		}
		a.slot.Release(a.report(health, took))
		a.permit.Report(a.report(health, took))
		c.record(a, e, took)
	}()

	err := c.state.injectFault(ctx, a)
	if err == nil {
		value, err = do(ctx)
	}
	took = time.Since(a.start)
	health = c.judge(a, err, took, e)
	e.stopped = scope != nil && scope.Stopped()
	return value
}

// judge classifies what an attempt returned.
func (c *call) judge(a *attempt, err error, took time.Duration, e *ending) verdict {
	outcome, expected := resil.OutcomeOK, err != nil && c.expects(err)
	if expected {
		outcome = resil.OutcomeExpected
	}
	if err == nil || expected {
		e.outcome, e.err = outcome, err
		if a.timeout == 0 || took <= a.timeout {
			return healthy
		}
		if a.number > 0 {
			c.state.stats.overruns.Add(1)
		}
		return unhealthy
	}
	outcome, health := a.judgeFailure(c.ctx, c.plan, took)
	if outcome == resil.OutcomeTimeout {
		err = because(c.state.errs.timeout, err)
	}
	e.outcome, e.err = outcome, err
	return health
}

// judgeFailure decides whose fault a failure was: the dependency's or the caller's.
func (a *attempt) judgeFailure(caller context.Context, p *plan, took time.Duration) (resil.Outcome, verdict) {
	if a.timeout > 0 && took >= a.timeout {
		return resil.OutcomeTimeout, unhealthy
	}
	err := ended(caller, a.start.Add(took))
	if err == nil {
		return resil.OutcomeFailed, unhealthy
	}
	// A caller's short deadline says nothing about the dependency, unless the
	// attempt had a fair part of its own time.
	if deadline, _ := caller.Deadline(); errors.Is(err, context.DeadlineExceeded) &&
		(p.Timeout.Attempt == 0 || deadline.Sub(a.start) >= p.Timeout.Attempt/2) {
		return resil.OutcomeCanceled, unhealthy
	}
	return resil.OutcomeCanceled, neutral
}

func (c *call) expects(err error) bool {
	for _, arg := range c.arguments {
		if callback, ok := arg.(interface{ returned(error) bool }); ok && callback.returned(err) {
			return true
		}
	}
	// The declared policy, so that live settings never change what is an answer.
	return c.state.declared.expects(err)
}

// record counts an attempt that has ended and tells the observers.
func (c *call) record(a *attempt, e *ending, took time.Duration) {
	stats, kind := &c.state.stats, resil.AttemptEnded
	if a.number == 0 {
		kind = resil.FallbackEnded
		stats.fallbacks.Add(1)
		if !e.outcome.Answered() {
			stats.fallbacksFailed.Add(1)
		}
	} else {
		stats.latency.Add(took)
		if e.outcome == resil.OutcomeTimeout {
			stats.timeouts.Add(1)
		}
	}
	if c.state.observed() {
		c.state.emit(c.ctx, resil.Event{Kind: kind, Outcome: e.outcome, Err: e.err, Attempt: a.number, Duration: took})
	}
}

func (m *method) injectFault(ctx context.Context, a *attempt) error {
	if inject := m.client.registry.faults; inject != nil && a.number > 0 {
		return inject(ctx, m.client.name, m.name)
	}
	return nil
}

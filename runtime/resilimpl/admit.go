package resilimpl

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/breaker"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
)

// admit takes the breaker's permit, a token and a slot, in that order, and
// starts the clock of a, which is zero. If it cannot, it says why in refusal.
func (c *call) admit(a *attempt, maxWait time.Duration, refusal *reply) bool {
	m, p, asked := c.state, c.plan, c.elapsed
	if p.Timeout.Mode == policy.TimeoutObserve {
		a.observed = c.bounds.Attempt
	} else {
		a.timeout = c.bounds.Attempt
	}
	spent, runsCaller := callerTime(c.arguments)
	request := breaker.Request{
		Key: uint64(c.breakerKey), Lane: m.BreakerLane, Allowed: c.allowed(a.timeout),
		WaitsByDesign: c.bounds.Attempt == 0 || p.MayWait, Again: c.sent > 0,
		RunsCaller: runsCaller || c.seam.split, // the program runs between a split's waits
		Slides:     c.seam.present, Scarce: c.seam.scarce,
	}
	if !c.seam.underWay && !c.passGates(a, &request, maxWait, refusal) {
		return false
	}
	c.sent, c.handedOut, a.callbacks = c.sent+1, true, spent
	a.method, a.caller, a.number, a.start, a.waited = m, c.ctx, c.sent, c.now, c.elapsed-asked
	a.allowed, a.waitsByDesign, a.teachesHedge = c.allowed(a.timeout), request.WaitsByDesign, p.Hedge.Automatic()
	request.Allowed = a.allowed
	a.permit.Started(c.ctx, &request, c.now)
	return true
}

// passGates takes all that the policy asks for, or none of it.
func (c *call) passGates(a *attempt, request *breaker.Request, maxWait time.Duration, refusal *reply) bool {
	p := c.plan
	if p.Breaker != nil && !c.takePermit(a, request, maxWait, refusal) {
		return false
	}
	var token health.Ticket
	if p.Limit != nil && !c.takeToken(&token, maxWait, refusal) || p.Pool != nil && !c.takeSlot(a, maxWait, refusal) {
		release(token, health.Report{})
		release(a.slot, health.Report{})
		a.permit.Report(health.Report{})
		return false
	}
	if token != nil && p.Limit.Adaptive {
		a.token = token
	}
	return true
}

// allowed returns what total= has left of an attempt's timeout, or zero if it has none.
func (c *call) allowed(timeout time.Duration) time.Duration {
	if timeout == 0 {
		return 0
	}
	return max(1, min(timeout, c.totalLeft()))
}

func (c *call) takePermit(a *attempt, request *breaker.Request, maxWait time.Duration, refusal *reply) bool {
	p := c.plan
	if p.Breaker.Wait > 0 && maxWait > 0 {
		request.Repeatable = c.mayGoAgain()
		request.TimeLeft, request.MaxHold = c.timeLeft(), c.bounds.Hold-c.elapsed
	}
	decision := c.state.Breaker.Admit(c.ctx, request, c.now, &a.permit)
	switch {
	case decision.Held && c.endedWhileWaiting(refusal):
		a.permit.Report(health.Report{})
		return false
	case decision.Admitted:
		return true
	}
	// The pause keeps a loop from burning through its work. It is not for a call that has failed already, or may get another answer.
	if decision.Pause > 0 && c.sent == 0 && p.Fallback == nil && p.Stale == nil {
		_ = state.Sleep(c.ctx, min(decision.Pause, c.timeLeft()/2)) // it is refused whether or not the caller stays
	}
	c.refuse(refusal, resil.OutcomeOpen, c.state.errs.open)
	return false
}

func release(ticket health.Ticket, r health.Report) {
	if ticket != nil {
		ticket.Release(r)
	}
}

func (c *call) takeToken(token *health.Ticket, maxWait time.Duration, refusal *reply) bool {
	var waited bool
	*token, waited = c.state.Limit.Gate.Enter(c.ctx, &c.state.Method, uint64(c.limitKey), c.now, min(maxWait, c.totalLeft()))
	switch {
	case waited && c.endedWhileWaiting(refusal):
	case *token == nil:
		c.state.Limit.Refused.Add(1)
		c.refuse(refusal, resil.OutcomeRateLimited, c.state.errs.rateLimited)
	default:
		return true
	}
	return false
}

func (c *call) takeSlot(a *attempt, maxWait time.Duration, refusal *reply) bool {
	m, err := c.state, c.state.errs.poolFull
	a.slot, a.queued = m.Pool.Gate.Enter(c.ctx, &m.Method, uint64(c.poolKey), c.now, min(maxWait, c.totalLeft()))
	switch {
	case a.queued && c.endedWhileWaiting(refusal):
		m.Stats.QueueTimeouts.Add(1)
		return false
	case a.queued && c.totalLeft() <= 0:
		err = m.errs.queuedTooLong
	case a.slot != nil:
		return true
	}
	m.Pool.Refused.Add(1)
	c.refuse(refusal, resil.OutcomePoolFull, err)
	return false
}

// endedWhileWaiting reads the clock after a wait, and reports whether the caller has left.
func (c *call) endedWhileWaiting(refusal *reply) bool {
	c.readClock()
	err := ended(c.ctx, c.now)
	if err != nil {
		*refusal = c.state.left(err, context.Cause(c.ctx))
	}
	return err != nil
}

func (c *call) refuse(refusal *reply, outcome resil.Outcome, err *resil.Error) {
	*refusal = reply{outcome: outcome, err: err}
	c.state.Stats.Refused[outcome].Add(1)
	c.state.Emit(c.ctx, resil.Event{Kind: resil.Refused, Outcome: outcome, Err: err, Attempt: c.sent + 1})
}

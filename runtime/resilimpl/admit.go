package resilimpl

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
)

// admit takes the breaker's permit, a token and a slot, in that order, and
// starts the clock of a, which is zero. If it cannot, it says why in refusal.
func (c *call) admit(a *attempt, maxWait time.Duration, refusal *reply) bool {
	m, p, asked := c.state, c.plan, c.elapsed
	if p.Breaker != nil {
		if ok, pause := m.Breaker.Admit(uint64(c.breakerKey), m.BreakerLane, c.now, &a.permit); !ok {
			// The pause keeps a loop from burning through its work. It is not for a call that has failed already, or may get another answer.
			if pause > 0 && c.sent == 0 && p.Fallback == nil && p.Stale == nil {
				_ = state.Sleep(c.ctx, min(pause, c.timeLeft()/2)) // it is refused whether or not the caller stays
			}
			c.refuse(refusal, resil.OutcomeOpen, m.errs.open)
			return false
		}
	}
	var token health.Ticket
	if p.Limit != nil && !c.takeToken(&token, maxWait, refusal) || p.Pool != nil && !c.takeSlot(a, maxWait, refusal) {
		release(token, health.Report{})
		release(a.slot, health.Report{})
		a.permit.Report(health.Report{})
		return false
	}
	spent, runsCaller := callerTime(c.arguments)
	c.sent, c.handedOut, a.callbacks = c.sent+1, true, spent
	a.method, a.caller, a.number, a.start, a.waited = m, c.ctx, c.sent, c.now, c.elapsed-asked
	a.timeout, a.observed = p.Timeout.Enforced(), p.Timeout.Observed()
	if a.timeout > 0 {
		a.allowed = max(1, min(a.timeout, c.totalLeft()))
	}
	a.permit.Started(c.ctx, c.now, a.timeout, runsCaller)
	return true
}

func release(ticket health.Ticket, r health.Report) {
	if ticket != nil {
		ticket.Release(r)
	}
}

func (c *call) takeToken(token *health.Ticket, maxWait time.Duration, refusal *reply) bool {
	var waited bool
	switch *token, waited = c.state.Limit.Gate.Enter(c.ctx, &c.state.Method, uint64(c.limitKey), c.now, min(maxWait, c.totalLeft())); {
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
	switch a.slot, a.queued = m.Pool.Gate.Enter(c.ctx, &m.Method, uint64(c.poolKey), c.now, min(maxWait, c.totalLeft())); {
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

package resilimpl

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/pool"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
)

// admit takes the breaker's permit, a token and a slot, in that order, and
// starts a's clock. If it cannot, it says why in refusal.
func (c *call) admit(a *attempt, mayWait bool, refusal *reply) bool {
	m, p, asked := c.state, c.plan, c.elapsed
	*a = attempt{}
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
	var t state.Token
	if p.Limit != nil && !c.takeToken(&t, mayWait, refusal) || p.Pool != nil && !c.takeSlot(a, mayWait, refusal) {
		t.Refund(c.now)
		a.permit.Report(health.Report{})
		return false
	}
	spent, runsCaller := callerTime(c.arguments)
	c.sent, c.handedOut, a.callbacks = c.sent+1, true, spent
	a.method, a.caller, a.number, a.start, a.waited = m, c.ctx, c.sent, c.now, c.elapsed-asked
	if a.timeout = p.Timeout.Attempt; a.timeout > 0 {
		a.allowed = max(1, min(a.timeout, c.totalLeft()))
	}
	a.permit.Started(c.ctx, c.now, a.timeout, runsCaller)
	return true
}

func (c *call) takeToken(t *state.Token, mayWait bool, refusal *reply) bool {
	var maxWait time.Duration
	if mayWait && c.plan.Limit.Wait > 0 {
		// A token that comes at the deadline comes too late.
		maxWait = max(0, min(c.plan.Limit.Wait, c.timeLeft()-1))
	}
	taken, waited := c.state.Limit.Take(c.ctx, uint64(c.limitKey), c.now, maxWait)
	*t = taken
	if waited && c.endedWhileWaiting(refusal) {
		return false
	}
	if !t.Granted() {
		c.refuse(refusal, resil.OutcomeRateLimited, c.state.errs.rateLimited)
	}
	return t.Granted()
}

func (c *call) takeSlot(a *attempt, mayWait bool, refusal *reply) bool {
	s, u, err := &a.slot, c.state.Pool, c.state.errs.poolFull
	request := pool.Request{Key: uint64(c.poolKey), Lane: c.state.PoolLane}
	if u.Slots.TakeSpare(request, c.now, s) {
		return true
	}
	priority, ok := resil.PriorityOf(c.ctx)
	if !ok {
		priority = c.plan.Priority
	}
	var maxWait time.Duration
	if mayWait && c.plan.Pool.Queue > 0 {
		maxWait = min(c.plan.Pool.Wait, c.totalLeft())
	}
	granted, waited := u.Slots.Take(c.ctx, request, pool.Priority(priority), c.now, maxWait, s)
	if a.queued = waited; waited {
		u.Waits.Add(time.Since(c.now))
	}
	switch {
	case waited && c.endedWhileWaiting(refusal):
		c.state.Stats.QueueTimeouts.Add(1)
		s.Release(health.Report{})
		return false
	case waited && c.totalLeft() <= 0:
		s.Release(health.Report{})
		granted, err = false, c.state.errs.queuedTooLong
	}
	if !granted {
		u.Refused.Add(1)
		c.refuse(refusal, resil.OutcomePoolFull, err)
	}
	return granted
}

// endedWhileWaiting reads the clock after a wait, and reports whether the caller has left.
func (c *call) endedWhileWaiting(refusal *reply) bool {
	c.readClock()
	err := ended(c.ctx, c.now)
	if err != nil {
		*refusal = reply{outcome: resil.OutcomeCanceled, err: c.state.waitError(c.ctx, err)}
	}
	return err != nil
}

func (c *call) canceled(err error) reply {
	return reply{outcome: resil.OutcomeCanceled, err: c.state.contextError(err)}
}

func (c *call) refuse(refusal *reply, outcome resil.Outcome, err *resil.Error) {
	*refusal = reply{outcome: outcome, err: err}
	c.state.Stats.Refused[outcome].Add(1)
	if c.state.Observed() {
		c.state.Emit(c.ctx, resil.Event{Kind: resil.Refused, Outcome: outcome, Err: err, Attempt: c.sent + 1})
	}
}

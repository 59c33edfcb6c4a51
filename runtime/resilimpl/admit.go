package resilimpl

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/pool"
	"github.com/resilgen/resilgen/runtime/resil"
)

// admitFirst admits a call's first attempt, the only one that may wait for a
// token or a slot. If it cannot, it says why in refusal.
func (c *call) admitFirst(a *attempt, refusal *ending) bool {
	if err := ended(c.ctx, c.now); err != nil {
		*refusal = c.canceled(err)
		return false
	}
	return c.admit(a, refusal)
}

// admit takes the breaker's permit, a token and a slot, in that order, and starts a's clock.
func (c *call) admit(a *attempt, refusal *ending) bool {
	m, p := c.state, c.plan
	*a = attempt{}
	if p.Breaker != nil && !m.breaker.admit(c.breakerKey, m.breakerLane, c.now, &a.permit) {
		c.gaveUp = true
		c.refuse(refusal, resil.OutcomeOpen, m.errs.open)
		return false
	}
	var t token
	if p.Limit != nil && !c.takeToken(&t, refusal) || p.Pool != nil && !c.takeSlot(&a.slot, refusal) {
		t.Refund(c.now)
		a.permit.Report(health.Report{})
		return false
	}
	a.permit.Started(c.now)
	c.sent++
	c.handedOut = true
	a.number, a.start = c.sent, c.now
	if p.Timeout.Attempt > 0 {
		a.timeout = max(1, min(p.Timeout.Attempt, c.totalLeft()))
	}
	return true
}

func (c *call) takeToken(t *token, refusal *ending) bool {
	var maxWait time.Duration
	if c.sent == 0 && c.plan.Limit.Wait > 0 {
		// A token that comes at the deadline comes too late.
		maxWait = max(0, min(c.plan.Limit.Wait, c.timeLeft()-1))
	}
	taken, waited := c.state.limit.take(c.ctx, c.limitKey, c.now, maxWait)
	*t = taken
	if waited && c.endedWhileWaiting(refusal) {
		return false
	}
	if !t.Granted() {
		c.refuse(refusal, resil.OutcomeRateLimited, c.state.errs.rateLimited)
	}
	return t.Granted()
}

func (c *call) takeSlot(s *pool.Slot, refusal *ending) bool {
	u, err := c.state.pool, c.state.errs.poolFull
	request := pool.Request{Key: uint64(c.poolKey), Lane: c.state.poolLane}
	if u.slots.TakeSpare(request, c.now, s) {
		return true
	}
	priority, ok := resil.PriorityOf(c.ctx)
	if !ok {
		priority = c.plan.Priority
	}
	var maxWait time.Duration
	if c.sent == 0 && c.plan.Pool.Queue > 0 {
		maxWait = min(c.plan.Pool.Wait, c.totalLeft())
	}
	granted, waited := u.slots.Take(c.ctx, request, pool.Priority(priority), c.now, maxWait, s)
	if waited {
		u.waits.Add(time.Since(c.now))
	}
	if waited && c.endedWhileWaiting(refusal) {
		s.Release(health.Report{})
		return false
	}
	if waited && c.totalLeft() <= 0 {
		s.Release(health.Report{})
		granted, err = false, c.state.errs.queuedTooLong
	}
	if !granted {
		u.refused.Add(1)
		c.refuse(refusal, resil.OutcomePoolFull, err)
	}
	return granted
}

// endedWhileWaiting reads the clock after a wait, and reports whether the caller has left.
func (c *call) endedWhileWaiting(refusal *ending) bool {
	c.now = time.Now()
	err := ended(c.ctx, c.now)
	if err != nil {
		*refusal = c.canceled(err)
	}
	return err != nil
}

func (c *call) canceled(err error) ending {
	return ending{outcome: resil.OutcomeCanceled, err: c.state.contextError(err)}
}

func (c *call) refuse(refusal *ending, outcome resil.Outcome, err *resil.Error) {
	*refusal = ending{outcome: outcome, err: err}
	if c.state.observed() {
		c.state.emit(c.ctx, resil.Event{Kind: resil.Refused, Outcome: outcome, Err: err, Attempt: c.sent + 1})
	}
}

package resilimpl

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/pool"
	"github.com/resilgen/resilgen/runtime/resil"
)

func (c *call) takeToken(t *token, mayWait bool, refusal *reply) bool {
	var maxWait time.Duration
	if mayWait && c.plan.Limit.Wait > 0 {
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

func (c *call) takeSlot(s *pool.Slot, mayWait bool, refusal *reply) bool {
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
	if mayWait && c.plan.Pool.Queue > 0 {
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
	c.state.stats.refused[outcome].Add(1)
	if c.state.observed() {
		c.state.emit(c.ctx, resil.Event{Kind: resil.Refused, Outcome: outcome, Err: err, Attempt: c.sent + 1})
	}
}

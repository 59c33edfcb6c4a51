package resilimpl

import (
	"math/rand/v2"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// admitRetry pauses and admits another attempt, if the failure deserves one.
// Otherwise last stays the call's ending, so a refused retry never hides the real error.
func (c *call) admitRetry(a *attempt, last *ending) bool {
	retry := c.plan.Retry
	if retry == nil || last.stopped || last.outcome == resil.OutcomeCanceled {
		return false
	}
	// However it ends now, a call that has been retried must not be retried from above too.
	c.gaveUp = c.sent > 1
	if c.sent >= retry.Attempts || c.once || !c.reusable() || !matchesAny(retry.On, last.err) {
		c.gaveUp = c.gaveUp && c.sent >= retry.Attempts
		return false
	}
	hint := c.plan.retryAfter(last.err)
	if c.plan.Timeout.Attempt == 0 && hint > retry.MaxPause() {
		return false
	}
	pause := max(retry.pause(c.sent, rand.Float64()), hint)
	if c.now = time.Now(); pause >= c.timeLeft() || ended(c.ctx, c.now) != nil {
		return false
	}
	spent, ok := c.spendBudget(last.err)
	if !ok {
		c.gaveUp = true
		return false
	}
	if !c.pauseAndAdmit(a, last, pause) {
		c.state.client.budget.Refund(spent)
		return false
	}
	c.state.stats.retries.Add(1)
	return true
}

func (c *call) pauseAndAdmit(a *attempt, last *ending, pause time.Duration) bool {
	if !last.setAside() {
		return false
	}
	// Buffering a response takes time too.
	if c.now = time.Now(); pause >= c.timeLeft() {
		return false
	}
	if c.state.observed() {
		c.state.emit(c.ctx, resil.Event{Kind: resil.Retrying, Outcome: last.outcome, Err: last.err, Attempt: c.sent + 1, Duration: pause})
	}
	_ = sleep(c.ctx, pause) // ended reports it, and goes by the clock as well
	c.now = time.Now()
	if err := ended(c.ctx, c.now); err != nil {
		*last = ending{outcome: resil.OutcomeCanceled, err: because(c.state.ownError(err.Error()+" before a retry", err), last.err)}
		return false
	}
	if c.totalLeft() <= 0 || !c.rewind() {
		return false
	}
	var refusal ending
	if !c.admit(a, &refusal) {
		c.gaveUp = true
		return false
	}
	return true
}

// spendBudget takes one retry or hedge from the client's budget.
func (c *call) spendBudget(cause error) (spent time.Duration, ok bool) {
	spent = c.state.client.registry.age(c.now)
	if c.state.client.budget.Spend(spent, c.plan.MaxAttempts()) {
		return spent, true
	}
	c.state.stats.retriesDenied.Add(1)
	if c.state.observed() {
		c.state.emit(c.ctx, resil.Event{Kind: resil.BudgetExhausted, Err: cause, Attempt: c.sent + 1})
	}
	return spent, false
}

// pause returns pause n for a draw from [0, 1).
func (r Retry) pause(n int, draw float64) time.Duration {
	longest := r.LongestPause(n)
	return longest - time.Duration(float64(longest)*float64(r.Jitter)/100*draw)
}

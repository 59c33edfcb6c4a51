package resilimpl

import (
	"math/rand/v2"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// stop says why a call makes no further attempt.
type stop uint8

const (
	goOn        stop = iota
	stopNoRetry      // the policy calls for none
	stopUsedUp       // all attempts have been made

	// The rest are retries that the policy calls for, and that were given up.
	stopNoTime  // the pause would not end before the deadline
	stopBeneath // a wrapper or server beneath has given up
	stopBudget
	stopOpen
	stopRateLimited
	stopPoolFull

	stopCount
)

// denialReasons are the keys of [resil.MethodSnapshot.RetriesDeniedBy].
var denialReasons = map[stop]string{
	stopNoTime: "deadline", stopBeneath: "gave_up_beneath", stopBudget: "budget",
	stopOpen: resil.OutcomeOpen.String(), stopRateLimited: resil.OutcomeRateLimited.String(), stopPoolFull: resil.OutcomePoolFull.String(),
}

// refused reports whether one of the client's own policies denied the retry.
func (s stop) refused() bool { return s >= stopBudget }

// admitRetry pauses and admits another attempt, if the failure deserves one.
// Otherwise last stays the call's reply, so a refused retry never hides the real error.
func (c *call) admitRetry(a *attempt, last *reply) stop {
	retry := c.plan.Retry
	switch {
	case retry == nil, last.outcome == resil.OutcomeCanceled:
		return stopNoRetry
	case c.sent >= retry.Attempts:
		return stopUsedUp
	case c.once, !c.reusable(), !matchesAny(retry.On, last.err):
		return stopNoRetry
	}
	why := c.pauseAndAdmit(a, last)
	if why == goOn {
		c.state.stats.retries.Add(1)
	}
	return c.deny(why, last.err)
}

func (c *call) pauseAndAdmit(a *attempt, last *reply) (why stop) {
	retry, hint := c.plan.Retry, c.plan.retryAfter(last.err)
	pause := max(retry.pause(c.sent, rand.Float64()), hint)
	c.readClock()
	switch {
	case last.stopped:
		return stopBeneath
	case ended(c.ctx, c.now) != nil:
		return stopNoRetry
	case pause >= c.timeLeft(), c.plan.Timeout.Attempt == 0 && hint > retry.MaxPause():
		return stopNoTime
	}
	spent, ok := c.spendBudget()
	if !ok {
		return stopBudget
	}
	defer func() {
		if why != goOn {
			c.state.client.budget.Refund(spent)
		}
	}()
	if !last.setAside() {
		return stopNoRetry
	}
	if c.readClock(); pause >= c.timeLeft() { // buffering a response takes time too
		return stopNoTime
	}
	if c.state.observed() {
		c.state.emit(c.ctx, resil.Event{Kind: resil.Retrying, Outcome: last.outcome, Err: last.err, Attempt: c.sent + 1, Duration: pause})
	}
	_ = sleep(c.ctx, pause) // ended reports it, and goes by the clock as well
	if c.readClock(); ended(c.ctx, c.now) == nil {
		why = c.admitAgain(a, true)
	}
	if err := ended(c.ctx, c.now); err != nil {
		*last = reply{outcome: resil.OutcomeCanceled, err: because(c.state.leftWaiting(c.ctx, err, " before a retry"), last.err)}
		return stopNoRetry
	}
	return why
}

// admitAgain admits a retry or a hedge.
func (c *call) admitAgain(a *attempt, mayWait bool) stop {
	var refusal reply
	switch {
	case c.totalLeft() <= 0:
		return stopNoTime
	case !c.rewind():
		return stopNoRetry
	case c.admit(a, mayWait, &refusal):
		return goOn
	}
	switch refusal.outcome {
	case resil.OutcomeOpen:
		return stopOpen
	case resil.OutcomeRateLimited:
		return stopRateLimited
	case resil.OutcomePoolFull:
		return stopPoolFull
	default:
		return stopNoRetry
	}
}

// deny counts a retry or hedge that was called for and given up, and returns why.
func (c *call) deny(why stop, cause error) stop {
	if why >= stopNoTime {
		c.state.stats.retriesDenied[why].Add(1)
	}
	if why == stopBudget && c.state.observed() {
		c.state.emit(c.ctx, resil.Event{Kind: resil.BudgetExhausted, Err: cause, Attempt: c.sent + 1})
	}
	return why
}

// spendBudget takes one retry or hedge from the client's budget, and says when it did.
func (c *call) spendBudget() (spent time.Duration, ok bool) {
	spent = c.state.registry.age(c.now)
	return spent, c.state.client.budget.Spend(spent, c.plan.MaxAttempts())
}

// pause returns pause n for a draw from [0, 1).
func (r Retry) pause(n int, draw float64) time.Duration {
	longest := r.LongestPause(n)
	return longest - time.Duration(float64(longest)*float64(r.Jitter)/100*draw)
}

// reusable reports whether the arguments could serve another attempt or a fallback.
func (c *call) reusable() bool {
	if !c.handedOut {
		return true
	}
	for _, arg := range c.arguments {
		if !arg.Reusable() {
			return false
		}
	}
	return !c.usedUp
}

// rewind readies the arguments for another attempt or a fallback.
func (c *call) rewind() bool {
	if !c.handedOut {
		return true
	}
	if !c.reusable() {
		return false
	}
	for _, arg := range c.arguments {
		if !arg.Rewind() {
			c.usedUp = true
			return false
		}
	}
	c.handedOut = false
	return true
}

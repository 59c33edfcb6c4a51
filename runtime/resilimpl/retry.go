package resilimpl

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
)

// admitRetry pauses and admits another attempt, if the failure deserves one.
// Otherwise last stays the call's reply, so a refused retry never hides the real error.
func (c *call) admitRetry(a *attempt, last *reply) (admitted bool) {
	pause, ridesOut := c.outagePause(last)
	if ridesOut {
		c.excused++
		admitted = c.pauseAndAdmit(a, last, pause)
	} else {
		admitted = c.retryByPolicy(a, last)
	}
	if admitted {
		c.state.Stats.Retries.Add(1)
	}
	return admitted
}

func (c *call) retryByPolicy(a *attempt, last *reply) (admitted bool) {
	retry := c.plan.Retry
	switch {
	case retry == nil, last.outcome == resil.OutcomeCanceled:
		return false
	case c.counted() >= retry.Attempts:
		c.exhausted = c.sent > 1
		return false
	case c.once, !c.reusable(), !matchesAny(retry.On, last.err):
		return false
	}
	longest, hint := retry.LongestPause(c.counted()), c.state.retryAfter(last.err)
	pause := max(hint, longest-time.Duration(float64(longest)*float64(retry.Jitter)/100*rand.Float64()))
	c.readClock()
	switch {
	case last.retriedBeneath, hint == policy.Forever: // that is how a server forbids a retry
		return c.deny(state.DeniedBeneath)
	case ended(c.ctx, c.now) != nil:
		return false
	case pause >= c.timeLeft(), c.bounds.Total == 0 && hint > retry.MaxPause():
		return c.deny(state.DeniedByDeadline)
	}
	return c.withinBudget(last.err, func() bool { return c.pauseAndAdmit(a, last, pause) })
}

func (c *call) pauseAndAdmit(a *attempt, last *reply, pause time.Duration) bool {
	if !last.setAside() {
		return false
	}
	c.readClock()
	if pause >= c.timeLeft() { // buffering a response takes time too
		return c.deny(state.DeniedByDeadline)
	}
	c.state.Emit(c.ctx, resil.Event{Kind: resil.Retrying, Outcome: last.outcome, Err: last.err, Attempt: c.sent + 1, Duration: pause})
	_ = state.Sleep(c.ctx, pause) // ended reports it, and goes by the clock as well
	c.readClock()
	if ended(c.ctx, c.now) == nil && c.admitAgain(a, policy.Forever) {
		return true
	}
	if err := ended(c.ctx, c.now); err != nil {
		*last = reply{outcome: resil.OutcomeCanceled, err: because(c.state.leftWaiting(err, context.Cause(c.ctx), " before a retry"), last.err)}
	}
	return false
}

// withinBudget runs admit if the client's budget has room for a retry or hedge.
// One that is not admitted costs the budget nothing.
func (c *call) withinBudget(cause error, admit func() bool) bool {
	budget, now := &c.state.Client.Budget, c.state.Registry.Age(c.now)
	if !budget.Spend(now, c.plan.MaxAttempts()) {
		c.state.Emit(c.ctx, resil.Event{Kind: resil.BudgetExhausted, Err: cause, Attempt: c.sent + 1})
		return c.deny(state.DeniedByBudget)
	}
	admitted := admit()
	if !admitted {
		budget.Refund(now)
	}
	return admitted
}

var denials = map[resil.Outcome]state.Denial{
	resil.OutcomeOpen: state.DeniedByBreaker, resil.OutcomeRateLimited: state.DeniedByLimit, resil.OutcomePoolFull: state.DeniedByPool,
}

// admitAgain admits a retry or a hedge.
func (c *call) admitAgain(a *attempt, maxWait time.Duration) bool {
	var refusal reply
	*a = attempt{}
	switch {
	case c.totalLeft() <= 0:
		return c.deny(state.DeniedByDeadline)
	case !c.rewind():
		return false
	case c.admit(a, maxWait, &refusal):
		return true
	}
	return refusal.outcome.Refused() && c.deny(denials[refusal.outcome])
}

// deny counts a retry or hedge that was called for and given up. It returns false.
func (c *call) deny(why state.Denial) bool {
	c.state.Stats.Denied[why].Add(1)
	// Where our own policies refuse a retry, one from further up would only go round them.
	c.exhausted = c.sent > 1 || c.plan.Retry != nil && why >= state.DeniedByBudget
	return false
}

// reusable reports whether the arguments could serve another attempt or a fallback.
func (c *call) reusable() bool {
	return !c.handedOut || !c.usedUp && !slices.ContainsFunc(c.arguments, func(arg Argument) bool { return !arg.Reusable() })
}

// rewind readies the arguments for another attempt or a fallback.
func (c *call) rewind() bool {
	if c.handedOut {
		c.usedUp = !c.reusable() || slices.ContainsFunc(c.arguments, func(arg Argument) bool { return !arg.Rewind() })
		c.handedOut = c.usedUp
	}
	return !c.handedOut
}

// warnCallers tells the wrappers and middleware above a failed call whether it has given up.
func (c *call) warnCallers(last *reply) {
	switch {
	case last.outcome == resil.OutcomeCanceled:
	case last.outcome == resil.OutcomeOpen, last.retriedBeneath, c.exhausted, c.sent > 1 && c.plan.Hedge != nil:
		marks.MarkRetried(c.ctx, last.err)
	default:
		marks.MarkFailed(c.ctx)
	}
}

// retriedBeneath reports whether err passes up a failure that something beneath the attempt has given up on.
func retriedBeneath(scope *marks.Scope, err error) bool {
	return scope != nil && (scope.Stopped() || slices.ContainsFunc(scope.Retried(), func(cause error) bool {
		// A response is passed up as an error with its status. The text finds a cause that was wrapped with ": %v".
		status := resil.StatusCode(cause)
		return errors.Is(err, cause) || status != 0 && status == resil.StatusCode(err) || strings.Contains(": "+err.Error(), ": "+cause.Error())
	}))
}

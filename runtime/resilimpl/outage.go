package resilimpl

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/breaker"
	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/resil"
)

// This file is how a call that has failed rides out a young outage, under a breaker with wait=.
// The breaker then paces the attempts, so they use up neither the call's own nor the client's budget.

// leastOutagePause keeps a call that the breaker does not hold from going round without a rest.
const leastOutagePause = 10 * time.Millisecond

// counted returns the attempts that count against the policy's.
func (c *call) counted() int { return c.sent - c.excused }

// mayGoAgain reports whether the call could follow a failure in an outage with another attempt.
func (c *call) mayGoAgain() bool {
	return c.seam.present && !c.seam.split || c.plan.Retry != nil && !c.once && !c.usedUp
}

// outagePause reports whether the failure is one to ride out, and how long to pause before asking the breaker again.
func (c *call) outagePause(last *reply) (pause time.Duration, ridesOut bool) {
	if c.bounds.Hold == 0 || last.outcome != resil.OutcomeFailed || last.retriedBeneath || !c.reusable() {
		return 0, false
	}
	// Only a connection sees a single request, so only there does a failed dial prove that nothing was sent.
	unsent := c.seam.present && errinfo.NeverSent(last.err)
	retried := c.plan.Retry != nil && !c.once && matchesAny(c.plan.Retry.On, last.err)
	if !unsent && !retried || !c.state.transient(last.err) || c.state.retryAfter(last.err) > 0 {
		return 0, false
	}
	c.readClock()
	switch c.state.Breaker.Stage(uint64(c.breakerKey), c.now) {
	case breaker.Holding:
		pause, ridesOut = leastOutagePause, true
	case breaker.Idle: // as when one host of several is dead
		pause, ridesOut = max(leastOutagePause, c.elapsed/2), unsent
	case breaker.Spent:
	}
	return pause, ridesOut && pause < min(c.bounds.Hold-c.elapsed, c.timeLeft())
}

package resilimpl

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// arrival is what the caller hears of an attempt on another goroutine.
type arrival[T any] struct {
	lease     *Lease
	value     T
	err       error
	abandoned bool // detached, and still running now that its context has ended
	crashed   bool // it panicked, or called runtime.Goexit if panicked is nil
	panicked  any
}

// racers are the attempts of one call that are out on their own goroutines.
type racers[T any] struct {
	do       func(context.Context) (T, error)
	arrivals chan arrival[T]
	leases   []*Lease
	out      int
}

// race runs an attempt on its own goroutine, hedges it if the policy says so,
// and returns the first answer or else the best failure.
func race[T any](c *call, first *attempt, do func(context.Context) (T, error)) (best result[T]) {
	r := racers[T]{do: do, arrivals: make(chan arrival[T], c.hedges()+1)}
	defer r.dismiss(c, &best)
	r.launch(c, first)

	var hedge <-chan time.Time
	if c.hedges() > 0 {
		hedge = time.After(c.plan.Hedge.Delay)
	}
	for r.out > 0 {
		select {
		case <-hedge:
			var a attempt
			if c.admitHedge(&a) {
				r.launch(c, &a)
				if c.sent <= c.hedges() {
					hedge = time.After(c.plan.Hedge.Delay)
				}
			}
		case arrived := <-r.arrivals:
			r.out--
			next := arrived.settle(c)
			if next.stopped {
				hedge = nil
			}
			if best.inResult && !next.inResult && !next.outcome.Answered() {
				next.discard()
				continue
			}
			best.discard()
			if best = next; best.outcome.Answered() {
				return best
			}
			if r.out > 0 {
				best.setAside()
			}
		}
	}
	c.gaveUp = c.gaveUp || c.plan.Hedge != nil && c.sent > 1
	return best
}

func (c *call) hedges() int {
	if c.plan.Hedge == nil || c.once {
		return 0
	}
	return c.plan.Hedge.Extra
}

func (c *call) admitHedge(a *attempt) bool {
	if c.now = time.Now(); ended(c.ctx, c.now) != nil || c.totalLeft() <= 0 || !c.reusable() {
		return false
	}
	spent, ok := c.spendBudget(nil)
	if !ok {
		return false
	}
	var refusal ending
	if !c.rewind() || !c.admit(a, &refusal) {
		c.state.client.budget.Refund(spent)
		return false
	}
	c.state.stats.hedges.Add(1)
	if c.state.observed() {
		c.state.emit(c.ctx, resil.Event{Kind: resil.Hedging, Attempt: a.number})
	}
	return true
}

// launch starts an attempt. Exactly one arrival follows: its own or, if it is
// detached and its context ends first, word that it was abandoned.
func (r *racers[T]) launch(c *call, a *attempt) {
	lease := c.newLease(a)
	r.leases = append(r.leases, lease)
	r.out++
	do, arrivals, m := r.do, r.arrivals, c.state

	var reported atomic.Bool
	stopWatching := func() bool { return true }
	if c.plan.Timeout.Detach {
		stopWatching = context.AfterFunc(&lease.ctx, func() {
			if reported.CompareAndSwap(false, true) {
				arrivals <- arrival[T]{lease: lease, abandoned: true}
			}
		})
	}
	go func() {
		arrived := arrival[T]{lease: lease, crashed: true}
		defer func() {
			arrived.panicked = recover()
			stopWatching()
			if reported.CompareAndSwap(false, true) {
				arrivals <- arrived
			} else {
				arrived.cleanUpLate(m)
			}
		}()
		if arrived.err = m.injectFault(&lease.ctx, &lease.attempt); arrived.err == nil {
			arrived.value, arrived.err = do(&lease.ctx)
		}
		arrived.crashed = false
		if arrived.err == nil && !lease.plan.Lasting {
			// The static type has no Close, but the dynamic one may.
			lease.keepIfCloser(arrived.value)
		}
	}()
}

// settle judges an arrival on the caller's goroutine.
func (a *arrival[T]) settle(c *call) (r result[T]) {
	switch {
	case a.crashed:
		a.lease.drop(c, resil.OutcomePanic, unhealthy)
		a.raise()
	case a.abandoned:
		a.lease.abandon(c, &r.ending)
	case a.lease.settle(c, a.err, &r.ending):
		r.value = a.value
	}
	return r
}

// dismiss cancels the attempts that are still out, waits for them and closes their results.
func (r *racers[T]) dismiss(c *call, best *result[T]) {
	if r.out == 0 {
		return
	}
	for _, lease := range r.leases {
		if lease != best.lease {
			lease.cancel()
		}
	}
	var crash *arrival[T]
	for ; r.out > 0; r.out-- {
		loser := <-r.arrivals
		switch {
		case loser.abandoned:
			loser.lease.report(neutral, 0)
			c.record(&loser.lease.attempt, &ending{outcome: resil.OutcomeCanceled}, time.Since(loser.lease.attempt.start))
		case loser.crashed:
			loser.lease.drop(c, resil.OutcomePanic, unhealthy)
			crash = &loser
		default:
			loser.lease.drop(c, resil.OutcomeCanceled, neutral)
		}
	}
	if crash != nil {
		best.discard()
		crash.raise()
	}
}

// raise repeats on the caller's goroutine what ended the attempt's.
func (a *arrival[T]) raise() {
	if a.panicked == nil {
		runtime.Goexit()
	}
	panic(a.panicked)
}

// cleanUpLate runs on the goroutine of an attempt whose caller has left.
func (a *arrival[T]) cleanUpLate(m *method) {
	defer a.lease.discard()
	if a.panicked != nil {
		m.client.registry.Logger().Error("resil: a detached attempt panicked after its caller had left",
			"client", m.client.name, "method", m.name, "panic", a.panicked, "stack", string(debug.Stack()))
	}
	overran := time.Since(a.lease.attempt.start) > a.lease.attempt.timeout
	if overran && !a.crashed && (a.err == nil || m.declared.expects(a.err)) {
		m.stats.overruns.Add(1)
	}
}

// abandon judges a detached attempt that is still running. It keeps its slot,
// which bounds the goroutines left behind.
func (l *Lease) abandon(c *call, e *ending) {
	a := &l.attempt
	took := time.Since(a.start)
	outcome, health := a.judgeFailure(c.ctx, c.plan, took)
	cause := context.Cause(&l.ctx)
	if outcome == resil.OutcomeCanceled {
		*e = c.canceled(ended(c.ctx, a.start.Add(took)))
	} else if errors.Is(cause, context.DeadlineExceeded) {
		*e = ending{outcome: resil.OutcomeTimeout, err: c.state.errs.timeout}
	} else {
		*e = c.canceled(cause)
	}
	e.stopped = l.ctx.Stopped()
	l.report(health, took)
	c.record(a, e, took)
}

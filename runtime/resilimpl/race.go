package resilimpl

import (
	"context"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/resil"
)

// runner is an attempt on a goroutine of its own.
type runner[T any] struct {
	*Kept
	// claimed decides who deals with what the attempt returns: the call, if the
	// attempt sets it first, and otherwise the attempt's own goroutine.
	claimed atomic.Bool

	value    T
	err      error
	crashed  bool // it panicked, or called runtime.Goexit if panicked is nil
	panicked any
}

// arrival tells the call that a runner has returned or, if it is abandoned,
// that it is detached and still running now that its context has ended.
type arrival[T any] struct {
	*runner[T]
	abandoned bool
}

// runners are the attempts of one call that are out together.
type runners[T any] struct {
	do       func(context.Context) (T, error)
	arrivals chan arrival[T]
	all      []*runner[T]
	out      int
}

// race runs an attempt on its own goroutine, and hedges it if the policy says
// so. It leaves the first answer in best, or else the failure that says most.
func race[T any](c *call, first *attempt, do func(context.Context) (T, error), best *result[T]) {
	if c.plan.Hedge.Automatic() && !c.plan.Timeout.Detach {
		tryEscorted(c, first, do, best)
		return
	}
	r := runners[T]{do: do, arrivals: make(chan arrival[T], c.hedges()+1)}
	defer r.dismiss()
	r.await(c, r.launch(c, first), best)
}

// await takes in the attempts as they return, and starts another whenever hedge says so.
func (r *runners[T]) await(c *call, hedge <-chan time.Time, best *result[T]) {
	*best = result[T]{}
	for r.out > 0 {
		select {
		case <-hedge:
			hedge = r.hedge(c, nil)
		case arrived := <-r.arrivals:
			r.out--
			next := arrived.result(c)
			if next.outcome.Answered() {
				if arrived.runner != r.all[0] {
					r.won(c, &arrived.attempt)
				}
				best.discard()
				*best = next
				return
			}
			pushedBack := next.retriedBeneath || c.state.retryAfter(next.err) > 0
			worthAnother := hedge != nil && next.outcome != resil.OutcomeCanceled && c.state.transient(next.err)
			cause := next.err
			if saysMore(&next.reply, &best.reply) {
				*best, next = next, *best
			}
			next.discard()
			if pushedBack {
				hedge = nil
			} else if worthAnother && best.setAside() {
				hedge = r.hedge(c, cause)
			}
			if r.out > 0 {
				best.setAside()
			}
		}
	}
}

// saysMore reports whether the caller should get the later of two failures. An
// attempt whose effect is unknown says more than a response, which reads as "not done".
func saysMore(later, earlier *reply) bool {
	switch {
	case earlier.err == nil, later.inResult == earlier.inResult:
		return true
	case later.inResult:
		return errinfo.NeverSent(earlier.err)
	}
	return !errinfo.NeverSent(later.err)
}

func (c *call) hedges() int {
	if c.plan.Hedge == nil || c.once {
		return 0
	}
	return c.plan.Hedge.Most()
}

// hedge starts another attempt if it may. A hedge never waits for a token or a slot.
func (r *runners[T]) hedge(c *call, cause error) (next <-chan time.Time) {
	c.readClock()
	if ended(c.ctx, c.now) != nil || !c.reusable() {
		return nil
	}
	if c.plan.Hedge.Automatic() && !c.state.Hedging.Spend() {
		// Other calls may yet show that hedges help. It asks again when it has waited twice as long.
		return time.After(max(c.hedgeDelay(), c.now.Sub(r.all[0].attempt.start)))
	}
	var a attempt
	if !c.withinBudget(cause, func() bool { return c.admitAgain(&a, 0) }) {
		return nil
	}
	c.state.Stats.Hedges.Add(1)
	c.state.Emit(c.ctx, resil.Event{Kind: resil.Hedging, Attempt: a.number})
	next = r.launch(c, &a)
	if next != nil && len(r.all) == 2 && c.plan.Hedge.Automatic() && c.state.Hedging.Pairs() {
		return r.hedge(c, cause)
	}
	return next
}

// launch starts an attempt, and returns when the next hedge is due, or nil.
func (r *runners[T]) launch(c *call, a *attempt) (hedge <-chan time.Time) {
	ctx := c.newContext(a, true)
	run := &runner[T]{Kept: a.kept, crashed: true}
	r.all = append(r.all, run)
	r.out++
	do, arrivals := r.do, r.arrivals // so that r stays on the stack

	stopWatching := func() bool { return true }
	if c.plan.Timeout.Detach {
		stopWatching = run.lease.AfterFunc(func() {
			if run.claim() {
				arrivals <- arrival[T]{runner: run, abandoned: true}
			}
		})
	}
	go func() {
		defer func() {
			run.panicked = recover()
			stopWatching()
			run.handIn(arrivals)
		}()
		run.value, run.err = invoke(ctx, &run.attempt, do)
		run.crashed = false
	}()
	if delay := c.hedgeDelay(); delay > 0 {
		return time.After(delay)
	}
	return nil
}

// hedgeDelay returns how long the attempt that has just started may run before the next, or zero if none may follow.
func (c *call) hedgeDelay() time.Duration {
	switch {
	case c.counted() > c.hedges():
		return 0
	case c.plan.Hedge.Automatic():
		return c.state.Hedging.Delay()
	}
	return c.plan.Hedge.Delay
}

// won takes in a hedge that has brought the call's answer.
func (r *runners[T]) won(c *call, a *attempt) {
	c.state.Stats.HedgesWon.Add(1)
	// A quick hedge has taken the place of an attempt that was stuck, so there is no overload. Without
	// the refund, the budget could not cover a sick host that gets more than a tenth of the calls.
	if !c.plan.Hedge.Automatic() || !c.state.Hedging.Won(time.Since(a.start)) {
		return
	}
	for _, hedge := range r.all[1:] {
		c.state.Client.Budget.Refund(c.state.Registry.Age(hedge.attempt.start))
	}
}

// handIn gives an attempt that has ended to its call, or cleans up after one that the call no longer waits for.
func (r *runner[T]) handIn(arrivals chan<- arrival[T]) {
	late := !r.claim()
	if r.panicked != nil {
		// The value goes to the caller as it is, so only the log can say where it began.
		r.attempt.method.logPanic(r.panicked, late)
	}
	if late {
		r.cleanUp()
	} else {
		arrivals <- arrival[T]{runner: r}
	}
}

func (r *runner[T]) claim() bool { return r.claimed.CompareAndSwap(false, true) }

// result judges an arrival on the goroutine that runs the race.
func (a arrival[T]) result(c *call) (r result[T]) {
	if !a.abandoned {
		collect(&a.ctx, c, &a.attempt, &r, a.returns)
		return r
	}
	// It keeps its slot until it returns, which bounds the goroutines left behind.
	r.reply = a.attempt.interrupt(missing)
	if r.outcome == resil.OutcomeCanceled {
		r.reply = c.state.left(ended(&a.ctx, time.Now()), nil)
	}
	return r
}

// returns repeats on that goroutine how the attempt's ended.
func (r *runner[T]) returns(context.Context) (T, error) {
	if r.crashed {
		rethrow(r.panicked)
	}
	return r.value, r.err
}

// dismiss cancels the attempts that are still out. It waits for none: each
// keeps its slot until it returns, and then gives back its own result.
func (r *runners[T]) dismiss() {
	for _, run := range r.all {
		if run.claim() {
			r.out--
			run.attempt.interrupt(lost)
			run.lease.Cancel()
		}
	}
	for ; r.out > 0; r.out-- { // these have arrived meanwhile
		if loser := <-r.arrivals; loser.abandoned {
			loser.attempt.interrupt(lost)
		} else {
			loser.attempt.drop(lost)
		}
	}
}

// cleanUp runs on the goroutine of an attempt that the call no longer waits for.
func (r *runner[T]) cleanUp() {
	defer r.lease.Discard()
	a, took := &r.attempt, time.Since(r.attempt.start)
	r.mu.Lock()
	r.report.Took = took // the pool learns how long it really took
	r.mu.Unlock()
	if !r.crashed && a.timeout > 0 && took > a.timeout && (r.err == nil || a.method.classify(r.err, nil) == expected) {
		a.method.Stats.Overruns.Add(1)
	}
}

// logPanic must run on the goroutine that panicked, before its stack unwinds.
func (m *method) logPanic(value any, late bool) {
	message := "resil: an attempt panicked on its own goroutine"
	if late {
		message = "resil: a detached attempt panicked after its caller had left"
	}
	m.Registry.Logger().Error(message, "client", m.Client.Name, "method", m.Name, "panic", value, "stack", string(debug.Stack()))
}

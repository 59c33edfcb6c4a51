package resilimpl

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
)

// This file is one call, from the outside in:
//
//	fallback( total( retry or hedge( breaker( limit( pool( timeout( next )))))))

// call is the state of one call. It stays on the caller's stack.
type call struct {
	Method
	plan  *plan
	ctx   context.Context
	start time.Time

	// The latest reading of the clock is reused, because readings are costly. A success needs two.
	now     time.Time
	elapsed time.Duration // from start to now

	sent      int  // attempts started
	handedOut bool // the arguments have been in use since they were last rewound
}

// run makes a call. It is given the implementation as either direct or spawned:
// they are separate so that only the one that goes to another goroutine escapes.
func run[T any](ctx context.Context, m *Method, direct, spawned func(context.Context) (T, error),
	fallbacks int, fallback func(context.Context, int) (T, error),
) (T, error) {
	var c call
	c.open(ctx, m)
	var last result[T]
	final := &panicked // unless the next lines return
	defer func() { c.finish(final) }()

	why := repeat(&c, &last, direct, spawned)
	if !last.outcome.Answered() {
		giveWay(&c, &last, why, fallbacks, fallback)
	}
	final = &last.reply
	return last.value, last.callerError()
}

// callerError returns the error that a call ends with.
func (r *reply) callerError() error {
	if r.inResult {
		return nil
	}
	return withoutDetail(r.err)
}

// giveWay is what follows attempts that have failed: the fallbacks, and else a warning to the callers.
func giveWay[T any](c *call, last *result[T], why stop, fallbacks int, fallback func(context.Context, int) (T, error)) {
	if fallbacks > 0 {
		fallBack(c, last, fallbacks, fallback)
	}
	if !last.outcome.Answered() {
		c.warnCallers(why, &last.reply)
	}
}

// fallBack tries the fallbacks in order. It replaces last with the first
// answer, or adds their failures to it.
func fallBack[T any](c *call, last *result[T], count int, fallback func(context.Context, int) (T, error)) {
	if last.outcome == resil.OutcomeCanceled {
		return
	}
	policy, cause := c.plan.Fallback, last.err
	previous := cause
	if last.outcome.Refused() {
		previous = marks.Refusal{Err: cause}
	}
	// A fallback's failed response would hide that the write may have happened.
	takesResponse := !policy.Writes || last.outcome.Refused()
	failures := []error{cause}
	for i := range count {
		if (i == 0 || policy.Writes) && policy.On != nil && !matchesAny(policy.On, previous) {
			break
		}
		if c.readClock(); ended(c.ctx, c.now) != nil || !c.rewind() {
			break
		}
		if i == 0 {
			last.setAside()
		}
		var a attempt
		c.beginFallback(&a, cause)
		var next result[T]
		try(c, &a, func(ctx context.Context) (T, error) { return fallback(ctx, i) }, &next)
		switch {
		case next.outcome.Answered():
			last.discard()
			*last = next
			last.outcome = resil.OutcomeFallback
			return
		case next.inResult && !last.inResult && takesResponse:
			next.setAside()
			*last = next
		default:
			next.discard()
		}
		previous, failures = next.err, append(failures, next.err)
	}
	if len(failures) > 1 && !last.inResult {
		last.err = c.state.fallbackError(failures)
	}
}

// repeat makes attempts until one answers or no other may follow, and says why
// it stopped. The result that the caller should get is left in last.
func repeat[T any](c *call, last *result[T], direct, spawned func(context.Context) (T, error)) stop {
	var a attempt
	if err := ended(c.ctx, c.now); err != nil {
		last.reply = c.canceled(err)
		return stopNoRetry
	}
	if !c.admit(&a, true, &last.reply) {
		return stopNoRetry
	}
	var response result[T] // an earlier failure that came as a response, while it is the best there is
	for {
		if spawned != nil {
			race(c, &a, spawned, last)
		} else {
			try(c, &a, direct, last)
		}
		if response.inResult && !neverSent(last.err) {
			response.discard()
			response = result[T]{}
		}
		if last.outcome.Answered() {
			return stopNoRetry
		}
		if last.inResult {
			response = *last
		}
		switch why := c.admitRetry(&a, &last.reply); {
		case why == goOn:
		case last.outcome == resil.OutcomeCanceled && response.inResult:
			// The caller has left, and gets an error that nobody would close a response beside.
			response.discard()
			last.value = *new(T)
			return why
		case response.inResult:
			*last = response
			return why
		default:
			return why
		}
	}
}

// admit takes the breaker's permit, a token and a slot, in that order, and
// starts a's clock. If it cannot, it says why in refusal.
func (c *call) admit(a *attempt, mayWait bool, refusal *reply) bool {
	m, p, asked := c.state, c.plan, c.elapsed
	*a = attempt{}
	if p.Breaker != nil && !m.breaker.admit(c.breakerKey, m.breakerLane, c.now, &a.permit) {
		c.refuse(refusal, resil.OutcomeOpen, m.errs.open)
		return false
	}
	var t token
	if p.Limit != nil && !c.takeToken(&t, mayWait, refusal) || p.Pool != nil && !c.takeSlot(&a.slot, mayWait, refusal) {
		t.Refund(c.now)
		a.permit.Report(health.Report{})
		return false
	}
	a.permit.Started(c.now)
	a.waited = c.elapsed - asked
	c.begin(a)
	return true
}

// try runs one attempt on the caller's goroutine, under its timeout.
func try[T any](c *call, a *attempt, do func(context.Context) (T, error), r *result[T]) {
	if c.plan.Lasting {
		tryLeased(c, a, do, r)
		return
	}
	ctx := a.parent()
	if a.allowed > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, a.start.Add(a.allowed))
		defer cancel()
	}
	var scope *marks.Scope
	if c.plan.repeats {
		scope = &marks.Scope{Context: ctx}
		ctx = scope
	}
	*r = result[T]{}
	var report health.Report
	took := time.Duration(-1) // until the implementation, and the user's matchers, have returned
	defer func() {
		if took < 0 {
			took = time.Since(a.start)
			r.reply, report = a.interrupted(crashed, took)
		}
		a.slot.Release(report)
		a.permit.Report(report)
		a.record(&r.reply, report, took)
	}()

	err := a.injectFault(ctx)
	if err == nil {
		r.value, err = do(ctx)
	}
	returnedIn := time.Since(a.start)
	if err == nil && c.arguments == nil && (a.timeout == 0 || returnedIn <= a.timeout) {
		report = health.Report{Verdict: health.Healthy, Took: returnedIn} // the common case leaves nothing to judge
	} else {
		r.reply, report = a.judge(err, returnedIn, c.arguments)
		r.stopped = err != nil && stoppedBeneath(scope, err)
	}
	took = returnedIn
}

// open starts the call's clock, and counts it.
func (c *call) open(ctx context.Context, m *Method) {
	now := time.Now()
	c.Method, c.plan, c.ctx, c.start, c.now = *m, m.state.plan.Load(), ctx, now, now
	m.state.countCall(now)
}

// finish hands the final reply over, and counts the call.
func (c *call) finish(final *reply) {
	for _, arg := range c.arguments {
		arg.Finish()
	}
	if final.lease == nil || !final.lease.accept(c, final) {
		c.state.endCall(c.ctx, final, c.sent, c.start)
	}
}

const forever time.Duration = 1<<63 - 1

func (c *call) readClock() {
	c.now = time.Now()
	c.elapsed = c.now.Sub(c.start)
}

// totalLeft returns what is left of total=.
func (c *call) totalLeft() time.Duration {
	if c.plan.total == 0 {
		return forever
	}
	return c.plan.total - c.elapsed
}

// timeLeft returns the time until the total or the caller's deadline, whichever is first.
func (c *call) timeLeft() time.Duration {
	left := c.totalLeft()
	if deadline, ok := c.ctx.Deadline(); ok {
		left = min(left, deadline.Sub(c.now))
	}
	return left
}

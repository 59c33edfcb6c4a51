package resilimpl

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
)

// This file is one call, from the outside in:
//
//	fallback( stale( coalesce( total( retry( hedge( breaker( limit( pool( timeout( next ))))))))))

// Call runs attempt under m's policy, on the caller's goroutine, and then the
// fallbacks if it has failed. None of the functions escapes to the heap.
func Call[T any](ctx context.Context, m Method, attempt func(context.Context) (T, error), fallbacks ...func(context.Context) (T, error)) (T, error) {
	return run(ctx, &m, attempt, nil, len(fallbacks), func(ctx context.Context, i int) (T, error) { return fallbacks[i](ctx) })
}

// CallAsync is [Call] for a method with detach or hedge, whose attempts run on
// their own goroutines.
func CallAsync[T any](ctx context.Context, m Method, attempt func(context.Context) (T, error), fallbacks ...func(context.Context) (T, error)) (T, error) {
	return run(ctx, &m, nil, attempt, len(fallbacks), func(ctx context.Context, i int) (T, error) { return fallbacks[i](ctx) })
}

// Do is [Call] for a method that returns only an error.
func Do(ctx context.Context, m Method, attempt func(context.Context) error, fallbacks ...func(context.Context) error) error {
	_, err := run(ctx, &m, func(ctx context.Context) (none, error) { return none{}, attempt(ctx) }, nil,
		len(fallbacks), func(ctx context.Context, i int) (none, error) { return none{}, fallbacks[i](ctx) })
	return err
}

// DoAsync is [CallAsync] for a method that returns only an error.
func DoAsync(ctx context.Context, m Method, attempt func(context.Context) error, fallbacks ...func(context.Context) error) error {
	_, err := run(ctx, &m, nil, func(ctx context.Context) (none, error) { return none{}, attempt(ctx) },
		len(fallbacks), func(ctx context.Context, i int) (none, error) { return none{}, fallbacks[i](ctx) })
	return err
}

// Succeed is [resil.Zero] for a method that returns only an error.
func Succeed(context.Context) error { return nil }

type none = struct{}

// OrBackground returns ctx, or the background for the nil that some clients accept.
func OrBackground(ctx context.Context) context.Context {
	if ctx == nil {
		return context.Background()
	}
	return ctx
}

// call is the state of one call. It stays on the caller's stack.
type call struct {
	Method
	plan   *state.Plan
	bounds state.Bounds // the plan's, unless a connection has fitted them to this call
	seam   seam         // zero unless the call is made at a connection
	ctx    context.Context
	start  time.Time

	// The latest reading of the clock is reused, because readings are costly. A success needs two.
	now     time.Time
	elapsed time.Duration // from start to now
	// answeredAfter is the time from start to the answer, if the attempt that got it has measured that.
	answeredAfter time.Duration

	started state.Started // zero once its caller is not counted as waiting

	finished bool

	progress
}

// progress is how far a call's attempts have come.
type progress struct {
	sent      int           // attempts started
	excused   int           // those of them that failed while the call rode out an outage
	queued    time.Duration // waiting for them to be let in
	handedOut bool          // the arguments have been in use since they were last rewound
	exhausted bool          // it has retried, or wanted to, so that callers further up should not
}

// run makes a call. It is given one of two functions for its attempts. They are
// separate so that only the one that goes to another goroutine escapes.
func run[T any](ctx context.Context, m *Method,
	direct, spawned func(context.Context) (T, error), fallbacks int, fallback func(context.Context, int) (T, error),
) (T, error) {
	var c call
	c.begin(ctx, m)
	defer c.finish(&panicked) // unless end has got there first
	var last result[T]
	repeat(&c, &last, direct, spawned)
	return end(&c, &last, fallbacks, fallback)
}

// begin counts a call that starts now, and fixes its policy.
func (c *call) begin(ctx context.Context, m *Method) {
	c.start, c.started = m.state.StartCall()
	c.Method, c.ctx, c.now = *m, OrBackground(ctx), c.start
	c.adoptPlan()
	if c.arguments != nil && c.openEnded() {
		c.excuseWait()
	}
}

// adoptPlan takes the policy that is in force now.
func (c *call) adoptPlan() {
	c.plan = c.state.Plan()
	c.bounds = c.plan.Bounds
}

// excuseWait stops counting the caller as waiting, because the call's length will say nothing of the dependency.
func (c *call) excuseWait() {
	if c.started != (state.Started{}) {
		c.started.Excuse()
		c.started = state.Started{}
	}
}

// end tries the fallbacks if the attempts have brought no answer, and returns what the caller gets.
func end[T any](c *call, last *result[T], fallbacks int, fallback func(context.Context, int) (T, error)) (T, error) {
	if !last.outcome.Answered() && fallbacks > 0 {
		fallBack(c, last, fallbacks, fallback)
	}
	return last.value, c.conclude(&last.reply)
}

// conclude ends a call with its final reply, and returns the caller's error.
func (c *call) conclude(final *reply) error {
	if !final.outcome.Answered() {
		c.warnCallers(final)
	}
	c.finish(final)
	return final.callerError()
}

// repeat makes attempts until one answers or no other may follow. The result
// that the caller should get is left in last.
func repeat[T any](c *call, last *result[T], direct, spawned func(context.Context) (T, error)) {
	var a attempt
	if !c.admitFirst(&a, &last.reply) {
		return
	}
	var response result[T] // an earlier failure that came as a response, while it is the best there is
	for {
		c.queued += a.waited
		if spawned != nil {
			race(c, &a, spawned, last)
		} else {
			try(c, &a, direct, last)
		}
		// An earlier response reads as "not done", so it cannot stand in for an attempt that may have had an effect.
		if response.inResult && !errinfo.NeverSent(last.err) {
			response.discard()
			response = result[T]{}
		}
		if last.outcome.Answered() {
			return
		}
		if last.inResult {
			response = *last
		}
		if !c.admitRetry(&a, &last.reply) {
			break
		}
	}
	switch {
	case !response.inResult:
	case last.outcome == resil.OutcomeCanceled:
		// The caller has left, and gets an error that nobody would close a response beside.
		response.discard()
		last.value = *new(T)
	default:
		*last = response
	}
}

// admitFirst admits a call's first attempt, unless its caller has left already.
// It shows the calls that wait for a token or a slot, which would otherwise look like a hang.
func (c *call) admitFirst(a *attempt, refusal *reply) bool {
	if err := ended(c.ctx, c.now); err != nil {
		*refusal = c.state.left(err, nil)
		return false
	}
	if c.plan.Limit != nil || c.plan.Pool != nil && c.plan.Pool.Queue > 0 {
		c.state.Stats.Admitting.Add(1)
		defer c.state.Stats.Admitting.Add(-1)
	}
	admitted := c.admit(a, policy.Forever, refusal)
	if !admitted {
		c.queued = c.elapsed
	}
	return admitted
}

// fallBack tries the fallbacks in order. It replaces last with the first
// answer, or adds their failures to it.
func fallBack[T any](c *call, last *result[T], count int, fallback func(context.Context, int) (T, error)) {
	if last.outcome == resil.OutcomeCanceled {
		return
	}
	rules, cause, previous := c.plan.Fallback, last.err, last.listedError()
	// A fallback's failed response would hide that the write may have happened.
	takesResponse := !rules.Writes || last.outcome.Refused()
	failures := []error{cause}
	for i := range count {
		if (i == 0 || rules.Writes) && rules.On != nil && !matchesAny(rules.On, previous) {
			break
		}
		c.readClock()
		if ended(c.ctx, c.now) != nil || !c.rewind() {
			break
		}
		if i == 0 {
			last.setAside()
		}
		c.handedOut = true
		timeout := c.plan.FallbackTimeout()
		a := attempt{method: c.state, caller: marks.WithCause(c.ctx, cause), start: time.Now(), timeout: timeout, allowed: timeout}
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

// finish hands the final reply over, and counts the call. Only its first call does anything.
func (c *call) finish(final *reply) {
	if c.finished {
		return
	}
	c.finished = true
	for _, arg := range c.arguments {
		arg.Finish()
	}
	if c.started != (state.Started{}) {
		c.endWait(final.outcome)
	}
	if final.kept == nil || !final.kept.accept(c, final) {
		c.state.endCall(c.ctx, final, c.sent, c.start)
	}
}

// openEnded reports whether the call lasts as long as its caller likes, as a loop over a
// sequence or a subscription with a handler does. Its length then says nothing of a wait.
func (c *call) openEnded() bool {
	_, runsCaller := callerTime(c.arguments)
	return runsCaller && (c.seam.present || c.plan.Lasting || c.bounds.Attempt == 0)
}

// endWait counts how long the caller has waited.
func (c *call) endWait(outcome resil.Outcome) {
	wait := state.Wait{Outcome: outcome, Took: c.answeredAfter}
	if wait.Took == 0 {
		wait.Took = time.Since(c.start)
	}
	wait.Queued = min(c.queued, wait.Took)
	if outcome == resil.OutcomeCanceled {
		wait.Expired = errors.Is(ended(c.ctx, c.start.Add(wait.Took)), context.DeadlineExceeded)
	}
	c.state.EndWait(c.started, wait)
}

// endCall counts a call that has ended and tells the observers.
func (m *method) endCall(ctx context.Context, r *reply, attempts int, start time.Time) {
	m.Stats.Outcomes[r.outcome].Add(1)
	if m.Registry.Observed() {
		m.Emit(ctx, resil.Event{Kind: resil.CallEnded, Outcome: r.outcome, Err: r.err, Attempt: attempts, Duration: time.Since(start)})
	}
}

func (c *call) readClock() {
	c.now = time.Now()
	c.elapsed = c.now.Sub(c.start)
}

// totalLeft returns what is left of total=.
func (c *call) totalLeft() time.Duration { return cmp.Or(c.bounds.Total, policy.Forever) - c.elapsed }

// timeLeft returns the time until the total or the caller's deadline, whichever is first.
func (c *call) timeLeft() time.Duration {
	left := c.totalLeft()
	if deadline, ok := c.ctx.Deadline(); ok {
		left = min(left, deadline.Sub(c.now))
	}
	return left
}

// ended returns ctx's error. It goes by the clock too, because a deadline can
// pass, and be reported by gRPC, before the context's timer has fired.
func ended(ctx context.Context, now time.Time) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if deadline, ok := ctx.Deadline(); ok && !now.Before(deadline) {
		return context.DeadlineExceeded
	}
	return nil
}

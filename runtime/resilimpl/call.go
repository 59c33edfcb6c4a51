package resilimpl

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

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

// call is the state of one call. It stays on the caller's stack.
type call struct {
	Method
	plan  *plan
	ctx   context.Context
	start time.Time
	now   time.Time // the latest reading of the clock, reused because readings are costly

	sent      int  // attempts started
	handedOut bool // the arguments have been in use since they were last rewound
	gaveUp    bool // callers above should not retry either

	outcome resil.Outcome
	err     error
}

// run is given the attempt as either direct or spawned. They are separate
// parameters so that only the one that goes to another goroutine escapes.
func run[T any](ctx context.Context, m *Method, direct, spawned func(context.Context) (T, error),
	fallbacks int, fallback func(context.Context, int) (T, error),
) (T, error) {
	now := time.Now()
	c := call{Method: *m, plan: m.state.plan.Load(), ctx: ctx, start: now, now: now, outcome: resil.OutcomePanic}
	m.state.countCall(now)
	defer c.finish()

	// response is the latest failure that the implementation returned as a success.
	var last, response result[T]
	var a attempt
	for admitted := c.admitFirst(&a, &last.ending); admitted; admitted = c.admitRetry(&a, &last.ending) {
		if spawned != nil {
			last = race(&c, &a, spawned)
		} else {
			last.value = try(&c, &a, direct, &last.ending)
		}
		if last.outcome.Answered() {
			return last.value, c.deliver(&last.ending)
		}
		if last.inResult {
			response = last
		}
	}
	if fallbacks > 0 {
		fallBack(&c, &last, &response, fallbacks, fallback)
	}
	if last.outcome.Answered() {
		response.discard()
		return last.value, c.deliver(&last.ending)
	}
	if c.gaveUp {
		resil.StopRetries(ctx)
	}
	switch {
	case response.lease == nil:
	case last.inResult || last.outcome != resil.OutcomeCanceled:
		last = response
	default:
		// The caller has left, and gets an error that nobody would close a response beside.
		response.discard()
		last.value = *new(T)
	}
	return last.value, c.deliver(&last.ending)
}

// deliver makes e the call's ending, and returns the error for the caller.
func (c *call) deliver(e *ending) error {
	c.outcome, c.err = e.outcome, e.err
	// An open stream is accepted at its end, when nothing more is written on its behalf.
	if e.lease != nil && (!e.lease.awaiting || e.err != nil) {
		e.lease.accept()
	}
	if e.inResult {
		return nil
	}
	return e.err
}

func (c *call) finish() {
	for _, arg := range c.arguments {
		arg.Finish()
	}
	c.state.stats.outcomes[c.outcome].Add(1)
	if c.state.observed() {
		c.state.emit(c.ctx, resil.Event{Kind: resil.CallEnded, Outcome: c.outcome, Err: c.err, Attempt: c.sent, Duration: time.Since(c.start)})
	}
}

// timeLeft returns the time until the total or the caller's deadline, whichever is first.
func (c *call) timeLeft() time.Duration {
	left := c.totalLeft()
	if deadline, ok := c.ctx.Deadline(); ok {
		left = min(left, deadline.Sub(c.now))
	}
	return left
}

const forever time.Duration = 1<<63 - 1

func (c *call) totalLeft() time.Duration {
	if c.plan.total == 0 {
		return forever
	}
	return c.plan.total - c.now.Sub(c.start)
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

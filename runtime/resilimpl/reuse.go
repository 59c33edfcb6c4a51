package resilimpl

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// This file is a call in steps, so that package resilreuse can put stale and
// coalesce between its fallbacks and its attempts:
//
//	Begin → Make, or a reply from elsewhere → End

// Attempts are those that one call may make.
type Attempts struct{ call call }

// Begin starts the call. The caller defers [Attempts.Close].
func (a *Attempts) Begin(ctx context.Context, m Method) { a.call.begin(ctx, &m) }

// Close counts a call that has panicked before its [End].
func (a *Attempts) Close() { a.call.finish(&panicked) }

// End tries the fallbacks if r is no answer, and returns what the caller gets.
func End[T any](a *Attempts, r Reply[T], fallbacks []func(context.Context) (T, error)) (T, error) {
	a.call.progress = r.progress
	last := result[T]{r.Value, r.reply}
	return end(&a.call, &last, len(fallbacks), func(ctx context.Context, i int) (T, error) { return fallbacks[i](ctx) })
}

// Reply is how a call's attempts ended.
type Reply[T any] struct {
	Value T
	Ending
}

// Ending is a [Reply] without its value.
type Ending struct {
	reply
	progress
}

// Outcome says how the attempts ended.
func (e *Ending) Outcome() resil.Outcome { return e.outcome }

// Make makes the attempts under ctx, which is the caller's or derives from it.
// Their total counts from start. One of the two functions is nil, as for [Call] and [CallAsync].
func Make[T any](ctx context.Context, a *Attempts, start time.Time, direct, spawned func(context.Context) (T, error)) Reply[T] {
	c := a.call
	c.ctx = ctx
	if start != c.start {
		c.start = start
		c.readClock()
	}
	var last result[T]
	repeat(&c, &last, direct, spawned)
	if last.kept != nil {
		last.kept.accept(&c, &last.reply) // the reply may go to many callers, and none may discard it
		last.kept = nil
	}
	return Reply[T]{last.value, Ending{last.reply, c.progress}}
}

// Call returns the caller's context, the policy and the time that the call began with.
func (a *Attempts) Call() (context.Context, *Policy, time.Time) {
	return a.call.ctx, &a.call.plan.Policy, a.call.start
}

// Joined counts a call that waits for another's attempts.
func (a *Attempts) Joined() { a.call.state.Stats.Coalesced.Add(1) }

// StopWaiting is the ending of a call that has made no attempt: its caller has left, or else its time is up.
func (a *Attempts) StopWaiting() Ending {
	if err := a.call.ctx.Err(); err != nil {
		return Ending{reply: a.call.state.left(err, context.Cause(a.call.ctx))}
	}
	return Ending{reply: reply{outcome: resil.OutcomeTimeout, err: a.call.state.errs.timeout}}
}

// Answers reports whether the dependency has said something about the question,
// even if that is an error such as "forbidden" that no list names.
func (a *Attempts) Answers(e *Ending) bool {
	return e.outcome.Answered() || e.outcome == resil.OutcomeFailed && !a.call.state.unwell(e.err) && !a.MayBeStale(e)
}

// MayBeStale reports whether an earlier answer may stand in for a failure.
func (a *Attempts) MayBeStale(e *Ending) bool {
	switch on := a.call.plan.Stale.On; {
	case e.outcome.Answered() || e.outcome == resil.OutcomeCanceled:
		return false
	case on != nil:
		return matchesAny(on, e.listedError())
	}
	return e.outcome != resil.OutcomeFailed || a.call.state.classify(e.err, nil) == unwell
}

// ServeStale turns a failure into an answer.
func (e *Ending) ServeStale() { e.reply = reply{outcome: resil.OutcomeStale} }

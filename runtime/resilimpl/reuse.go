package resilimpl

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
)

// This file is what package resilreuse needs of a call, to put stale and
// coalesce between its fallbacks and its attempts.

// Around is [Call] with a step in place of the attempts. That step makes them
// with [Make], or gets its reply elsewhere.
func Around[T any](ctx context.Context, m Method, reuse func(Attempts) Reply[T], fallbacks []func(context.Context) (T, error)) (T, error) {
	return run(ctx, &m, nil, nil, reuse, len(fallbacks), func(ctx context.Context, i int) (T, error) { return fallbacks[i](ctx) })
}

// Attempts are those that one call may make.
type Attempts struct{ call call }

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
	if c.ctx = ctx; start != c.start {
		c.start = start
		c.readClock()
	}
	var last result[T]
	if repeat(&c, &last, direct, spawned); last.held != nil {
		last.held.accept(&c, &last.reply) // the reply may go to many callers, and none may discard it
		last.held = nil
	}
	return Reply[T]{last.value, Ending{last.reply, c.progress}}
}

// Call returns the caller's context, the policy and the time that the call began with.
func (a *Attempts) Call() (context.Context, *state.Plan, time.Time) {
	return a.call.ctx, a.call.plan, a.call.start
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

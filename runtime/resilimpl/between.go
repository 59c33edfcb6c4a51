package resilimpl

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
)

// This file is what package resilreuse needs of a call:
//
//	fallback( stale( coalesce( total( … ))))

// Around is [Call] with a step between the fallbacks and the attempts. That
// step makes the attempts with [Make], or gets its reply elsewhere.
func Around[T any](ctx context.Context, m Method, between func(Attempts) Reply[T], fallbacks ...func(context.Context) (T, error)) (T, error) {
	var c call
	c.open(ctx, &m)
	final := &panicked // unless the next lines return
	defer func() { c.finish(final) }()

	r := between(Attempts{m, c.plan, c.start})
	c.sent, c.handedOut = r.sent, r.sent > 0
	last := result[T]{r.Value, r.reply}
	if !last.outcome.Answered() {
		giveWay(&c, &last, r.why, len(fallbacks), func(ctx context.Context, i int) (T, error) { return fallbacks[i](ctx) })
	}
	final = &last.reply
	return last.value, last.callerError()
}

// Attempts are those that one call may make.
type Attempts struct {
	method Method
	plan   *plan
	start  time.Time
}

// Reply is how a call's attempts ended.
type Reply[T any] struct {
	Value T
	Ending
}

// Ending is a [Reply] without its value.
type Ending struct {
	reply
	why  stop
	sent int
}

// Outcome says how the attempts ended.
func (e *Ending) Outcome() resil.Outcome { return e.outcome }

// Make makes the attempts under ctx, which need not be the caller's.
func Make[T any](ctx context.Context, a *Attempts, attempt func(context.Context) (T, error)) Reply[T] {
	c := call{Method: a.method, plan: a.plan, ctx: ctx, start: a.start, now: a.start}
	var last result[T]
	var why stop
	if declared := &c.state.declared; declared.Timeout.Detach || declared.Hedge != nil {
		why = repeat(&c, &last, nil, attempt)
	} else {
		why = repeat(&c, &last, attempt, nil)
	}
	if last.lease != nil {
		last.lease.accept(&c, &last.reply)
		last.lease = nil
	}
	return Reply[T]{last.value, Ending{last.reply, why, c.sent}}
}

// Policy returns the method's policy, with the live settings that the call began with.
func (a *Attempts) Policy() *Policy { return &a.plan.Policy }

// Ended returns the error of a caller's context that has ended already, or nil.
func (a *Attempts) Ended(ctx context.Context) error { return ended(ctx, a.start) }

// Joined counts a call that waits for another's attempts.
func (a *Attempts) Joined() { a.method.state.stats.coalesced.Add(1) }

// Left is the ending of a caller whose context ended with err while it waited.
func (a *Attempts) Left(err error) Ending {
	return Ending{reply: reply{outcome: resil.OutcomeCanceled, err: a.method.state.contextError(err)}, why: stopNoRetry}
}

// LogPanic must run on the goroutine that panicked, before its stack unwinds.
func (a *Attempts) LogPanic(value any) { a.method.state.logPanic(value, false) }

// MayBeStale reports whether an earlier answer may stand in for a failure.
func (a *Attempts) MayBeStale(e *Ending) bool {
	failure := e.err
	if e.outcome.Refused() {
		failure = marks.Refusal{Err: failure}
	}
	switch on := a.plan.Stale.On; {
	case e.outcome.Answered() || e.outcome == resil.OutcomeCanceled:
		return false
	case on != nil:
		return matchesAny(on, failure)
	}
	return e.outcome != resil.OutcomeFailed || a.method.state.classify(e.err, nil) == unwell
}

// MarkStale turns a failure into an answer of the given age.
func (e *Ending) MarkStale(ctx context.Context, age time.Duration) {
	e.reply = reply{outcome: resil.OutcomeStale}
	marks.Stale(ctx, age)
}

// Attached returns the S that belongs to a method, whichever wrapper asks. A method has one at most.
func Attached[S any](m Method) *S {
	if m.state.attached.Load() == nil {
		m.state.attached.CompareAndSwap(nil, new(S))
	}
	return m.state.attached.Load().(*S)
}

// Writes counts the calls that may have changed something, for all wrappers of a method's client.
func (m Method) Writes() *atomic.Uint64 { return &m.state.client.writes }

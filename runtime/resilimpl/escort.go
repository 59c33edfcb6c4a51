package resilimpl

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/lease"
	"github.com/resilgen/resilgen/runtime/internal/marks"
)

// This file is an automatic hedge. Nearly all its calls need no second attempt, so the first runs on the
// caller's goroutine. Only if it is late does another goroutine take up the race of race.go, with a copy of the call.

// escort is what that other goroutine needs. A call that is in time gives its escort back for the next one.
type escort[T any] struct {
	call  call
	first runner[T] // its Kept is nil until something asks for it
	do    func(context.Context) (T, error)
	late  func() // [escort.race], bound once

	// The first attempt's Kept is made from these.
	attempt attempt
	promote sync.Once

	meet     sync.Once // runs prepare
	arrivals chan arrival[T]
	done     chan struct{}

	// These are the escort's until done is closed.
	best     result[T]
	crashed  bool // a hedge or a matcher panicked, or called runtime.Goexit if panicked is nil
	panicked any
}

// escortedContext is the context of a first attempt that has no [Kept] yet, since making one would double the cost of a call.
type escortedContext struct {
	marks.Scope
	escort interface{ kept() *Kept }
}

// Lease lets [lease.Of] find the owner of the attempt's context and slot.
func (c *escortedContext) Lease() *lease.Lease { return &c.escort.kept().lease }

// tryEscorted is [race] with the first attempt on the caller's goroutine.
func tryEscorted[T any](c *call, a *attempt, do func(context.Context) (T, error), best *result[T]) {
	delay := c.hedgeDelay()
	if delay == 0 {
		collect(c.newContext(a, true), c, a, best, func(ctx context.Context) (T, error) { return invoke(ctx, a, do) })
		return
	}
	e, reused := c.state.escorts.Get().(*escort[T])
	if !reused {
		e = new(escort[T])
		e.late = e.race
	}
	ctx := e.begin(c, a, do)
	timer := time.AfterFunc(delay, e.late)
	returned := false
	defer func() {
		if !returned {
			e.abandon(timer) // and the panic goes on from where it began
		}
	}()
	value, err := invoke(ctx, a, do)
	returned = true
	if timer.Stop() {
		a.kept = e.first.Kept
		*e = escort[T]{late: e.late}
		c.state.escorts.Put(e)
		collect(ctx, c, a, best, func(context.Context) (T, error) { return value, err })
		return
	}
	e.first.value, e.first.err = value, err
	e.join()
	*c, *best = e.call, e.best
	if e.crashed {
		rethrow(e.panicked)
	}
}

// begin returns the first attempt's context.
func (e *escort[T]) begin(c *call, a *attempt, do func(context.Context) (T, error)) context.Context {
	e.call, e.do = *c, do
	if c.plan.Lasting || c.state.Registry.Faults != nil {
		ctx := c.newContext(a, true)
		e.first.Kept = a.kept
		return ctx
	}
	ctx := &escortedContext{escort: e}
	if a.allowed > 0 {
		ctx.Context, a.cancel = context.WithDeadline(a.caller, a.start.Add(a.allowed))
	} else {
		ctx.Context, a.cancel = context.WithCancel(a.caller)
	}
	a.scope = &ctx.Scope
	e.attempt = *a
	return ctx
}

// kept returns the first attempt's Kept, which takes its context and its slot over.
func (e *escort[T]) kept() *Kept {
	e.promote.Do(func() {
		if e.first.Kept != nil {
			return
		}
		k := newKept(&e.attempt)
		k.ctx.Context = e.attempt.scope.Context
		k.lease.Adopt(k.ctx.Context, e.attempt.cancel, k.slotFreer())
		e.first.Kept = k
	})
	return e.first.Kept
}

// prepare makes what only a late attempt needs.
func (e *escort[T]) prepare() {
	e.kept()
	e.arrivals, e.done = make(chan arrival[T], e.call.hedges()+1), make(chan struct{})
}

// race runs on its own goroutine, from the moment that the first attempt is late.
func (e *escort[T]) race() {
	e.meet.Do(e.prepare)
	e.crashed = true
	defer func() {
		e.panicked = recover()
		close(e.done)
	}()
	r := runners[T]{do: e.do, arrivals: e.arrivals, all: []*runner[T]{&e.first}, out: 1}
	defer r.dismiss()
	var next <-chan time.Time
	if !e.first.claimed.Load() {
		next = r.hedge(&e.call, nil)
	}
	r.await(&e.call, next, &e.best)
	e.crashed = false
}

// join hands the first attempt to the race, and waits for that to end.
func (e *escort[T]) join() {
	e.meet.Do(e.prepare)
	e.first.handIn(e.arrivals)
	<-e.done
}

// abandon gives back all that the call holds, when its first attempt has panicked.
func (e *escort[T]) abandon(timer *time.Timer) {
	if timer.Stop() {
		e.kept().attempt.drop(crashed)
		return
	}
	e.first.crashed = true
	e.join()
	e.best.discard()
}

// rethrow ends this goroutine as another has ended: with its panic or, if it had none, with [runtime.Goexit].
func rethrow(panicked any) {
	if panicked != nil {
		panic(panicked)
	}
	runtime.Goexit()
}

package resilimpl

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// This file is an automatic hedge. Nearly all its calls need no second attempt, so the first runs on the
// caller's goroutine. Only if it is late does another goroutine take up the race of race.go, with a copy of the call.

// escort is what that other goroutine needs.
type escort[T any] struct {
	call  call
	first runner[T]
	do    func(context.Context) (T, error)

	meet     sync.Once // makes the channels, which a call that is in time does not need
	arrivals chan arrival[T]
	done     chan struct{}

	// These are the escort's until done is closed.
	best     result[T]
	crashed  bool // a hedge or a matcher panicked, or called runtime.Goexit if panicked is nil
	panicked any
}

// tryEscorted is [race] with the first attempt on the caller's goroutine.
func tryEscorted[T any](c *call, a *attempt, do func(context.Context) (T, error), best *result[T]) {
	ctx, delay := c.newContext(a, true), c.hedgeDelay()
	if delay == 0 {
		collect(ctx, c, a, best, func(ctx context.Context) (T, error) { return invoke(ctx, a, do) })
		return
	}
	e := &escort[T]{call: *c, do: do}
	e.first.Held, e.first.crashed = a.held, true
	timer := time.AfterFunc(delay, e.race)
	defer func() {
		if e.first.crashed {
			e.abandon(timer) // and the panic goes on from where it began
		}
	}()
	value, err := invoke(ctx, a, do)
	e.first.value, e.first.err, e.first.crashed = value, err, false
	if timer.Stop() {
		collect(ctx, c, a, best, e.first.returns)
		return
	}
	e.join()
	*c, *best = e.call, e.best
	if e.crashed {
		rethrow(e.panicked)
	}
}

func (e *escort[T]) makeChannels() {
	e.arrivals, e.done = make(chan arrival[T], e.call.hedges()+1), make(chan struct{})
}

// race runs on its own goroutine, from the moment that the first attempt is late.
func (e *escort[T]) race() {
	e.meet.Do(e.makeChannels)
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
	e.meet.Do(e.makeChannels)
	e.first.handIn(e.arrivals)
	<-e.done
}

// abandon gives back all that the call holds, when its first attempt has panicked.
func (e *escort[T]) abandon(timer *time.Timer) {
	if timer.Stop() {
		e.first.attempt.drop(crashed)
		return
	}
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

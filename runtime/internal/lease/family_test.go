package lease_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/lease"
)

// These tests run on the real clock, as cleanups do, but wait only for the garbage collector.

func open(caller context.Context) context.Context {
	l := new(lease.Lease)
	ctx := l.Start(caller, lease.Open, time.Now().Add(time.Hour), nil)
	l.Arrive(time.Now())
	l.HandOver()
	l.Accept()
	return ctx
}

// veteran returns a caller that has made so many calls that its next ones join a family.
func veteran(t *testing.T) (context.Context, context.CancelCauseFunc) {
	caller, cancel := context.WithCancelCause(t.Context())
	t.Cleanup(func() { cancel(nil) })
	for range 100 {
		open(caller)
	}
	return caller, cancel
}

func collect() int64 {
	for range 4 {
		runtime.GC()
		time.Sleep(5 * time.Millisecond)
	}
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestOnlyTheCallerEndsAnOpenContext(t *testing.T) {
	t.Run("first calls", func(t *testing.T) {
		caller, cancel := context.WithCancelCause(t.Context())
		onlyTheCallerEnds(t, caller, cancel)
	})
	t.Run("later calls", func(t *testing.T) {
		caller, cancel := veteran(t)
		onlyTheCallerEnds(t, caller, cancel)
	})
}

func onlyTheCallerEnds(t *testing.T, caller context.Context, cancel context.CancelCauseFunc) {
	kept := open(caller)
	derived, stop := context.WithCancel(open(caller))
	defer stop()
	called := make(chan struct{})
	context.AfterFunc(open(caller), func() { close(called) })
	waiters := map[string]<-chan struct{}{"the bare channel": open(caller).Done(), "a derived context": derived.Done(), "a function": called}

	collect()
	for name, done := range waiters {
		select {
		case <-done:
			t.Errorf("the collector ended %s", name)
		default:
		}
	}
	cause := errors.New("the caller has left")
	cancel(cause)
	select {
	case <-kept.Done():
	default:
		t.Error("a context is not done as soon as its caller's is")
	}
	for _, done := range waiters {
		<-done
	}
	if !errors.Is(context.Cause(derived), cause) {
		t.Errorf("the cause is %v", context.Cause(derived))
	}
}

func TestDroppedContextsDoNotPileUp(t *testing.T) {
	for name, count := range map[string]int{"one caller": 1, "more callers than have a quota, in turns": 2000} {
		t.Run(name, func(t *testing.T) { droppedContextsDoNotPileUp(t, count) })
	}
}

func droppedContextsDoNotPileUp(t *testing.T, count int) {
	const calls = 40000 // enough to use every quota up
	callers := make([]context.Context, count)
	for i := range callers {
		caller, cancel := context.WithCancel(t.Context())
		t.Cleanup(cancel)
		callers[i] = caller
	}
	drop := func() int64 {
		for i := range calls {
			_ = open(callers[i%count]).Done()
		}
		return collect()
	}
	before := drop()
	drop()
	// The cleanups may be behind on a busy machine.
	grown := drop() - before
	for i := 0; i < 100 && grown > 20*calls; i++ {
		grown = collect() - before
	}
	if grown > 20*calls {
		t.Errorf("the heap grew by %d bytes a call", grown/2/calls)
	}
}

func TestAnOpeningTimeoutEndsOneContextAlone(t *testing.T) {
	caller, cancel := veteran(t)
	sibling := open(caller)
	late := new(lease.Lease).Start(caller, lease.Open, time.Now(), nil)
	derived, stop := context.WithCancel(late)
	defer stop()
	<-late.Done()
	<-derived.Done()
	if sibling.Err() != nil || caller.Err() != nil {
		t.Errorf("the sibling has ended with %v, and the caller with %v", sibling.Err(), caller.Err())
	}
	cancel(errors.New("too late to be the cause"))
	for _, ctx := range []context.Context{late, derived} {
		if err, cause := ctx.Err(), context.Cause(ctx); !errors.Is(err, context.Canceled) || !errors.Is(cause, context.DeadlineExceeded) {
			t.Errorf("it ended with %v, because of %v", err, cause)
		}
	}
}

func TestTheCallersDeadlineIsPassedOnAsSuch(t *testing.T) {
	caller, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	var all []context.Context
	for range 100 {
		all = append(all, open(caller))
	}
	want, _ := caller.Deadline()
	for _, ctx := range all {
		<-ctx.Done()
		if deadline, _ := ctx.Deadline(); !deadline.Equal(want) || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			t.Fatalf("it ended with %v, and its deadline is %v", ctx.Err(), deadline)
		}
	}
}

func TestErrAndDoneAgreeWhoeverEndsTheContextFirst(t *testing.T) {
	for range 200 {
		caller, cancel := veteran(t)
		l := new(lease.Lease)
		ctx := l.Start(caller, lease.Open, time.Now().Add(time.Hour), nil)
		go l.Cancel()
		go cancel(nil)
		for ctx.Err() == nil {
			runtime.Gosched()
		}
		select {
		case <-ctx.Done():
		default:
			t.Fatal("it has an error, and is not done")
		}
		if ctx.Err() == nil || context.Cause(ctx) == nil {
			t.Fatalf("it is done with %v, because of %v", ctx.Err(), context.Cause(ctx))
		}
	}
}

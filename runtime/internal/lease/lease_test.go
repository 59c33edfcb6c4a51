//go:build go1.26

package lease_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/lease"
)

func TestWhenTheContextAndTheSlotEnd(t *testing.T) {
	const never = time.Hour
	watched := (*lease.Lease).Watch
	for name, c := range map[string]struct {
		extent        lease.Extent
		tell          func(*lease.Lease)
		context, slot time.Duration
	}{
		"call":                 {lease.Call, watched, 0, 0},
		"open":                 {lease.Open, watched, never, 0},
		"open, and used up":    {lease.Open, (*lease.Lease).Consumed, 0, 0},
		"the caller's own":     {lease.Caller, watched, never, 0},
		"all, to its end":      {lease.All, watched, time.Second, time.Second},
		"all, never closed":    {lease.All, func(l *lease.Lease) { l.Watch(); l.Watch() }, time.Minute, time.Minute},
		"all, partly unseen":   {lease.All, func(l *lease.Lease) { l.Watch(); l.Unwatched() }, time.Minute, 0},
		"all, nothing watched": {lease.All, func(*lease.Lease) {}, time.Minute, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				caller, cancel := context.WithTimeout(t.Context(), never)
				defer cancel()
				var l lease.Lease
				start, freed := time.Now(), make(chan time.Duration, 2)
				ctx := l.Start(caller, c.extent, start.Add(time.Minute), func() { freed <- time.Since(start) })
				c.tell(&l)
				if l.Arrive(start) {
					t.Error("it is late")
				}
				l.HandOver()
				l.Accept()
				time.AfterFunc(time.Second, l.Over)
				<-ctx.Done()
				ended := time.Since(start)
				l.Release()
				synctest.Wait()
				if slot := <-freed; ended != c.context || slot != c.slot || len(freed) > 0 {
					t.Errorf("the context ended after %v, and the slot was freed after %v and %d times more", ended, slot, len(freed))
				}
			})
		})
	}
}

func TestDiscardUndoesOnce(t *testing.T) {
	var l lease.Lease
	undone := 0
	ctx := l.Start(t.Context(), lease.Open, time.Now().Add(time.Hour), nil)
	l.OnDiscard(func(own context.Context) {
		if undone++; ctx.Err() == nil || own.Err() != nil {
			t.Errorf("the attempt's context has the error %v, and that for undoing %v", ctx.Err(), own.Err())
		}
	})
	l.Discard()
	if l.Discard(); undone != 1 {
		t.Errorf("undone %d times", undone)
	}
}

// The tests below run on the real clock, as cleanups do, but wait only for the garbage collector.

func open(caller context.Context) context.Context {
	l := new(lease.Lease)
	ctx := l.Start(caller, lease.Open, time.Now().Add(time.Hour), nil)
	l.Arrive(time.Now())
	l.HandOver()
	l.Accept()
	return ctx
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
	caller, cancel := context.WithCancelCause(t.Context())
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
	const calls = 10000
	drop := func() int64 {
		for range calls {
			_ = open(t.Context()).Done()
		}
		return collect()
	}
	before := drop()
	drop()
	// The cleanups may be behind on a busy machine.
	grown := drop() - before
	for i := 0; i < 100 && grown > 100*calls; i++ {
		grown = collect() - before
	}
	if grown > 100*calls {
		t.Errorf("the heap grew by %d bytes a call", grown/2/calls)
	}
}

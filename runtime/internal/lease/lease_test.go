//go:build go1.26

package lease_test

import (
	"context"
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
		undone++
		if ctx.Err() == nil || own.Err() != nil {
			t.Errorf("the attempt's context has the error %v, and that for undoing %v", ctx.Err(), own.Err())
		}
	})
	l.Discard()
	l.Discard()
	if undone != 1 {
		t.Errorf("undone %d times", undone)
	}
}

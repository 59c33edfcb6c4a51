package lease

import (
	"context"
	"runtime"
	"sync"
	"time"
	"unsafe"
	"weak"
)

// A context under [Open] ends only with its caller's. The caller's holds on to
// it until then, so under a long-lived one the contexts of dropped results would
// pile up. Ending them when their result is collected would be wrong: a
// goroutine may wait on nothing but the Done channel, to release a lock.
//
// So the attempt gets a context with a channel of its own, which the standard
// context beneath it holds only weakly. Whatever could notice the end refers to
// that channel: the context, those derived from it, and whoever waits. Once the
// channel is gone, the standard context can be let go, and nobody can tell.

// Collects reports whether the garbage collector's cleanups may be used by code
// that read this time from the clock. They run outside the bubble of
// testing/synctest, where touching its channels would crash the test. Only that
// clock has no monotonic reading.
func Collects(now time.Time) bool {
	return now != now.Round(0) // Equal would ignore that reading
}

// tie closes a weakly held channel when a standard context ends.
type tie struct {
	standard context.Context
	cancel   context.CancelCauseFunc
	stop     func() bool // takes end off the standard context
	done     weak.Pointer[byte]
	ending   sync.Once
}

func newTie(standard context.Context, cancel context.CancelCauseFunc) (context.Context, *tie) {
	done := make(chan struct{})
	// A channel value is a pointer, but package weak takes only those that are written as one.
	t := &tie{standard: standard, cancel: cancel, done: weak.Make(*(**byte)(unsafe.Pointer(&done)))}
	t.stop = context.AfterFunc(standard, t.end)
	return &tiedContext{standard, t, done}, t
}

func (t *tie) end() {
	t.ending.Do(func() {
		if done := t.done.Value(); done != nil {
			close(*(*chan struct{})(unsafe.Pointer(&done)))
		}
	})
}

// loosen arranges for the caller's context to forget this one, once nobody could see it end.
func (t *tie) loosen() {
	switch done := t.done.Value(); {
	case t.standard.Err() != nil: // it is forgotten already
	case done == nil:
		t.forget()
	default:
		runtime.AddCleanup(done, (*tie).forget, t)
	}
}

func (t *tie) forget() {
	// If stop fails, the caller's context has ended, and may be serving another request by now.
	if t.stop() {
		t.cancel(nil)
	}
}

type tiedContext struct {
	context.Context
	tie  *tie
	done chan struct{}
}

// Done and Err do not wait for the tie's goroutine, so that they agree with the caller's context at once.
func (c *tiedContext) Done() <-chan struct{} {
	_ = c.Err()
	return c.done
}

func (c *tiedContext) Err() error {
	err := c.Context.Err()
	if err != nil {
		c.tie.end()
	}
	return err
}

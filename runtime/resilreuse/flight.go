package resilreuse

import (
	"context"
	"runtime"
	"sync"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// flights are one method's shared calls that may still be joined. The zero value is ready.
type flights struct {
	mu    sync.Mutex
	byKey map[string]*flight
}

// flight is the attempts that several callers wait for.
type flight struct {
	key     string
	writes  uint64 // the client's count when it began
	callers int    // guarded by the lock of flights
	cancel  context.CancelCauseFunc
	done    chan struct{}

	// These are set before done is closed.
	reply    any // a *resilimpl.Reply; nil after a panic or runtime.Goexit
	panicked any
}

// join returns the flight for key, and a context if it is new and the caller has to fly it.
func (all *flights) join(ctx context.Context, key []byte, writes uint64) (*flight, context.Context) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if f := all.byKey[string(key)]; f != nil && f.writes >= writes {
		f.callers++
		return f, nil
	}
	if all.byKey == nil {
		all.byKey = make(map[string]*flight)
	}
	f := &flight{key: string(key), writes: writes, callers: 1, done: make(chan struct{})}
	all.byKey[f.key] = f
	if ctx.Done() == nil {
		return f, ctx // this caller never leaves, so it is the last
	}
	ctx, f.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	return f, sharedContext{ctx}
}

// leave ends the flight with the error of its last caller.
func (all *flights) leave(f *flight, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if f.callers--; f.callers == 0 {
		all.remove(f)
		f.cancel(err)
	}
}

func (all *flights) land(f *flight) {
	all.mu.Lock()
	all.remove(f)
	all.mu.Unlock()
	close(f.done)
}

func (all *flights) remove(f *flight) {
	if all.byKey[f.key] == f {
		delete(all.byKey, f.key)
	}
}

// sharedContext ends as its last caller's did, so that a deadline which a hung
// dependency has used up counts as it would without coalesce.
type sharedContext struct{ context.Context }

func (c sharedContext) Err() error { return context.Cause(c.Context) }

// share waits for the attempts of an identical call, or starts them.
func (c *call[T]) share(ctx context.Context, writes uint64, own func(*Copier)) resilimpl.Reply[T] {
	f, shared := c.flights.join(ctx, c.key.bytes, writes)
	switch {
	case shared == nil:
		c.attempts.Joined()
	case f.cancel == nil:
		c.fly(shared, f)
	default:
		if own != nil {
			own(new(Copier)) // they have no cycle, or the call would have no key
		}
		go c.fly(shared, f)
	}
	select {
	case <-f.done:
	case <-ctx.Done():
		c.flights.leave(f, ctx.Err())
		return resilimpl.Reply[T]{Ending: c.attempts.Left(ctx.Err())}
	}
	if f.panicked != nil {
		panic(f.panicked)
	}
	if f.reply == nil {
		runtime.Goexit()
	}
	reply := *f.reply.(*resilimpl.Reply[T])
	reply.Value = c.copy(new(Copier), reply.Value)
	return reply
}

// fly has its own copy of the call, which is on a stack that may be gone.
func (c call[T]) fly(ctx context.Context, f *flight) {
	defer func() {
		if f.panicked = recover(); f.panicked != nil {
			// The value goes to the callers as it is, so only the log can say where it began.
			c.attempts.LogPanic(f.panicked)
		}
		c.flights.land(f)
		if f.cancel != nil {
			f.cancel(nil)
		}
	}()
	reply := c.ask(ctx)
	f.reply = &reply
}

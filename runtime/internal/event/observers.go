package event

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
)

// Observers are those who hear of a registry's events, and its logger. The zero
// value is ready, and it is safe for concurrent use.
type Observers struct {
	// Log replaces [slog.Default]. It must be set before the first event.
	Log *slog.Logger

	mu sync.Mutex // orders the changes to all
	// all is replaced and never changed, so that a call reads it without a lock.
	all atomic.Pointer[[]*observer]
}

type observer struct {
	observe  func(context.Context, Event)
	panicked atomic.Bool
}

// Logger returns the logger to write to.
func (o *Observers) Logger() *slog.Logger { return cmp.Or(o.Log, slog.Default()) }

// Observe adds an observer, until stop is called.
func (o *Observers) Observe(observe func(context.Context, Event)) (stop func()) {
	added := &observer{observe: observe}
	o.edit(func(all []*observer) []*observer { return append(all, added) })
	return func() {
		o.edit(func(all []*observer) []*observer {
			return slices.DeleteFunc(all, func(other *observer) bool { return other == added })
		})
	}
}

func (o *Observers) edit(change func([]*observer) []*observer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	all := change(slices.Clone(o.current()))
	o.all.Store(&all)
}

func (o *Observers) current() []*observer {
	if all := o.all.Load(); all != nil {
		return *all
	}
	return nil
}

// Observed reports whether anyone listens. The path of a healthy call asks, to spare itself the events.
func (o *Observers) Observed() bool { return len(o.current()) > 0 }

// Notify gives the event to each observer in turn.
func (o *Observers) Notify(ctx context.Context, e Event) {
	for _, one := range o.current() {
		o.notify(ctx, one, e)
	}
}

func (o *Observers) notify(ctx context.Context, one *observer, e Event) {
	defer func() {
		// Logged once, since a broken observer would panic on every call.
		if p := recover(); p != nil && !one.panicked.Swap(true) {
			o.Logger().Error("resil: an observer panicked", "panic", p, "stack", string(debug.Stack()))
		}
	}()
	one.observe(ctx, e)
}

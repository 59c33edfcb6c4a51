package resil

import (
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// EventKind says what an [Event] reports.
type EventKind uint8

// The kinds of event, with the fields that each sets. The first seven also set Client and Method.
const (
	CallEnded       EventKind = iota // Outcome, Err, Duration; Attempt is the number made
	AttemptEnded                     // Outcome, Err, Duration, Attempt
	FallbackEnded                    // Outcome, Err, Duration
	Refused                          // Outcome, Err; Attempt is the one that was turned away
	Retrying                         // Outcome and Err of the failure; Duration is the pause before Attempt
	Hedging                          // Attempt
	BudgetExhausted                  // Attempt is the retry or hedge that was not made
	BreakerChanged                   // Name; From and To are [BreakerState] values
	LimitChanged                     // Name; From and To are "shared" and "local"
	SettingsChanged                  // Name is an [Override.Target]; From and To are its values
)

// String returns the kind in snake case.
func (k EventKind) String() string {
	return [...]string{
		"call_ended", "attempt_ended", "fallback_ended", "refused", "retrying", "hedging",
		"budget_exhausted", "breaker_changed", "limit_changed", "settings_changed",
	}[k]
}

// Event is something that happened in a registry.
type Event struct {
	Kind           EventKind
	Client, Method string
	Outcome        Outcome
	Err            error
	Attempt        int // counted from 1
	Duration       time.Duration
	Name, From, To string
}

// An Observer hears of events. Those of a call come on the caller's goroutine,
// with the caller's context. Changes come one at a time, in order, with a
// background context. No lock is held, so an observer may use the registry. It
// must be quick and safe for concurrent use. Its panic is recovered and logged.
type Observer func(context.Context, Event)

// Observe adds an observer, until stop is called.
func (r *Registry) Observe(observer Observer) (stop func()) {
	entry := &watcher{observe: observer}
	r.editWatchers(func(all []*watcher) []*watcher { return append(all, entry) })
	return func() {
		r.editWatchers(func(all []*watcher) []*watcher {
			return slices.DeleteFunc(all, func(w *watcher) bool { return w == entry })
		})
	}
}

type watcher struct {
	observe  Observer
	panicked atomic.Bool
}

// events delivers a registry's events.
type events struct {
	watchers atomic.Pointer[[]*watcher] // nil if there are none

	mu       sync.Mutex
	pending  []Event
	queued   atomic.Bool
	flushing bool
}

func (r *Registry) editWatchers(edit func([]*watcher) []*watcher) {
	r.events.mu.Lock()
	defer r.events.mu.Unlock()
	var all []*watcher
	if current := r.events.watchers.Load(); current != nil {
		all = slices.Clone(*current)
	}
	if all = edit(all); len(all) > 0 {
		r.events.watchers.Store(&all)
	} else {
		r.events.watchers.Store(nil)
	}
}

func (m *method) observed() bool { return m.client.registry.events.watchers.Load() != nil }

func (m *method) emit(ctx context.Context, e Event) {
	e.Client, e.Method = m.client.name, m.name
	m.client.registry.notify(ctx, e)
}

func (r *Registry) notify(ctx context.Context, e Event) {
	if all := r.events.watchers.Load(); all != nil {
		for _, w := range *all {
			r.notifyOne(ctx, w, e)
		}
	}
}

func (r *Registry) notifyOne(ctx context.Context, w *watcher, e Event) {
	defer func() {
		// Logged once, since a broken observer would panic on every call.
		if p := recover(); p != nil && !w.panicked.Swap(true) {
			r.Logger().Error("resil: an observer panicked", "panic", p, "stack", string(debug.Stack()))
		}
	}()
	w.observe(ctx, e)
}

// announce queues a change. It is called under the lock that orders the change,
// and flush is called once that lock is free.
func (r *Registry) announce(change Event) {
	r.events.mu.Lock()
	defer r.events.mu.Unlock()
	r.events.pending = append(r.events.pending, change)
	r.events.queued.Store(true)
}

func (r *Registry) announceChange(change Override) {
	r.announce(Event{Kind: SettingsChanged, Name: change.Target, From: change.Declared, To: change.Current})
}

// flush delivers queued changes, unless another call to it is doing so already.
func (r *Registry) flush() {
	q := &r.events
	for q.queued.Load() {
		q.mu.Lock()
		if q.flushing {
			q.mu.Unlock()
			return
		}
		batch := q.pending
		q.pending, q.flushing = nil, true
		q.queued.Store(false)
		q.mu.Unlock()
		r.deliver(batch)
	}
}

func (r *Registry) deliver(changes []Event) {
	defer func() {
		r.events.mu.Lock()
		defer r.events.mu.Unlock()
		r.events.flushing = false
	}()
	ctx := context.Background()
	for _, change := range changes {
		level, message := slog.LevelInfo, "resil: setting changed"
		switch change.Kind {
		case BreakerChanged:
			message = "resil: breaker changed state"
		case LimitChanged:
			message = "resil: shared limit changed state"
		default:
		}
		if change.To == string(Open) || change.To == "local" {
			level = slog.LevelWarn
		}
		r.Logger().Log(ctx, level, message, "name", change.Name, "from", change.From, "to", change.To)
		r.notify(ctx, change)
	}
}

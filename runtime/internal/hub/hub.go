// Package hub is what a resil.Registry is made of. It lets package resilimpl,
// which imports resil, keep its state in a registry without adding a name to
// what people see of either.
package hub

import (
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Hub holds a registry's logger, its observers of events E, and its clients.
// It is safe for concurrent use once started.
type Hub[E any] struct {
	epoch     time.Time
	logger    *slog.Logger
	observers atomic.Pointer[[]*observer[E]] // nil if there are none

	mu      sync.Mutex
	clients any
}

type observer[E any] struct {
	observe  func(context.Context, E)
	panicked atomic.Bool
}

// New returns a hub whose counts start now.
func New[E any]() *Hub[E] { return &Hub[E]{epoch: time.Now()} }

// Epoch returns when the hub was made.
func (h *Hub[E]) Epoch() time.Time { return h.epoch }

// SetLogger replaces [slog.Default]. It must be called before the hub is shared.
func (h *Hub[E]) SetLogger(logger *slog.Logger) { h.logger = logger }

// Logger returns the logger to write to.
func (h *Hub[E]) Logger() *slog.Logger {
	if h.logger != nil {
		return h.logger
	}
	return slog.Default()
}

// Clients returns the state of the registry's clients. If there is none yet,
// it keeps what create returns, or returns nil if create is nil.
func (h *Hub[E]) Clients(create func() any) any {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.clients == nil && create != nil {
		h.clients = create()
	}
	return h.clients
}

// Observe adds an observer, until stop is called.
func (h *Hub[E]) Observe(observe func(context.Context, E)) (stop func()) {
	added := &observer[E]{observe: observe}
	h.editObservers(func(all []*observer[E]) []*observer[E] { return append(all, added) })
	return func() {
		h.editObservers(func(all []*observer[E]) []*observer[E] {
			return slices.DeleteFunc(all, func(o *observer[E]) bool { return o == added })
		})
	}
}

func (h *Hub[E]) editObservers(edit func([]*observer[E]) []*observer[E]) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var all []*observer[E]
	if current := h.observers.Load(); current != nil {
		all = slices.Clone(*current)
	}
	if all = edit(all); len(all) > 0 {
		h.observers.Store(&all)
	} else {
		h.observers.Store(nil)
	}
}

// Observed reports whether an event is worth building.
func (h *Hub[E]) Observed() bool { return h.observers.Load() != nil }

// Notify gives the event to each observer in turn.
func (h *Hub[E]) Notify(ctx context.Context, event E) {
	if all := h.observers.Load(); all != nil {
		for _, o := range *all {
			h.notifyOne(ctx, o, event)
		}
	}
}

func (h *Hub[E]) notifyOne(ctx context.Context, o *observer[E], event E) {
	defer func() {
		// Logged once, since a broken observer would panic on every call.
		if p := recover(); p != nil && !o.panicked.Swap(true) {
			h.Logger().Error("resil: an observer panicked", "panic", p, "stack", string(debug.Stack()))
		}
	}()
	o.observe(ctx, event)
}

package resilimpl

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/resilgen/resilgen/runtime/resil"
)

// events delivers a registry's changes of state, in order.
type events struct {
	mu       sync.Mutex
	pending  []resil.Event
	queued   atomic.Bool
	flushing bool
}

func (m *method) observed() bool { return m.client.registry.Observed() }

func (m *method) emit(ctx context.Context, e resil.Event) {
	e.Client, e.Method = m.client.name, m.name
	m.client.registry.Notify(ctx, e)
}

// announce queues a change. It is called under the lock that orders the change,
// and flush is called once that lock is free.
func (r *registry) announce(change resil.Event) {
	r.events.mu.Lock()
	defer r.events.mu.Unlock()
	r.events.pending = append(r.events.pending, change)
	r.events.queued.Store(true)
}

func (r *registry) announceChange(change resil.Override) {
	r.announce(resil.Event{Kind: resil.SettingsChanged, Name: change.Target, From: change.Declared, To: change.Current})
}

// flush delivers queued changes, unless another call to it is doing so already.
func (r *registry) flush() {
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

func (r *registry) deliver(changes []resil.Event) {
	defer func() {
		r.events.mu.Lock()
		defer r.events.mu.Unlock()
		r.events.flushing = false
	}()
	ctx := context.Background()
	for _, change := range changes {
		level, message := slog.LevelInfo, "resil: setting changed"
		switch change.Kind {
		case resil.BreakerChanged:
			message = "resil: breaker changed state"
		case resil.LimitChanged:
			message = "resil: shared limit changed state"
		default:
		}
		if change.To == string(resil.Open) || change.To == "local" {
			level = slog.LevelWarn
		}
		r.Logger().Log(ctx, level, message, "name", change.Name, "from", change.From, "to", change.To)
		r.Notify(ctx, change)
	}
}

func (r *registry) warnKeysShare(kind, name string) {
	r.Logger().Warn("resil: every tracked key is in use, so new keys share one "+kind+": raise keys=", "name", name)
}

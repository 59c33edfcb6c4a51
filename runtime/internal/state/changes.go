package state

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/breaker"
	"github.com/resilgen/resilgen/runtime/internal/event"
)

// changes delivers a registry's changes of state, in order.
type changes struct {
	flushing sync.Mutex // only ever tried, so an observer may cause further changes
	queued   atomic.Bool

	mu      sync.Mutex
	pending []event.Event
	latest  []Change // the oldest first
}

// Change is a line of the history, which package resil explains.
type Change struct {
	Time   time.Time `json:"time"`
	Kind   string    `json:"kind"`
	Name   string    `json:"name"`
	From   string    `json:"from"`
	To     string    `json:"to"`
	Reason string    `json:"reason,omitempty"`
	Count  int       `json:"count"`
}

// keptChanges is the most that a snapshot lists.
const keptChanges = 50

// remember adds a change to the history. A breaker that keeps probing takes two lines and not all of them.
func (q *changes) remember(e event.Event) {
	change := Change{Time: time.Now(), Kind: e.Kind.String(), Name: e.Name, From: e.From, To: e.To, Reason: e.Reason, Count: 1}
	passed := 0 // later changes of the same thing
	for i, earlier := range slices.Backward(q.latest) {
		if earlier.Kind != change.Kind || earlier.Name != change.Name {
			continue
		}
		if earlier.From == change.From && earlier.To == change.To {
			change.Count += earlier.Count
			q.latest = slices.Delete(q.latest, i, i+1)
			break
		}
		passed++
		if passed > 1 {
			break
		}
	}
	q.latest = append(q.latest[max(0, len(q.latest)+1-keptChanges):], change)
}

// History returns the latest changes, the oldest first.
func (r *Registry) History() []Change {
	r.changes.mu.Lock()
	defer r.changes.mu.Unlock()
	return slices.Clone(r.changes.latest)
}

// Announce queues a change. It is called under the lock that orders the change,
// and Flush is called once that lock is free.
func (r *Registry) Announce(change event.Event) {
	r.changes.mu.Lock()
	defer r.changes.mu.Unlock()
	r.changes.pending = append(r.changes.pending, change)
	r.changes.remember(change)
	r.changes.queued.Store(true)
}

// AnnounceSetting says that a setting has changed. The caller holds the lock.
func (r *Registry) AnnounceSetting(target, from, to string) {
	r.Announce(event.Event{Kind: event.SettingsChanged, Name: target, From: from, To: to})
}

// Flush delivers queued changes, unless another call to it is doing so already.
func (r *Registry) Flush() {
	for r.changes.queued.Load() && r.changes.flushing.TryLock() {
		r.deliver()
	}
}

var logMessages = map[event.Kind]string{
	event.BreakerChanged: "resil: breaker changed state", event.LimitChanged: "resil: shared limit changed state", event.SettingsChanged: "resil: setting changed",
}

func (r *Registry) deliver() {
	q, ctx := &r.changes, context.Background()
	defer q.flushing.Unlock()
	q.mu.Lock()
	batch := q.pending
	q.pending = nil
	q.queued.Store(false)
	q.mu.Unlock()
	for _, change := range batch {
		level := slog.LevelInfo
		if change.To == breaker.Open.String() || change.To == "local" {
			level = slog.LevelWarn
		}
		attributes := []any{"name", change.Name, "from", change.From, "to", change.To}
		if change.Reason != "" {
			attributes = append(attributes, "reason", change.Reason)
		}
		r.Logger().Log(ctx, level, logMessages[change.Kind], attributes...)
		r.Notify(ctx, change)
	}
}

// WarnKeysShare logs that a breaker or limit has more keys than room.
func (r *Registry) WarnKeysShare(kind, name string) {
	r.Logger().Warn("resil: every tracked key is in use, so new keys share one "+kind+": raise keys=", "name", name)
}

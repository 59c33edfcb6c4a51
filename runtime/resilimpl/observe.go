package resilimpl

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// events delivers a registry's changes of state, in order.
type events struct {
	mu       sync.Mutex
	pending  []resil.Event
	queued   atomic.Bool
	flushing bool
	latest   []resil.Change // the oldest first
}

// keptChanges is the most that a snapshot lists.
const keptChanges = 50

// remember adds a change to the history. A breaker that keeps probing, or a
// document with many settings, takes a line or two and not all of them.
func (q *events) remember(e resil.Event) {
	change := resil.Change{Time: time.Now(), Kind: e.Kind.String(), Name: e.Name, From: e.From, To: e.To, Count: 1}
	passed := 0 // later changes of the same thing
	for i, earlier := range slices.Backward(q.latest) {
		same := earlier.Kind == change.Kind && earlier.Name == change.Name
		repeated := same && earlier.From == change.From && earlier.To == change.To
		if e.Kind == resil.SettingsChanged {
			repeated = earlier.Kind == change.Kind && change.Time.Sub(earlier.Time) < time.Second
		}
		if repeated {
			change.Count += earlier.Count
			q.latest = slices.Delete(q.latest, i, i+1)
			break
		}
		if same {
			if passed++; passed > 1 {
				break
			}
		}
	}
	q.latest = append(q.latest[max(0, len(q.latest)+1-keptChanges):], change)
}

func (q *events) history() []resil.Change {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.latest)
}

func (m *method) observed() bool { return m.registry.Observed() }

func (m *method) emit(ctx context.Context, e resil.Event) {
	e.Client, e.Method = m.client.name, m.name
	m.registry.Notify(ctx, e)
}

// announce queues a change. It is called under the lock that orders the change,
// and flush is called once that lock is free.
func (r *registry) announce(change resil.Event) {
	r.events.mu.Lock()
	defer r.events.mu.Unlock()
	r.events.pending = append(r.events.pending, change)
	r.events.remember(change)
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

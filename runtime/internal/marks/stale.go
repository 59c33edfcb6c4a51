package marks

import (
	"context"
	"sync"
	"time"
)

type staleKey struct{}

// staleWatch remembers the oldest stale answer under a context.
type staleWatch struct {
	outer *staleWatch

	mu     sync.Mutex
	oldest time.Duration
	seen   bool
}

// WatchStale returns a context under which [Stale] is noted, and the function that reads the note.
func WatchStale(ctx context.Context) (context.Context, func() (time.Duration, bool)) {
	w := new(staleWatch)
	w.outer, _ = ctx.Value(staleKey{}).(*staleWatch)
	return context.WithValue(ctx, staleKey{}, w), func() (time.Duration, bool) {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.oldest, w.seen
	}
}

// Stale tells every watch that ctx descends from of an answer of this age.
func Stale(ctx context.Context, age time.Duration) {
	for w, _ := ctx.Value(staleKey{}).(*staleWatch); w != nil; w = w.outer {
		w.mu.Lock()
		w.oldest, w.seen = max(w.oldest, age), true
		w.mu.Unlock()
	}
}

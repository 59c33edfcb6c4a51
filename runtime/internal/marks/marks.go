// Package marks holds what a call leaves in contexts and errors for package
// resil's functions to find.
package marks

import (
	"context"
	"sync/atomic"
	"time"
)

type causeKey struct{}

// WithCause returns the context of a fallback that stands in for cause.
func WithCause(ctx context.Context, cause error) context.Context {
	return context.WithValue(ctx, causeKey{}, cause)
}

// Cause returns what [WithCause] put in ctx, or nil.
func Cause(ctx context.Context) error {
	err, _ := ctx.Value(causeKey{}).(error)
	return err
}

// Refusal is how a call's refusal is shown to that same call's error lists.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }

func (r Refusal) Unwrap() error { return r.Err }

type staleKey struct{}

// StaleWatch is a context that remembers the oldest stale answer under it. It is safe for concurrent use.
type StaleWatch struct {
	context.Context
	oldest atomic.Int64 // its age plus one, so that zero means none
}

// Value lets contexts derived from w find it.
func (w *StaleWatch) Value(key any) any {
	if key == (staleKey{}) {
		return w
	}
	return w.Context.Value(key)
}

// Oldest returns the age of the oldest stale answer, if there was one.
func (w *StaleWatch) Oldest() (age time.Duration, ok bool) {
	oldest := w.oldest.Load()
	return time.Duration(max(0, oldest-1)), oldest > 0
}

// MarkStale tells every watch that ctx descends from of an answer of this age.
func MarkStale(ctx context.Context, age time.Duration) {
	for {
		w, ok := ctx.Value(staleKey{}).(*StaleWatch)
		if !ok {
			return
		}
		// If another answer gets in between, the same watch is tried again.
		if oldest := w.oldest.Load(); oldest > int64(age) || w.oldest.CompareAndSwap(oldest, int64(age)+1) {
			ctx = w.Context
		}
	}
}

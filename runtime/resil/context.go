package resil

import (
	"context"
	"sync/atomic"
	"time"
)

type (
	causeKey    struct{}
	priorityKey struct{}
	scopeKey    struct{}
)

// Cause returns, inside a fallback, the failure that it stands in for.
// Elsewhere it returns nil.
func Cause(ctx context.Context) error {
	err, _ := ctx.Value(causeKey{}).(error)
	return err
}

// Priority decides which calls a busy pool serves.
type Priority int8

// The priorities. Normal is the default.
const (
	Low      Priority = iota - 1 // never queues, and leaves the pool's reserve alone
	Normal                       // queues in order of arrival
	Critical                     // goes ahead of Normal, and takes its place in a full queue
)

// String returns the priority as in an annotation.
func (p Priority) String() string {
	switch {
	case p < Normal:
		return "low"
	case p > Normal:
		return "critical"
	}
	return "normal"
}

// ParsePriority is the inverse of [Priority.String]. For any other name it returns Normal and false.
func ParsePriority(name string) (p Priority, ok bool) {
	for p = Low; p <= Critical; p++ {
		if name == p.String() {
			return p, true
		}
	}
	return Normal, false
}

// WithPriority sets the priority of calls made under the returned context. It
// wins over a method's priority directive.
func WithPriority(ctx context.Context, p Priority) context.Context {
	return context.WithValue(ctx, priorityKey{}, p)
}

// PriorityOf returns the priority that [WithPriority] set, if it did.
func PriorityOf(ctx context.Context) (p Priority, ok bool) {
	p, ok = ctx.Value(priorityKey{}).(Priority)
	return p, ok
}

// retryScope is the context of an attempt that could be repeated. Wrappers
// beneath it mark it when they give up, so that retries do not multiply.
type retryScope struct {
	context.Context
	stopped atomic.Bool
}

func (s *retryScope) Value(key any) any {
	if key == (scopeKey{}) {
		return s
	}
	return s.Context.Value(key)
}

// StopRetries tells every attempt that ctx descends from not to be retried if
// it fails. Wrappers call it when they give up. Client middleware calls it
// when the server says that it has given up.
func StopRetries(ctx context.Context) {
	for {
		scope, ok := ctx.Value(scopeKey{}).(*retryScope)
		if !ok {
			return
		}
		scope.stopped.Store(true)
		ctx = scope.Context
	}
}

// WatchRetries is for server middleware. The function that it returns reports
// whether [StopRetries] was called under the returned context.
func WatchRetries(ctx context.Context) (_ context.Context, stopped func() bool) {
	scope := &retryScope{Context: ctx}
	return scope, scope.stopped.Load
}

// ended returns ctx's error. It goes by the clock too, because a deadline can
// pass, and be reported by gRPC, before the context's timer has fired.
func ended(ctx context.Context, now time.Time) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if deadline, ok := ctx.Deadline(); ok && !now.Before(deadline) {
		return context.DeadlineExceeded
	}
	return nil
}

// sleep waits for d, or returns ctx's error.
func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

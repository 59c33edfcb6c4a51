package marks

import (
	"context"
	"sync/atomic"
	"time"
)

type scopeKey struct{}

// Scope is a context in which the wrappers beneath it leave marks: that they have given
// up, so that retries do not multiply, or have served a stale answer. It is safe for concurrent use.
type Scope struct {
	context.Context
	marks atomic.Pointer[scopeMarks] // nil while all goes well
}

// scopeMarks never changes once it is stored.
type scopeMarks struct {
	stopped    bool
	retried    []error
	superseded bool // a call has failed since the last one gave up
	stale      bool
	oldest     time.Duration // the age of the oldest stale answer
}

// keptErrors bounds what an attempt that makes many calls remembers: the first few failures and the latest.
const keptErrors = 8

// Value lets contexts derived from s find it.
func (s *Scope) Value(key any) any {
	if key == (scopeKey{}) {
		return s
	}
	return s.Context.Value(key)
}

func (s *Scope) load() scopeMarks {
	if m := s.marks.Load(); m != nil {
		return *m
	}
	return scopeMarks{}
}

// Stopped reports whether [StopRetries] was called beneath s.
func (s *Scope) Stopped() bool { return s.load().stopped }

// Retried returns the errors that calls beneath s have retried enough.
func (s *Scope) Retried() []error { return s.load().retried }

// Hopeless is for those who cannot see the error that ended the work under s.
// It reports whether retries were stopped, or the latest call to fail gave up.
func (s *Scope) Hopeless() bool {
	m := s.load()
	return m.stopped || m.retried != nil && !m.superseded
}

// Oldest returns the age of the oldest stale answer beneath s, if there was one.
func (s *Scope) Oldest() (age time.Duration, ok bool) {
	m := s.load()
	return m.oldest, m.stale
}

// mark changes the marks of every scope that ctx descends from.
func mark(ctx context.Context, change func(*scopeMarks)) {
	for {
		scope, ok := ctx.Value(scopeKey{}).(*Scope)
		if !ok {
			return
		}
		// If another call gets in between, the same scope is tried again.
		old, m := scope.marks.Load(), scope.load()
		change(&m)
		if scope.marks.CompareAndSwap(old, &m) {
			ctx = scope.Context
		}
	}
}

// StopRetries marks every scope that ctx descends from, whatever it fails with.
func StopRetries(ctx context.Context) { mark(ctx, func(m *scopeMarks) { m.stopped = true }) }

// MarkRetried tells every scope that ctx descends from that err has been retried enough,
// so that an attempt which passes it up is not retried again.
func MarkRetried(ctx context.Context, err error) {
	mark(ctx, func(m *scopeMarks) {
		kept := min(len(m.retried), keptErrors-1)
		m.retried, m.superseded = append(m.retried[:kept:kept], err), false
	})
}

// MarkFailed notes a call that failed without giving up.
func MarkFailed(ctx context.Context) { mark(ctx, func(m *scopeMarks) { m.superseded = true }) }

// MarkStale tells every scope that ctx descends from of an answer of this age.
func MarkStale(ctx context.Context, age time.Duration) {
	mark(ctx, func(m *scopeMarks) { m.stale, m.oldest = true, max(m.oldest, age) })
}

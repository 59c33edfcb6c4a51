package resilimpl

import (
	"io"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// outcomeSource says where the outcome of an attempt that returned no error shows.
type outcomeSource uint8

const (
	outcomeOnReturn outcomeSource = iota
	outcomeAwaited                // in its result, which will report it
	outcomeUnseen                 // in its result, where the wrapper cannot see it
)

// heldResults is what adapters have told a lease about its attempt's results.
type heldResults struct {
	giveBack   []func()
	watched    int   // results whose end is still to be seen
	kept       bool  // a result's end cannot be seen
	handedOver bool  // the attempt has returned, so the last watched result's end is the lease's
	users      []any // pointers and channels through which the context may still be used
	outcome    outcomeSource

	failure  error
	buffer   func() bool
	accepted func()
}

func (l *Lease) note(edit func(*heldResults)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit(&l.results)
}

// Outlives reports whether the attempt's context lasts beyond its return, so
// that a result has to be wrapped for its end to be seen.
func (l *Lease) Outlives() bool { return l.covers != CoversCall }

// watch is reachable for as long as the result that it watches is.
type watch struct {
	lease *Lease
	once  sync.Once
}

// Watch registers a result whose end can be seen. The adapter calls ended when
// the result is closed or used up. The lease calls giveBack if nobody gets the result.
func (l *Lease) Watch(giveBack func()) (ended func()) {
	w := &watch{lease: l}
	l.note(func(r *heldResults) {
		r.watched++
		r.giveBack, r.users = append(r.giveBack, giveBack), append(r.users, w)
	})
	return func() { w.once.Do(w.lease.resultEnded) }
}

func (l *Lease) resultEnded() {
	var last bool
	l.note(func(r *heldResults) {
		r.watched--
		last = r.handedOver && r.watched == 0 && !r.kept
	})
	if last {
		l.end()
	}
}

// Keep registers a result whose end cannot be seen. Its context lasts until the
// deadline under covers=all, and under covers=open until the caller's ends or
// nothing refers to it or to the result. The lease calls giveBack if nobody gets the result.
func (l *Lease) Keep(result any, giveBack func()) {
	l.note(func(r *heldResults) {
		r.kept = true
		r.giveBack, r.users = append(r.giveBack, giveBack), append(r.users, result)
	})
}

// keepIfCloser is for a result whose static type has no Close, while its dynamic one may.
func (l *Lease) keepIfCloser(result any) {
	if closer, ok := result.(io.Closer); ok {
		l.Keep(result, func() { giveBack(closer) })
	}
}

// Fail says that the result carries a failure, such as an HTTP status, although
// the implementation's error is nil. The caller gets the result and a nil error
// if nothing better comes. Before the call goes on without it, the lease calls
// buffer, which reads the result into memory or reports that it is too large.
func (l *Lease) Fail(failure error, buffer func() bool) {
	l.note(func(r *heldResults) { r.failure, r.buffer = failure, buffer })
}

// buffer reads a failed result into memory, within the attempt's deadline.
func (l *Lease) buffer() bool {
	if l.opening != nil {
		l.opening.Reset(l.attempt.allowed - time.Since(l.attempt.start))
		defer l.opening.Stop()
	}
	return l.results.buffer()
}

// OnAccept registers what to do if this attempt's result is the one that the
// caller gets. For a result with [Lease.AwaitOutcome] it is done at that
// result's end, when nothing more is written on its behalf.
func (l *Lease) OnAccept(accepted func()) {
	l.note(func(r *heldResults) { r.accepted = accepted })
}

// OutcomeUnseen says that the result does its work later, where the wrapper
// cannot see it fail. The attempt is then no success to the breaker.
func (l *Lease) OutcomeUnseen() {
	l.note(func(r *heldResults) { r.outcome = outcomeUnseen })
}

// AwaitOutcome says that the result carries its own outcome, as rows and
// streams do. The attempt and the call are counted when report is first
// called. It takes nil or [io.EOF] for a success.
func (l *Lease) AwaitOutcome() (report func(error)) {
	l.note(func(r *heldResults) { r.outcome = outcomeAwaited })
	w := &watch{lease: l}
	l.note(func(r *heldResults) { r.users = append(r.users, w) })
	return func(err error) {
		w.once.Do(func() { l.judgeResult(err) })
		if err != nil {
			l.runAccepted()
		}
	}
}

func (l *Lease) judgeResult(err error) {
	l.mu.Lock()
	openedIn := l.openedIn
	l.mu.Unlock()
	e := l.attempt.evidence(succeeded, openedIn)
	if err == io.EOF { //nolint:errorlint // streams end with a bare io.EOF
		err = nil
	} else if err != nil {
		e.kind = l.attempt.method.classify(err, nil)
	}
	if e.kind > expected {
		e.took = time.Since(l.attempt.start)
		if receiving, timed := l.elapsed(); timed {
			e.inCallback = max(0, e.took-openedIn-receiving)
		}
		if l.covers != CoversAll {
			e.timeout, e.allowed = 0, 0 // only getting the result had a timeout
		}
	}
	r, report := l.attempt.weigh(&e, err)
	l.conclude(r, report, openedIn)
}

func (l *Lease) runAccepted() {
	var accepted func()
	l.note(func(r *heldResults) { accepted = r.accepted })
	if accepted != nil {
		accepted()
	}
}

// accept gives the result to the caller. It reports whether the lease will
// count the call, because the outcome is still to come.
func (l *Lease) accept(c *call, final *reply) (countsCall bool) {
	l.mu.Lock()
	awaited := l.results.outcome == outcomeAwaited && final.err == nil
	if countsCall = l.reply == nil && final.outcome == resil.OutcomeOK; countsCall {
		m, ctx, sent, start := c.state, c.ctx, c.sent, c.start
		l.endCall = func(r *reply) { m.endCall(ctx, r, sent, start) }
	}
	if l.state != released && (l.covers == CoversOpen || awaited) {
		l.endWhenUnreachable(append(l.results.users, l.given))
	}
	// The caller's context can reach the lease, which must not keep these alive.
	l.given, l.results.users, l.results.giveBack, l.results.buffer = nil, nil, nil, nil
	l.mu.Unlock()
	if !awaited {
		l.runAccepted()
	}
	return countsCall
}

// endWhenUnreachable keeps dropped results from piling up under a long-lived
// context. It waits for the attempt's context too, since a later page or a
// goroutine may go on using that after the result is gone. The caller holds l.mu.
func (l *Lease) endWhenUnreachable(users []any) {
	// Only testing/synctest's clock has no monotonic reading. Cleanups run outside
	// its bubble, where closing the context's channel would crash the test.
	if l.attempt.start == l.attempt.start.Round(0) { //nolint:staticcheck // Equal ignores that reading
		return
	}
	left := new(atomic.Int32)
	gone := func(l *Lease) {
		if left.Add(-1) == 0 {
			l.end()
		}
	}
	for _, user := range users {
		if cleanup, ok := addCleanup(user, gone, l); ok {
			left.Add(1)
			l.onEnd = append(l.onEnd, cleanup.Stop)
		}
	}
	runtime.KeepAlive(users) // until all are counted
}

// addCleanup reports false for a value that the garbage collector does not track.
func addCleanup(v any, gone func(*Lease), l *Lease) (cleanup runtime.Cleanup, ok bool) {
	value := reflect.ValueOf(v)
	if kind := value.Kind(); kind != reflect.Pointer && kind != reflect.Chan || value.IsNil() {
		return cleanup, false
	}
	defer func() { _ = recover() }() // AddCleanup panics for memory that is not Go's
	cleanup = runtime.AddCleanup((*byte)(value.UnsafePointer()), gone, l)
	return cleanup, cleanup != runtime.Cleanup{}
}

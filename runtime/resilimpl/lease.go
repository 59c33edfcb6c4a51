package resilimpl

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
)

// A Lease owns an attempt's context, pool slot and breaker permit when they may
// have to outlive the attempt: its result is still to be read, or it runs on
// another goroutine. Adapters get it from [LeaseOf] inside the attempt and tell
// it about the result. It is safe for concurrent use.
type Lease struct {
	ctx     leaseContext
	cancel  func()
	attempt attempt
	method  *method
	plan    *plan
	caller  context.Context
	covers  Covers
	opening *time.Timer // stands in for the deadline under covers=open

	mu       sync.Mutex
	closers  []func()
	watched  int  // results whose end is still to be seen
	kept     bool // a result's end cannot be seen
	awaiting bool // the verdict waits for a stream's first receive
	failure  error
	buffered func() bool
	accepted func()
	openedIn time.Duration // how long the result took to get; zero until then
	unwatch  func() bool

	handedOver, reported, slotFreed bool
}

type leaseContext struct {
	marks.Scope
	lease *Lease
}

// LeaseOf returns the lease of the attempt that was given ctx. It panics for
// any other context, one derived from the attempt's included.
func LeaseOf(ctx context.Context) *Lease { return ctx.(*leaseContext).lease }

func (c *call) newLease(a *attempt) *Lease {
	l := &Lease{attempt: *a, method: c.state, plan: c.plan, caller: c.ctx, cancel: func() {}}
	if c.plan.Lasting && a.timeout > 0 {
		l.covers = c.plan.Timeout.Covers
	}
	ctx := a.parent(c.ctx)
	deadline := a.start.Add(a.timeout)
	switch {
	case l.covers == CoversOpen:
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		l.opening = time.AfterFunc(time.Until(deadline), func() { cancel(context.DeadlineExceeded) })
		l.cancel = func() {
			l.opening.Stop()
			cancel(nil)
		}
	case a.timeout > 0:
		ctx, l.cancel = context.WithDeadline(ctx, deadline)
	case c.plan.Hedge != nil && a.number > 0 && !c.plan.Lasting:
		ctx, l.cancel = context.WithCancel(ctx)
	}
	l.ctx.Context, l.ctx.lease = ctx, l
	return l
}

// Watch registers a result whose end can be seen. The adapter calls done when
// the result is closed or used up. The lease calls discard if nobody gets the result.
func (l *Lease) Watch(discard func()) (done func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watched++
	l.closers = append(l.closers, discard)
	return sync.OnceFunc(func() {
		l.mu.Lock()
		l.watched--
		over := l.handedOver && l.watched == 0 && !l.kept
		l.mu.Unlock()
		if over {
			l.end()
		}
	})
}

// Outlives reports whether the attempt's context lasts beyond its return, so
// that a result has to be wrapped for its end to be seen.
func (l *Lease) Outlives() bool { return l.covers != CoversCall }

// Keep registers a result whose end cannot be seen. Under covers=all its
// context lasts until the deadline. The lease calls discard if nobody gets it.
func (l *Lease) Keep(_ any, discard func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kept = true
	l.closers = append(l.closers, discard)
}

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
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failure, l.buffered = failure, buffer
}

// OnAccept registers what to do, on the caller's goroutine, if this attempt's
// result is the one that the caller gets.
func (l *Lease) OnAccept(accepted func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.accepted = accepted
}

// AwaitOutcome says that the result carries the attempt's error, which report takes.
func (l *Lease) AwaitOutcome() (report func(error)) { return l.AwaitReceive() }

// OutcomeUnseen says that the result may fail where the wrapper cannot see.
func (l *Lease) OutcomeUnseen() { l.report(neutral, 0) }

// AwaitReceive says that the result is a stream, so the attempt's outcome is
// not known until received is first called. That takes a receive's error, and
// counts [io.EOF] as a success.
func (l *Lease) AwaitReceive() (received func(error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.awaiting = true
	var first sync.Once
	return func(err error) {
		first.Do(func() { l.judgeReceive(err) })
		if err != nil {
			l.accept() // a stream's trailers come with its end
		}
	}
}

func (l *Lease) judgeReceive(err error) {
	health := healthy
	if err != nil && err != io.EOF && !l.method.declared.expects(err) { //nolint:errorlint // streams end with a bare io.EOF
		a := l.attempt
		if l.covers != CoversAll {
			a.timeout = 0
		}
		_, health = a.judgeFailure(l.caller, l.plan, time.Since(a.start))
	}
	l.report(health, l.openedIn)
}

// tryLeased is try for a method whose result outlives the call.
func tryLeased[T any](c *call, a *attempt, do func(context.Context) (T, error), e *ending) (value T) {
	l := c.newLease(a)
	returned := false
	defer func() {
		if !returned {
			l.drop(c, resil.OutcomePanic, unhealthy)
		}
	}()
	err := c.state.injectFault(&l.ctx, a)
	if err == nil {
		value, err = do(&l.ctx)
	}
	returned = true
	if !l.settle(c, err, e) {
		return *new(T)
	}
	return value
}

// markOpened stops the clock of covers=open, and reports whether that was in time.
func (l *Lease) markOpened() bool {
	if l.openedIn > 0 {
		return true
	}
	took := max(1, time.Since(l.attempt.start))
	if l.opening != nil && (!l.opening.Stop() || took >= l.attempt.timeout) {
		return false
	}
	l.openedIn = took
	return true
}

// settle judges an attempt that has returned, and reports whether its result
// is usable. What the result does not need is given back.
func (l *Lease) settle(c *call, err error, e *ending) (usable bool) {
	judged := false
	defer func() {
		if !judged { // a user's matcher panicked
			l.drop(c, resil.OutcomePanic, unhealthy)
		}
	}()
	*e = ending{lease: l, stopped: l.ctx.Stopped()}
	usable = l.markOpened()
	took, health := l.openedIn, unhealthy
	if !usable {
		took = max(l.attempt.timeout, time.Since(l.attempt.start))
	}
	switch {
	case !usable && err == nil:
		e.outcome, e.err = resil.OutcomeTimeout, c.state.errs.timeout
	case err == nil && l.failure != nil:
		e.inResult = true
		health = c.judge(&l.attempt, l.failure, took, e)
	default:
		health = c.judge(&l.attempt, err, took, e)
	}
	judged = true

	if !l.awaiting || err != nil || health != healthy {
		l.report(health, took)
	}
	switch {
	case !usable:
		l.freeSlot(health)
		l.discard()
	case err != nil:
		// Callers do not close what comes with an error, so it cannot hold the context.
		l.freeSlot(health)
		l.end()
	default:
		l.handOver(health)
	}
	c.record(&l.attempt, e, took)
	return usable
}

// handOver lets the context and the slot last as long as covers= says.
func (l *Lease) handOver(health verdict) {
	l.mu.Lock()
	l.handedOver = true
	needsContext := l.Outlives() && (l.watched > 0 || l.kept)
	holdsSlot := l.covers == CoversAll && l.watched > 0 && !l.kept
	if holdsSlot || l.awaiting {
		l.unwatch = context.AfterFunc(&l.ctx, l.contextEnded)
	}
	l.mu.Unlock()
	if !holdsSlot {
		l.freeSlot(health)
	}
	if !needsContext && !l.awaiting {
		l.end()
	}
}

func (l *Lease) contextEnded() {
	l.freeSlot(neutral)
	// After a deadline, the verdict is left to the receive that it cuts short.
	if errors.Is(l.ctx.Err(), context.Canceled) {
		l.report(neutral, 0)
	}
}

func (l *Lease) accept() {
	l.mu.Lock()
	accepted := l.accepted
	l.mu.Unlock()
	if accepted != nil {
		accepted()
	}
}

// buffer reads a failed result into memory, within the attempt's deadline.
func (l *Lease) buffer() bool {
	if l.opening != nil {
		l.opening.Reset(l.attempt.timeout - time.Since(l.attempt.start))
		defer l.opening.Stop()
	}
	return l.buffered()
}

// drop ends an attempt whose result is of no interest.
func (l *Lease) drop(c *call, outcome resil.Outcome, health verdict) {
	took := time.Since(l.attempt.start)
	l.report(health, took)
	l.discard()
	c.record(&l.attempt, &ending{outcome: outcome}, took)
}

// discard closes the results. The context ends first, so that a Close that
// drains its stream cannot block.
func (l *Lease) discard() {
	defer l.freeSlot(neutral)
	l.mu.Lock()
	closers := l.closers
	l.closers = nil
	l.mu.Unlock()
	l.endContext()
	for _, closeResult := range closers {
		closeResult()
	}
}

func (l *Lease) end() {
	l.endContext()
	l.freeSlot(neutral)
}

func (l *Lease) endContext() {
	l.mu.Lock()
	unwatch, unjudged := l.unwatch, l.handedOver
	l.mu.Unlock()
	if unwatch != nil {
		unwatch()
	}
	l.cancel()
	if unjudged {
		l.report(neutral, 0)
	}
}

// report gives the breaker the attempt's first verdict, and ignores later ones.
func (l *Lease) report(health verdict, took time.Duration) {
	if l.claim(&l.reported) {
		l.attempt.permit.Report(l.attempt.report(health, took))
	}
}

func (l *Lease) freeSlot(health verdict) {
	if l.claim(&l.slotFreed) {
		l.attempt.slot.Release(l.attempt.report(health, time.Since(l.attempt.start)))
	}
}

func (l *Lease) claim(done *bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	first := !*done
	*done = true
	return first
}

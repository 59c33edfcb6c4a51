package resilimpl

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
)

// leaseState says what a lease still holds. A lease only moves down this list.
type leaseState uint8

const (
	running   leaseState = iota // the context and the slot: the attempt has not returned
	consuming                   // the context and the slot: its result is being read under covers=all
	lingering                   // the context alone: its result may still need it
	released                    // nothing
)

// A Lease owns an attempt's context, pool slot and breaker permit when they may
// have to outlive the attempt: its result is still to be read, or it runs on
// another goroutine. Adapters get it from [LeaseOf] inside the attempt and tell
// it about the result. It is safe for concurrent use.
//
// [Lease.advance] gives back the slot and the context, and [Lease.conclude] the
// permit. Each does so once, however often it is called.
type Lease struct {
	attempt attempt
	ctx     context.Context
	cancel  func()
	covers  Covers
	opening *time.Timer // stands in for the deadline under covers=open

	// Stand-ins time the calls that advance a result with its Enter and Leave.
	// The rest of the time until the outcome is the caller's.
	stopwatch

	mu       sync.Mutex
	state    leaseState
	given    *leaseContext // what the attempt was given; nil once the caller has the result
	results  heldResults
	openedIn time.Duration // how long the result took to get; zero until then
	report   health.Report // as it stands; the slot is given back with it
	told     bool          // the breaker has its report
	reply    *reply        // nil until the attempt is counted
	endCall  func(*reply)  // counts the call, if that waits for the result's outcome
	onEnd    []func()      // what stops watching the context and the results
}

// leaseContext is the context that an attempt is given. Nothing that the
// caller's context can reach refers to it once the call has returned, so
// that it becomes unreachable when the implementation lets go of it.
type leaseContext struct {
	marks.Scope
	lease *Lease
}

// LeaseOf returns the lease of the attempt that was given ctx. It panics for
// any other context, one derived from the attempt's included.
func LeaseOf(ctx context.Context) *Lease { return ctx.(*leaseContext).lease }

func (c *call) newLease(a *attempt) (*Lease, context.Context) {
	l := &Lease{attempt: *a, ctx: a.parent(), cancel: func() {}}
	if c.plan.Lasting && a.allowed > 0 {
		l.covers = c.plan.Timeout.Covers
	}
	deadline := a.start.Add(a.allowed)
	switch {
	case l.covers == CoversOpen:
		var cancel context.CancelCauseFunc
		l.ctx, cancel = context.WithCancelCause(l.ctx)
		l.opening = time.AfterFunc(time.Until(deadline), func() { cancel(context.DeadlineExceeded) })
		l.cancel = func() {
			l.opening.Stop()
			cancel(nil)
		}
	case a.allowed > 0:
		l.ctx, l.cancel = context.WithDeadline(l.ctx, deadline)
	case c.plan.Hedge != nil && a.number > 0 && !c.plan.Lasting:
		l.ctx, l.cancel = context.WithCancel(l.ctx)
	}
	l.given = &leaseContext{Scope: marks.Scope{Context: l.ctx}, lease: l}
	return l, l.given
}

// advance moves on to a later state, and gives back what that does not hold.
func (l *Lease) advance(to leaseState) {
	l.mu.Lock()
	from, report, onEnd := l.state, l.report, l.onEnd
	l.state = max(from, to)
	l.mu.Unlock()
	if from < released && to == released {
		for _, stop := range onEnd {
			stop()
		}
		l.cancel()
	}
	if from < lingering && to >= lingering {
		l.attempt.slot.Release(report)
	}
}

// tellBreaker passes the first report on, and ignores later ones.
func (l *Lease) tellBreaker(report health.Report) {
	l.mu.Lock()
	first := !l.told
	if first {
		l.told, l.report = true, report
	}
	l.mu.Unlock()
	if first {
		l.attempt.permit.Report(report)
	}
}

// conclude counts the attempt by its first reply, and ignores later ones.
func (l *Lease) conclude(r reply, report health.Report, took time.Duration) {
	l.tellBreaker(report)
	l.mu.Lock()
	first, endCall := l.reply == nil, l.endCall
	if first {
		l.reply = &r
	}
	l.mu.Unlock()
	if !first {
		return
	}
	l.attempt.record(&r, report, took)
	if endCall != nil {
		endCall(&r)
	}
}

// tryLeased is try for a method whose result outlives the call.
func tryLeased[T any](c *call, a *attempt, do func(context.Context) (T, error), r *result[T]) {
	l, ctx := c.newLease(a)
	*r = result[T]{}
	returned := false
	defer func() {
		if !returned {
			l.drop(crashed)
		}
	}()
	err := a.injectFault(ctx)
	if err == nil {
		r.value, err = do(ctx)
	}
	returned = true
	if !l.settle(c, err, &r.reply) {
		r.value = *new(T)
	}
}

// markOpened stops the clock of covers=open, and reports whether that was in time.
func (l *Lease) markOpened() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.openedIn > 0 {
		return true
	}
	took := max(1, time.Since(l.attempt.start))
	if l.opening != nil && (!l.opening.Stop() || took >= l.attempt.allowed) {
		return false
	}
	l.openedIn = took
	return true
}

// firstItem is for a sequence that is consumed inside its attempt. Under
// covers=open the first item is its opening; it reports whether that came in time.
func (l *Lease) firstItem(err error) bool {
	if l.covers != CoversOpen {
		return true
	}
	if !l.markOpened() {
		return false
	}
	if err == nil {
		l.tellBreaker(health.Report{Verdict: health.Healthy, Took: l.openedIn})
	}
	l.advance(lingering)
	return true
}

// settle judges an attempt that has returned, and reports whether its result
// is usable. What the result does not need is given back.
func (l *Lease) settle(c *call, err error, r *reply) (usable bool) {
	judged := false
	defer func() {
		if !judged { // a user's matcher panicked
			l.drop(crashed)
		}
	}()
	usable = l.markOpened()
	l.mu.Lock()
	took, results := l.openedIn, l.results
	l.mu.Unlock()
	if !usable {
		took = max(l.attempt.allowed, time.Since(l.attempt.start))
	}
	failure := err
	if usable && err == nil {
		failure = results.failure
	} else if err != nil && results.failure != nil && resil.StatusCode(err) == 0 {
		failure = WithDetail(err, results.failure) // the response that came with it has the status
	}
	var report health.Report
	if usable || err != nil {
		*r, report = l.attempt.judge(failure, took, c.arguments)
	} else {
		*r, report = l.attempt.interrupted(missing, took)
	}
	r.lease, r.inResult = l, err == nil && failure != nil
	r.stopped = r.err != nil && stoppedBeneath(&l.given.Scope, r.err)
	judged = true

	switch pending := r.err == nil && report.Verdict == health.Healthy; {
	case pending && results.outcome == outcomeAwaited:
		l.mu.Lock()
		l.report = report
		l.mu.Unlock()
	case pending && results.outcome == outcomeUnseen:
		l.conclude(*r, health.Report{Verdict: health.Neutral}, took)
	default:
		l.conclude(*r, report, took)
	}
	switch {
	case !usable:
		l.discard()
	case err != nil:
		// Callers do not close what comes with an error, so it cannot hold the context.
		l.advance(released)
	default:
		l.handOver()
	}
	return usable
}

// handOver lets the context and the slot last as long as covers= says.
func (l *Lease) handOver() {
	l.mu.Lock()
	r, next := l.results, released
	switch {
	case l.covers == CoversAll && r.watched > 0 && !r.kept:
		next = consuming
	case l.Outlives() && (r.watched > 0 || r.kept), r.outcome == outcomeAwaited && l.reply == nil:
		next = lingering
	}
	l.results.handedOver = true
	if next != released {
		stop := context.AfterFunc(l.ctx, l.contextEnded)
		l.onEnd = append(l.onEnd, func() { stop() })
	}
	l.mu.Unlock()
	l.advance(next)
}

func (l *Lease) contextEnded() {
	l.mu.Lock()
	awaited := l.reply == nil
	l.mu.Unlock()
	if awaited && errors.Is(l.ctx.Err(), context.DeadlineExceeded) {
		l.advance(lingering) // the verdict is left to the receive that the deadline cuts short
	} else {
		l.end()
	}
}

// end lets go of a result that the caller is done with. If its outcome was
// never seen, it says nothing about the dependency.
func (l *Lease) end() {
	l.mu.Lock()
	took := l.openedIn
	l.mu.Unlock()
	l.advance(released)
	l.conclude(reply{outcome: resil.OutcomeOK}, health.Report{Verdict: health.Neutral}, took)
}

// abandon judges a detached attempt that is still running. It keeps its slot,
// which bounds the goroutines left behind.
func (l *Lease) abandon(c *call) reply {
	took := time.Since(l.attempt.start)
	r, report := l.attempt.interrupted(missing, took)
	if r.outcome == resil.OutcomeCanceled {
		r = c.canceled(ended(l.ctx, l.attempt.start.Add(took)))
	}
	r.stopped = stoppedBeneath(&l.given.Scope, r.err)
	l.conclude(r, report, took)
	return r
}

// dismiss cancels an attempt that is still running after another has answered.
func (l *Lease) dismiss() {
	l.interrupt(lost)
	l.cancel()
}

// drop ends an attempt that has returned nothing of interest.
func (l *Lease) drop(kind replyKind) {
	l.interrupt(kind)
	l.discard()
}

func (l *Lease) interrupt(kind replyKind) {
	took := time.Since(l.attempt.start)
	r, report := l.attempt.interrupted(kind, took)
	l.conclude(r, report, took)
}

// discardLate is discard for an attempt that was abandoned or dismissed. The
// pool learns how long it really took.
func (l *Lease) discardLate() {
	l.mu.Lock()
	l.report.Took = time.Since(l.attempt.start)
	l.mu.Unlock()
	l.discard()
}

// discard gives the results back. The context ends first, so that a Close that
// drains its stream cannot block, and the slot is freed last.
func (l *Lease) discard() {
	defer l.advance(released)
	l.mu.Lock()
	giveBack := l.results.giveBack
	l.results.giveBack = nil
	l.mu.Unlock()
	l.cancel()
	for _, release := range giveBack {
		release()
	}
}

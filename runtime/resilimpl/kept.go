package resilimpl

import (
	"context"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/lease"
	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/resil"
)

// Kept is an attempt that the call cannot simply end when it returns, because
// its result lives on or it runs on another goroutine. Adapters get
// it from [KeptBy] inside the attempt, and tell it about the result.
type Kept struct {
	attempt attempt
	lease   lease.Lease
	ctx     keptContext

	// These are written inside the attempt, and read once it has returned.
	undoable     bool
	unseen       bool // the result does its work later, where the wrapper cannot see it fail
	failure      error
	buffer       func() bool
	onAccept     func()
	stopAwaiting func() bool // stops watching the context; nil unless the result will report the outcome
	openedIn     time.Duration
	late         bool

	mu        sync.Mutex
	report    health.Report // as it stands; the slot is given back with it
	reported  bool          // the breaker has had it
	concluded bool
	// These are set if the call is counted with the result's outcome.
	callStart    time.Time
	callAttempts int
}

// keptContext is the context that such an attempt is given.
type keptContext struct {
	marks.Scope
	kept *Kept
}

// AfterFunc spares package context a goroutine for each context that is derived from c.
func (c *keptContext) AfterFunc(f func()) (stop func() bool) { return c.kept.lease.AfterFunc(f) }

// Lease lets [lease.Of] find the owner of the attempt's context and slot.
func (c *keptContext) Lease() *lease.Lease { return &c.kept.lease }

// KeptBy returns the attempt that was given ctx. It panics for any other
// context, one derived from the attempt's included.
func KeptBy(ctx context.Context) *Kept {
	if escorted, ok := ctx.(*escortedContext); ok {
		return escorted.escort.kept()
	}
	return ctx.(*keptContext).kept
}

// keep moves a to the heap, and returns its context.
func (c *call) keep(a *attempt) context.Context {
	k := newKept(a)
	a.scope, k.attempt.scope = &k.ctx.Scope, &k.ctx.Scope

	extent, deadline := lease.Call, time.Time{}
	if a.allowed > 0 {
		deadline = a.start.Add(a.allowed)
	}
	switch {
	case !c.plan.Lasting:
	case a.allowed == 0 && c.plan.Hedge != nil:
		// The timeout is only observed, but a loser has to be cancelled.
		extent, deadline = lease.Open, a.start.Add(policy.Century)
	case a.allowed == 0:
		extent = lease.Caller
	case c.plan.Timeout.Covers == CoversOpen:
		extent = lease.Open
	case c.plan.Timeout.Covers == CoversAll:
		extent = lease.All
	}
	k.ctx.Context = k.lease.Start(a.caller, extent, deadline, k.slotFreer())
	return &k.ctx
}

func newKept(a *attempt) *Kept {
	k := new(Kept)
	a.kept = k
	k.attempt, k.ctx.kept = *a, k
	return k
}

// slotFreer returns what gives the attempt's slot back, or nil if it has none.
func (k *Kept) slotFreer() func() {
	if k.attempt.slot == nil {
		return nil
	}
	return k.freeSlot
}

func (k *Kept) freeSlot() {
	k.mu.Lock()
	report := k.report
	k.mu.Unlock()
	release(k.attempt.slot, report)
}

// Undo registers what takes the result back. It is called if nobody gets the
// result, and a result that comes after its context has ended is then a timeout.
func (k *Kept) Undo(undo func(context.Context)) {
	k.undoable = true
	k.lease.OnDiscard(undo)
}

// Fail says that the result carries a failure, such as an HTTP status, although
// the implementation's error is nil. The caller gets the result and a nil error
// if nothing better comes. Before the call goes on without it, it calls buffer,
// which reads the result into memory or reports that it is too large.
func (k *Kept) Fail(failure error, buffer func() bool) { k.failure, k.buffer = failure, buffer }

// OnAccept registers what to do if this attempt's result is the one that the
// caller gets. For a result with an [Outcome] it is done at that result's end,
// when nothing more is written on its behalf.
func (k *Kept) OnAccept(accepted func()) { k.onAccept = accepted }

// OutcomeUnseen says that the result does its work later, where the wrapper
// cannot see it fail. The attempt is then no success to the breaker.
func (k *Kept) OutcomeUnseen() { k.unseen = true }

// FirstItem is for a sequence that is consumed inside its attempt. Under
// covers=open its first item is its opening. It reports whether that came in time.
func (k *Kept) FirstItem(err error) bool {
	if k.lease.Extent() != lease.Open {
		return true
	}
	k.arrive(time.Since(k.attempt.start))
	if !k.late && err == nil {
		k.tellBreaker(health.Report{Verdict: health.Healthy, Took: k.openedIn})
	}
	k.lease.FreeSlot()
	return !k.late
}

func (k *Kept) arrive(took time.Duration) {
	if k.openedIn > 0 {
		return
	}
	k.openedIn, k.late = max(1, took), k.lease.Arrive(k.attempt.start.Add(took))
	if k.late {
		k.openedIn = max(took, k.attempt.allowed) // the timer's clock may be a little ahead
	}
}

// returned corrects what [attempt.settle] knows of an attempt by what its result has said.
func (k *Kept) returned(took time.Duration, late bool, err error) (_ time.Duration, _ bool, failure error, undone bool) {
	k.arrive(took)
	if k.lease.Extent() == lease.Open {
		late = k.late
	}
	failure = err
	switch {
	case err == nil:
		failure = k.failure
	case k.failure != nil && resil.StatusCode(err) == 0:
		failure = WithDetail(err, k.failure) // the response that came with it has the status
	}
	// Only a result that has lost its context is worth taking back.
	return k.openedIn, late || k.late, failure, k.undoable && k.late
}

// settle concludes an attempt that has returned, unless its result will, and gives back what that does not need.
func (k *Kept) settle(r *reply, report health.Report, took time.Duration, usable bool) {
	switch pending := r.err == nil && report.Verdict == health.Healthy; {
	case pending && k.stopAwaiting != nil:
		k.mu.Lock()
		k.report = report
		k.mu.Unlock()
	case r.err == nil && k.stopAwaiting != nil && report.Verdict == health.TimedOut:
		k.tellBreaker(report) // it is late whatever its result says, but only that can tell whether the call has failed
	case pending && k.unseen:
		k.conclude(*r, health.Report{}, took)
	default:
		k.conclude(*r, report, took)
	}
	switch {
	case !usable:
		k.lease.Discard()
	case r.err != nil && !r.inResult:
		k.lease.Release() // callers do not close what comes with an error, so it cannot hold the context
	default:
		k.lease.HandOver()
	}
}

// tellBreaker passes the first report on, and ignores later ones.
func (k *Kept) tellBreaker(report health.Report) {
	k.mu.Lock()
	if k.reported {
		k.mu.Unlock()
		return
	}
	k.reported, k.report = true, report
	k.mu.Unlock()
	k.attempt.report(report)
}

// conclude counts the attempt by its first reply, and ignores later ones.
func (k *Kept) conclude(r reply, report health.Report, took time.Duration) {
	k.tellBreaker(report)
	k.mu.Lock()
	first := !k.concluded
	k.concluded = true // from now on, accept writes nothing
	k.mu.Unlock()
	if !first {
		return
	}
	k.attempt.record(&r, report, took)
	if k.callAttempts > 0 {
		k.attempt.method.endCall(k.attempt.caller, &r, k.callAttempts, k.callStart)
	}
}

// accept gives the result to the caller. It reports whether the call will be
// counted later, because the outcome is still to come.
func (k *Kept) accept(c *call, final *reply) (countsCall bool) {
	k.lease.Accept()
	k.buffer = nil // it refers to the result, which must be free to be collected
	k.mu.Lock()
	countsCall = !k.concluded && final.outcome == resil.OutcomeOK
	if countsCall {
		k.callStart, k.callAttempts = c.start, c.sent
	}
	k.mu.Unlock()
	if k.onAccept != nil && (k.stopAwaiting == nil || final.err != nil) {
		k.onAccept()
	}
	return countsCall
}

// concludeUnseen counts an attempt whose result will never report. It says nothing of the dependency.
func (k *Kept) concludeUnseen() { k.conclude(reply{}, health.Report{}, k.openedIn) }

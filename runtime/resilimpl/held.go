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

// Held is an attempt that the call cannot simply end when it returns, because
// its result lives on or it runs on another goroutine. Generated code and
// adapters get it from [HeldBy] inside the attempt, and tell it about the result.
type Held struct {
	attempt attempt
	lease   lease.Lease
	ctx     heldContext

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

// heldContext is the context that such an attempt is given.
type heldContext struct {
	marks.Scope
	held *Held
}

// AfterFunc spares package context a goroutine for each context that is derived from c.
func (c *heldContext) AfterFunc(f func()) (stop func() bool) { return c.held.lease.AfterFunc(f) }

// Lease lets [lease.Of] find the owner of the attempt's context and slot.
func (c *heldContext) Lease() *lease.Lease { return &c.held.lease }

// HeldBy returns the attempt that was given ctx. It panics for any other
// context, one derived from the attempt's included.
func HeldBy(ctx context.Context) *Held {
	if escorted, ok := ctx.(*escortedContext); ok {
		return escorted.escort.held()
	}
	return ctx.(*heldContext).held
}

// hold moves a to the heap, and returns its context.
func (c *call) hold(a *attempt) context.Context {
	h := newHeld(a)
	a.scope, h.attempt.scope = &h.ctx.Scope, &h.ctx.Scope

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
	h.ctx.Context = h.lease.Start(a.caller, extent, deadline, h.slotFreer())
	return &h.ctx
}

func newHeld(a *attempt) *Held {
	h := new(Held)
	a.held = h
	h.attempt, h.ctx.held = *a, h
	return h
}

// slotFreer returns what gives the attempt's slot back, or nil if it has none.
func (h *Held) slotFreer() func() {
	if h.attempt.slot == nil {
		return nil
	}
	return h.freeSlot
}

func (h *Held) freeSlot() {
	h.mu.Lock()
	report := h.report
	h.mu.Unlock()
	release(h.attempt.slot, report)
}

// Undo registers what takes the result back. It is called if nobody gets the
// result, and a result that comes after its context has ended is then a timeout.
func (h *Held) Undo(undo func(context.Context)) {
	h.undoable = true
	h.lease.OnDiscard(undo)
}

// Fail says that the result carries a failure, such as an HTTP status, although
// the implementation's error is nil. The caller gets the result and a nil error
// if nothing better comes. Before the call goes on without it, it calls buffer,
// which reads the result into memory or reports that it is too large.
func (h *Held) Fail(failure error, buffer func() bool) { h.failure, h.buffer = failure, buffer }

// OnAccept registers what to do if this attempt's result is the one that the
// caller gets. For a result with an [Outcome] it is done at that result's end,
// when nothing more is written on its behalf.
func (h *Held) OnAccept(accepted func()) { h.onAccept = accepted }

// OutcomeUnseen says that the result does its work later, where the wrapper
// cannot see it fail. The attempt is then no success to the breaker.
func (h *Held) OutcomeUnseen() { h.unseen = true }

// FirstItem is for a sequence that is consumed inside its attempt. Under
// covers=open its first item is its opening. It reports whether that came in time.
func (h *Held) FirstItem(err error) bool {
	if h.lease.Extent() != lease.Open {
		return true
	}
	h.arrive(time.Since(h.attempt.start))
	if !h.late && err == nil {
		h.tellBreaker(health.Report{Verdict: health.Healthy, Took: h.openedIn})
	}
	h.lease.FreeSlot()
	return !h.late
}

func (h *Held) arrive(took time.Duration) {
	if h.openedIn > 0 {
		return
	}
	h.openedIn, h.late = max(1, took), h.lease.Arrive(h.attempt.start.Add(took))
	if h.late {
		h.openedIn = max(took, h.attempt.allowed) // the timer's clock may be a little ahead
	}
}

// returned corrects what [attempt.settle] knows of an attempt by what its result has said.
func (h *Held) returned(took time.Duration, late bool, err error) (_ time.Duration, _ bool, failure error, undone bool) {
	h.arrive(took)
	if h.lease.Extent() == lease.Open {
		late = h.late
	}
	failure = err
	switch {
	case err == nil:
		failure = h.failure
	case h.failure != nil && resil.StatusCode(err) == 0:
		failure = WithDetail(err, h.failure) // the response that came with it has the status
	}
	// Only a result that has lost its context is worth taking back.
	return h.openedIn, late || h.late, failure, h.undoable && h.late
}

// settle concludes an attempt that has returned, unless its result will, and gives back what that does not need.
func (h *Held) settle(r *reply, report health.Report, took time.Duration, usable bool) {
	switch pending := r.err == nil && report.Verdict == health.Healthy; {
	case pending && h.stopAwaiting != nil:
		h.mu.Lock()
		h.report = report
		h.mu.Unlock()
	case r.err == nil && h.stopAwaiting != nil && report.Verdict == health.TimedOut:
		h.tellBreaker(report) // it is late whatever its result says, but only that can tell whether the call has failed
	case pending && h.unseen:
		h.conclude(*r, health.Report{}, took)
	default:
		h.conclude(*r, report, took)
	}
	switch {
	case !usable:
		h.lease.Discard()
	case r.err != nil && !r.inResult:
		h.lease.Release() // callers do not close what comes with an error, so it cannot hold the context
	default:
		h.lease.HandOver()
	}
}

// tellBreaker passes the first report on, and ignores later ones.
func (h *Held) tellBreaker(report health.Report) {
	h.mu.Lock()
	if h.reported {
		h.mu.Unlock()
		return
	}
	h.reported, h.report = true, report
	h.mu.Unlock()
	h.attempt.report(report)
}

// conclude counts the attempt by its first reply, and ignores later ones.
func (h *Held) conclude(r reply, report health.Report, took time.Duration) {
	h.tellBreaker(report)
	h.mu.Lock()
	first := !h.concluded
	h.concluded = true // from now on, accept writes nothing
	h.mu.Unlock()
	if !first {
		return
	}
	h.attempt.record(&r, report, took)
	if h.callAttempts > 0 {
		h.attempt.method.endCall(h.attempt.caller, &r, h.callAttempts, h.callStart)
	}
}

// accept gives the result to the caller. It reports whether the call will be
// counted later, because the outcome is still to come.
func (h *Held) accept(c *call, final *reply) (countsCall bool) {
	h.lease.Accept()
	h.buffer = nil // it refers to the result, which must be free to be collected
	h.mu.Lock()
	countsCall = !h.concluded && final.outcome == resil.OutcomeOK
	if countsCall {
		h.callStart, h.callAttempts = c.start, c.sent
	}
	h.mu.Unlock()
	if h.onAccept != nil && (h.stopAwaiting == nil || final.err != nil) {
		h.onAccept()
	}
	return countsCall
}

// concludeUnseen counts an attempt whose result will never report. It says nothing of the dependency.
func (h *Held) concludeUnseen() { h.conclude(reply{}, health.Report{}, h.openedIn) }

// Package lease owns an attempt's context and pool slot for as long as its
// result needs them, and undoes a result that nobody gets.
package lease

import (
	"context"
	"sync"
	"time"
)

// Extent says when a lease's context ends, besides with the caller's.
type Extent uint8

// The extents.
const (
	Call   Extent = iota // on return, or at the deadline if there is one
	Open                 // at the deadline, unless the result has come by then
	All                  // at the deadline, or when the result is over
	Caller               // never: it is the caller's own context
)

// undoTimeout bounds the round trip that frees a cursor or a lock.
const undoTimeout = time.Second

// A Lease is started, told about the result, and then handed over, released or discarded.
// It gives each thing back once, however often it is asked to. It is told about the
// result from inside the attempt; the rest is safe for concurrent use.
type Lease struct {
	// These are set by Start.
	standard context.Context
	cancel   context.CancelFunc      // nil under Caller and Open
	cut      context.CancelCauseFunc // nil unless under Open
	opening  *time.Timer             // stands in for the deadline under Open, where the context must not show one
	open     openContext             // unused unless a standard context could pile up under the caller's
	deadline time.Time
	extent   Extent

	// These are set inside the attempt.
	unwatched bool // some part of the result lives on unseen
	consumed  bool // it was used up inside the attempt
	watched   int  // the parts whose end will be seen

	mu         sync.Mutex
	undo       []func(context.Context)
	freeSlot   func() // nil if there is no slot, or no longer
	stopWaking func() bool
	over       int // the watched parts that have ended
	handedOver bool
}

// Of returns the lease of the attempt that was given ctx. It panics for any other context, one derived from the attempt's included.
func Of(ctx context.Context) *Lease { return ctx.(interface{ Lease() *Lease }).Lease() }

// Start returns the attempt's context. The deadline is zero for none, which
// only [Call] and [Caller] allow. FreeSlot may be nil.
func (l *Lease) Start(caller context.Context, extent Extent, deadline time.Time, freeSlot func()) context.Context {
	l.extent, l.deadline, l.freeSlot = extent, deadline, freeSlot
	switch {
	case extent == Caller:
		l.standard = caller
	case extent == Open:
		return l.startOpen(caller)
	case deadline.IsZero():
		l.standard, l.cancel = context.WithCancel(caller)
	default:
		l.standard, l.cancel = context.WithDeadline(caller, deadline)
	}
	return l.standard
}

// Adopt is [Lease.Start] under [Call], for an attempt that has its context already.
func (l *Lease) Adopt(ctx context.Context, cancel, freeSlot func()) {
	l.extent, l.standard, l.cancel, l.freeSlot = Call, ctx, cancel, freeSlot
}

func (l *Lease) startOpen(caller context.Context) (ctx context.Context) {
	if done := caller.Done(); done == nil || !Collects(l.deadline) || withinQuota(done) {
		l.standard, l.cut = context.WithCancelCause(caller)
		ctx = l.standard
	} else {
		l.open.start(caller)
		ctx, l.standard, l.cut = &l.open, l.open.own, l.open.cancel
	}
	l.opening = time.AfterFunc(time.Until(l.deadline), func() { l.cut(context.DeadlineExceeded) })
	return ctx
}

// Extent returns the one that the lease was started with.
func (l *Lease) Extent() Extent { return l.extent }

// AfterFunc is [context.AfterFunc] for the attempt's context.
func (l *Lease) AfterFunc(f func()) (stop func() bool) { return context.AfterFunc(l.standard, f) }

// Arrive notes that the result has come at now. It reports whether the deadline
// has ended a context that the result may need. It is called once.
func (l *Lease) Arrive(now time.Time) (late bool) {
	late = (l.extent == Open || l.extent == All) && !now.Before(l.deadline)
	// A timer that is due is left to fire, so that "late" always means an ended context.
	return late || l.opening != nil && !l.opening.Stop()
}

// Within runs read under the deadline, although the result has arrived.
func (l *Lease) Within(read func() bool) bool {
	if l.opening != nil {
		l.opening.Reset(max(1, time.Until(l.deadline)))
		defer l.opening.Stop()
	}
	return read()
}

// OnDiscard registers what undoes a part of the result.
func (l *Lease) OnDiscard(undo func(context.Context)) { l.undo = append(l.undo, undo) }

// Watch registers a part of the result whose end will be reported to [Lease.Over].
func (l *Lease) Watch() { l.watched++ }

// Unwatched says that a part of the result lives on unseen, so that the end of the others ends nothing.
func (l *Lease) Unwatched() { l.unwatched = true }

// Consumed says that nothing of the result outlives the attempt.
func (l *Lease) Consumed() { l.consumed = true }

// Over notes the end of one watched part.
func (l *Lease) Over() {
	l.mu.Lock()
	l.over++
	last := l.handedOver && l.seesEnd() && l.over == l.watched
	l.mu.Unlock()
	if last {
		l.Release()
	}
}

// seesEnd reports whether the context and the slot last until the result is over.
func (l *Lease) seesEnd() bool { return l.extent == All && l.watched > 0 && !l.unwatched }

// HandOver keeps what the result of an attempt that has returned still needs, and gives back the rest.
func (l *Lease) HandOver() {
	l.mu.Lock()
	l.handedOver = true
	done, inUse := l.extent == Call || l.consumed || l.seesEnd() && l.over == l.watched, l.seesEnd() && l.over < l.watched
	if inUse && l.freeSlot != nil {
		l.stopWaking = l.AfterFunc(l.FreeSlot) // a result that is never closed must not keep it
	}
	l.mu.Unlock()
	switch {
	case done:
		l.Release()
	case !inUse:
		l.FreeSlot()
	}
}

// Accept says that the caller has the result, which is then no longer ours to undo.
func (l *Lease) Accept() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.undo = nil
}

// FreeSlot gives the slot back, and leaves the context alone.
func (l *Lease) FreeSlot() {
	l.mu.Lock()
	free, stopWaking := l.freeSlot, l.stopWaking
	l.freeSlot, l.stopWaking = nil, nil
	l.mu.Unlock()
	if stopWaking != nil {
		stopWaking()
	}
	if free != nil {
		free()
	}
}

// Cancel ends the context of an attempt that is still running, and so keeps its slot.
func (l *Lease) Cancel() {
	if l.opening != nil {
		l.opening.Stop()
		l.cut(nil)
	} else if l.cancel != nil {
		l.cancel()
	}
}

// Release gives the slot back and ends the context.
func (l *Lease) Release() {
	l.FreeSlot()
	l.Cancel()
}

// Discard undoes the result. The context ends first, so that a Close that
// drains its stream cannot block, and the slot is freed last.
func (l *Lease) Discard() {
	l.mu.Lock()
	all, stopWaking := l.undo, l.stopWaking
	l.undo = nil
	l.mu.Unlock()
	if stopWaking != nil {
		stopWaking()
	}
	defer l.FreeSlot()
	l.Cancel()
	if all == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), undoTimeout)
	defer cancel()
	for _, undo := range all {
		undo(ctx)
	}
}

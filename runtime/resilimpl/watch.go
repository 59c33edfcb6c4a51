package resilimpl

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Reading the clock twice for each row would slow a long result by a fifth. So after exactWaits
// quick waits a watch only follows whose turn it is, for briskTime. A wait may thus seem shorter by that much, but never longer.
const (
	exactWaits = 3 // which cost about as much as the timer for a brisk time
	briskTime  = 5 * time.Millisecond
)

// watchTimeout is a connection's timeout, as it applies to one request.
type watchTimeout struct {
	silence  time.Duration // the longest wait that it allows; zero if it times nothing
	enforced bool
}

func (t watchTimeout) cuts() bool     { return t.silence > 0 && t.enforced }
func (t watchTimeout) observes() bool { return t.silence > 0 && !t.enforced }

// A Watch is the timeout of one attempt at a connection. It counts only the
// waits for the server, each from zero, and goes on while the result is read.
// It does nothing for a caller who has a deadline. It is safe for concurrent use.
type Watch struct {
	method *method
	start  time.Time
	watchTimeout
	measures bool // it has a use for the length of the waits
	kept     bool
	cut      context.CancelCauseFunc // nil unless it is enforced

	paused atomic.Int32 // a wait is going on while this is zero
	brisk  atomic.Bool  // waits are not being timed

	mu       sync.Mutex
	timer    *time.Timer // cuts the context
	slower   *time.Timer // ends a brisk time
	waits    uint8       // quick ones in a row, since the latest brisk time
	armed    bool
	ended    bool
	since    time.Duration // from start to the beginning of that wait
	longest  time.Duration
	stalled  bool // it has cut the context
	observed bool // the attempt is over, so each longer wait is reported by itself
}

// A request with no waits to tell apart shares one of these, which never change.
var (
	observingWatch = Watch{}
	enforcingWatch = Watch{watchTimeout: watchTimeout{enforced: true}}
	nestedWatch    = Watch{}
)

func idleWatch(t watchTimeout) *Watch {
	if t.enforced {
		return &enforcingWatch
	}
	return &observingWatch
}

// begin starts the first wait of an attempt, and returns its context.
func (w *Watch) begin(a *attempt, t watchTimeout) context.Context {
	w.method, w.start, w.watchTimeout, w.measures = a.method, a.start, t, true
	ctx := a.caller
	if t.enforced {
		ctx, w.cut = context.WithCancelCause(ctx)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.arm()
	}
	return ctx
}

// arm sets the timer for a wait that begins now. It needs the lock.
func (w *Watch) arm() {
	w.armed = true
	if w.timer == nil {
		w.timer = time.AfterFunc(w.silence, w.check)
	} else {
		w.timer.Reset(w.silence)
	}
}

// retime replaces the timeout, in a pause. It ends the context that the earlier one would have cut.
func (w *Watch) retime(t watchTimeout, cut context.CancelCauseFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cut != nil {
		w.cut(nil)
	}
	if w.armed {
		w.timer.Stop()
	}
	w.watchTimeout, w.cut, w.stalled, w.armed, w.waits = t, nil, false, false, 0
	w.brisk.Store(false)
	if t.cuts() {
		w.cut = cut
	}
}

// Enforced reports whether the caller must be free to go when the attempt's context ends.
func (w *Watch) Enforced() bool { return w.enforced }

// Nested reports whether a guard further up is sending this request, so that the context is that one's to decide.
func (w *Watch) Nested() bool { return w == &nestedWatch }

// Timed reports whether the watch has any use for [Watch.Pause] and [Watch.Resume].
func (w *Watch) Timed() bool { return w.measures }

// Pause ends a wait: bytes have moved, and it is the program's turn. An attempt's return is a pause too.
func (w *Watch) Pause() {
	if w.pause() {
		w.measure(time.Since(w.start))
	}
}

// pause reports whether it has ended a wait that is being timed.
func (w *Watch) pause() bool { return w.measures && w.paused.Add(1) == 1 && !w.brisk.Load() }

// measure takes in a wait that has ended so long after the start.
func (w *Watch) measure(ended time.Duration) {
	w.mu.Lock()
	before := w.longest
	w.longest = max(before, ended-w.since)
	longest, report := w.longest, w.observed && w.longest > before
	w.mu.Unlock()
	if report {
		w.method.ObserveLonger(w.silence, before, longest, true)
	}
}

// Resume undoes one pause. A new wait begins when none is left.
func (w *Watch) Resume() {
	if !w.Timed() {
		return
	}
	if w.brisk.Load() {
		w.paused.Add(-1)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paused.Add(-1)
	previous := w.since
	w.since = time.Since(w.start)
	if w.since-previous >= briskTime {
		w.waits = 0
	}
	if w.cut != nil && !w.armed && !w.ended {
		w.arm()
	}
	w.waits++
	if w.waits > exactWaits {
		w.brisk.Store(true)
		w.slower = time.AfterFunc(briskTime, w.slowDown)
	}
}

// BeginRow is [Watch.Resume] for the one goroutine that reads a long result, and its result goes to
// [Watch.EndRow]. If nothing is cut, only that goroutine needs to know whose turn it is, so a brisk row writes nothing.
func (w *Watch) BeginRow() (resumed bool) {
	if w.cut == nil && w.brisk.Load() {
		return false
	}
	w.Resume()
	return true
}

// EndRow ends the wait that [Watch.BeginRow] began.
func (w *Watch) EndRow(resumed bool) {
	if resumed {
		w.Pause()
	} else if !w.brisk.Load() {
		w.measure(time.Since(w.start))
	}
}

// slowDown ends a brisk time. A wait that is going on counts from now.
func (w *Watch) slowDown() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since, w.waits = time.Since(w.start), 0
	w.brisk.Store(false)
}

// check runs when the timer fires. The timer is not moved with each wait, which may be one of a million rows.
func (w *Watch) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	left := w.since + w.silence - time.Since(w.start)
	switch {
	case w.ended || w.cut == nil:
		w.armed = false
	case w.brisk.Load():
		w.timer.Reset(w.silence)
	case w.paused.Load() > 0:
		w.armed = false
	case left > 0:
		w.timer.Reset(left)
	default:
		w.stalled = true
		w.cut(context.DeadlineExceeded)
	}
}

// Keep says, from inside the attempt, that its result needs the context until [Watch.End].
func (w *Watch) Keep() {
	if w.measures {
		w.kept = true
	}
}

// End ends the context, if the watch has made one.
func (w *Watch) End() {
	if w.cut == nil && !w.brisk.Load() {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.slower != nil {
		w.slower.Stop()
	}
	if w.timer != nil {
		w.timer.Stop()
	}
	if w.cut != nil {
		w.cut(nil)
	}
	w.ended = true
}

// Reusable reports whether the watch has never set a timer, so that nothing but its user can refer to it.
func (w *Watch) Reusable() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.timer == nil && w.slower == nil
}

// Explain returns the error that a failed read of the result should give.
func (w *Watch) Explain(err error) error {
	if !w.measures {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stalled {
		return err
	}
	if w.kept {
		w.kept = false // so that it is counted once
		w.method.Stats.Timeouts.Add(1)
	}
	return w.method.errs.timeout
}

// returned ends the attempt's own wait after took, and reports whether err is the timeout's doing.
func (w *Watch) returned(err error, took time.Duration) (timedOut bool) {
	if w.pause() {
		w.measure(took)
	}
	if err == nil || !w.cuts() {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stalled
}

// observe reports the attempt's longest wait, if the timeout is only observed.
func (w *Watch) observe(answered bool) {
	if !w.observes() {
		return
	}
	w.mu.Lock()
	w.observed = true
	longest := w.longest
	w.mu.Unlock()
	w.method.ObserveTimeout(w.silence, longest, answered)
}

package resilimpl

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/lease"
)

// Outcome is how a result that carries its own error, as rows and streams do,
// reports it. The attempt and the call are counted only then. It is safe for concurrent use.
type Outcome struct {
	held      *Held
	receiving interface{ Elapsed() time.Duration }
	once      sync.Once
	cleanup   runtime.Cleanup
}

// AwaitOutcome says that the result will report to the returned value. Receiving,
// if it is not nil, says how long the result has waited for the dependency since
// it was returned. The rest of that time is the caller's.
func (h *Held) AwaitOutcome(receiving interface{ Elapsed() time.Duration }) *Outcome {
	h.stopAwaiting = func() bool { return true }
	o := &Outcome{held: h, receiving: receiving}
	// A caller may leave, or drop the result, without asking it. The breaker has to get its permit back all the same.
	if caller := h.attempt.caller; caller.Done() != nil {
		h.stopAwaiting = h.lease.AfterFunc(h.contextEnded)
	}
	if lease.Collects(h.attempt.start) {
		o.cleanup = runtime.AddCleanup(o, func(h *Held) {
			h.stopAwaiting()
			h.concludeUnseen()
		}, h)
	}
	return o
}

// Report takes nil or [io.EOF] for a success. Only the first report counts.
func (o *Outcome) Report(err error) {
	failure := err
	if err == io.EOF { //nolint:errorlint // streams end with a bare io.EOF
		failure = nil
	}
	o.first(func() { o.judge(failure) })
	if err != nil && o.held.onAccept != nil {
		o.held.onAccept()
	}
}

// Unseen says that the result is over, and has not reported.
func (o *Outcome) Unseen() { o.first(o.held.concludeUnseen) }

func (o *Outcome) first(conclude func()) {
	o.once.Do(func() {
		o.held.stopAwaiting()
		o.cleanup.Stop()
		conclude()
	})
}

func (o *Outcome) judge(err error) reply {
	h := o.held
	e := h.attempt.evidence(succeeded, h.openedIn)
	if err != nil {
		e.kind = h.attempt.method.classify(err, nil)
	}
	if e.kind > expected {
		e.inCallback = o.idle()
		e.took = time.Since(h.attempt.start)
		if h.lease.Extent() != lease.All {
			e.timeout, e.allowed = 0, 0 // only getting the result had a timeout
		}
	}
	r, report := h.attempt.weigh(&e, err)
	h.conclude(r, report, h.openedIn)
	return r
}

// contextEnded leaves the verdict after a deadline to the receive that it cuts short.
func (h *Held) contextEnded() {
	h.mu.Lock()
	pending := h.report.Verdict == health.Healthy // before that, the attempt's own return settles it
	h.mu.Unlock()
	if pending && h.lease.Extent() != lease.Call && !errors.Is(h.ctx.Err(), context.DeadlineExceeded) {
		h.concludeUnseen()
	}
}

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
	kept      *Kept
	receiving interface{ Elapsed() time.Duration }
	once      sync.Once
	cleanup   runtime.Cleanup
}

// AwaitOutcome says that the result will report to the returned value. Receiving,
// if it is not nil, says how long the result has waited for the dependency since
// it was returned. The rest of that time is the caller's.
func (k *Kept) AwaitOutcome(receiving interface{ Elapsed() time.Duration }) *Outcome {
	k.stopAwaiting = func() bool { return true }
	o := &Outcome{kept: k, receiving: receiving}
	// A caller may leave, or drop the result, without asking it. The breaker has to get its permit back all the same.
	if caller := k.attempt.caller; caller.Done() != nil {
		k.stopAwaiting = k.lease.AfterFunc(k.contextEnded)
	}
	if lease.Collects(k.attempt.start) {
		o.cleanup = runtime.AddCleanup(o, func(k *Kept) {
			k.stopAwaiting()
			k.concludeUnseen()
		}, k)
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
	if err != nil && o.kept.onAccept != nil {
		o.kept.onAccept()
	}
}

// Unseen says that the result is over, and has not reported.
func (o *Outcome) Unseen() { o.first(o.kept.concludeUnseen) }

func (o *Outcome) first(conclude func()) {
	o.once.Do(func() {
		o.kept.stopAwaiting()
		o.cleanup.Stop()
		conclude()
	})
}

func (o *Outcome) judge(err error) reply {
	k := o.kept
	e := k.attempt.evidence(succeeded, k.openedIn)
	if err != nil {
		e.kind = k.attempt.method.classify(err, nil)
	}
	if e.kind > expected {
		e.inCallback = o.idle()
		e.took = time.Since(k.attempt.start)
		if k.lease.Extent() != lease.All {
			e.timeout, e.allowed = 0, 0 // only getting the result had a timeout
		}
	}
	r, report := k.attempt.weigh(&e, err)
	k.conclude(r, report, k.openedIn)
	return r
}

// contextEnded leaves the verdict after a deadline to the receive that it cuts short.
func (k *Kept) contextEnded() {
	k.mu.Lock()
	pending := k.report.Verdict == health.Healthy // before that, the attempt's own return settles it
	k.mu.Unlock()
	if pending && k.lease.Extent() != lease.Call && !errors.Is(k.ctx.Err(), context.DeadlineExceeded) {
		k.concludeUnseen()
	}
}

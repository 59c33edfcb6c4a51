//go:build go1.26

package resilimpl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func TestContext(t *testing.T) {
	bubble(t, "has the caller's values and a deadline, and is released on return", func(t *testing.T) {
		type key struct{}
		var seen context.Context
		r := newRig(resilimpl.Policy{Timeout: within(time.Second), Retry: retries(2)})
		must(r.call(context.WithValue(t.Context(), key{}, "value"), func(ctx context.Context) (int, error) { seen = ctx; return 1, nil }))
		deadline, _ := seen.Deadline()
		equal(t, "deadline", time.Until(deadline), time.Second)
		equal(t, "value", seen.Value(key{}), "value")
		equal(t, "error", seen.Err(), context.Canceled)
	})
	bubble(t, "timeout off adds no deadline and no cancellation", func(t *testing.T) {
		var seen context.Context
		must(newRig(resilimpl.Policy{Retry: retries(2)}).call(context.Background(), func(ctx context.Context) (int, error) { seen = ctx; return 1, nil }))
		_, hasDeadline := seen.Deadline()
		equal(t, "has a deadline", hasDeadline, false)
		equal(t, "Done", seen.Done(), nil)
	})
	bubble(t, "one that has ended starts nothing", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Timeout: within(time.Second), Fallback: &resilimpl.Fallback{}})
		equal(t, "error", errOf(r.call(deadlineIn(t, 0), succeeds, succeeds)), context.DeadlineExceeded)
		equal(t, "calls", r.calls.Load(), 0)
	})
	bubble(t, "a success stands although the caller has cancelled", func(t *testing.T) {
		equal(t, "result", must(newRig(resilimpl.Policy{Timeout: within(time.Second)}).call(canceledIn(t, ms), ignoring(2*ms, succeeds))), 1)
	})
}

func TestTimeout(t *testing.T) {
	policy := resilimpl.Policy{Timeout: within(100 * ms), Breaker: touchy(1), Expect: []resilimpl.Matcher{resilimpl.Is(errNotFound)}}
	bubble(t, "a late failure matches the timeout and itself, and keeps its result", func(t *testing.T) {
		n, err := newRig(policy).call(t.Context(), ignoring(100*ms, answers(7, errOther)))
		matches(t, err, resil.ErrTimeout, context.DeadlineExceeded, errOther)
		equal(t, "result", n, 7)
		equal(t, "message", err.Error(), "C.Get: timed out; other")
		equal(t, "os.IsTimeout", os.IsTimeout(err), true)
	})
	for _, answer := range []error{nil, errNotFound} {
		bubble(t, fmt.Sprint("a late answer is returned, and counts against the breaker: ", answer), func(t *testing.T) {
			r := newRig(policy)
			equal(t, "error", errOf(r.call(t.Context(), ignoring(time.Second, answers(1, answer)))), answer)
			equal(t, "overruns", r.stats().Overruns, 1)
			equal(t, "breaker", r.breaker().State, resil.Open)
		})
	}
	bubble(t, "the caller's earlier deadline gives the implementation's own error", func(t *testing.T) {
		equal(t, "error", errOf(newRig(policy).call(deadlineIn(t, 10*ms), takes(time.Hour))), context.DeadlineExceeded)
	})
	bubble(t, "total cuts the last attempt short", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: 300 * ms, Total: 500 * ms}, Retry: retries(5)})
		lasts(t, 500*ms, func() { matches(t, errOf(r.call(t.Context(), takes(time.Hour))), resil.ErrTimeout) })
		equal(t, "calls", r.calls.Load(), 2)
	})
	bubble(t, "the attempt's clock starts after the queue", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Timeout: within(100 * ms), Pool: &resilimpl.Pool{Size: 1, Queue: 1, Wait: time.Second}})
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { equal(t, "error", errOf(r.call(t.Context(), takes(90*ms))), nil) })
		}
		wg.Wait()
	})
}

func TestPanic(t *testing.T) {
	policy := resilimpl.Policy{Timeout: within(time.Second), Breaker: touchy(3), Pool: &resilimpl.Pool{Size: 1}}
	crash := func(context.Context) (int, error) { panic("boom") }
	for _, lasting := range []bool{false, true} {
		policy.Lasting = lasting
		bubble(t, fmt.Sprint("passes through and frees the slot; lasting=", lasting), func(t *testing.T) {
			r := newRig(policy)
			equal(t, "panic", recovered(func() { _, _ = r.call(t.Context(), crash) }), "boom")
			equal(t, "async panic", recovered(func() { _, _ = r.async(t.Context(), crash) }), "boom")
			var wg sync.WaitGroup
			wg.Go(func() {
				_, _ = r.call(t.Context(), func(context.Context) (int, error) { runtime.Goexit(); return 0, nil })
				t.Error("Goexit did not reach the caller")
			})
			wg.Wait()
			equal(t, "in flight", r.pool().InFlight, 0)
			equal(t, "breaker", r.breaker().State, resil.Open)
			equal(t, "panics", r.stats().Outcomes["panic"], 3)
		})
		bubble(t, fmt.Sprint("in a matcher frees the slot; lasting=", lasting), func(t *testing.T) {
			broken := policy
			broken.Expect = []resilimpl.Matcher{func(error) bool { panic("matcher") }}
			r := newRig(broken)
			equal(t, "panic", recovered(func() { _, _ = r.call(t.Context(), fails) }), "matcher")
			equal(t, "in flight", r.pool().InFlight, 0)
		})
	}
}

func TestFallback(t *testing.T) {
	always := resilimpl.Policy{Timeout: within(100 * ms), Retry: retries(2), Fallback: &resilimpl.Fallback{}, Expect: []resilimpl.Matcher{resilimpl.Is(errNotFound)}}
	bubble(t, "runs after the retries, with the cause and a fresh timeout", func(t *testing.T) {
		r := newRig(always)
		equal(t, "result", must(r.call(t.Context(), takes(time.Hour), func(ctx context.Context) (int, error) {
			matches(t, resil.Cause(ctx), resil.ErrTimeout)
			return takes(99 * ms)(ctx)
		})), 1)
		equal(t, "calls", r.calls.Load(), 2)
	})
	bubble(t, "does not run for an answer, or once the caller has left", func(t *testing.T) {
		r := newRig(always)
		equal(t, "expected", errOf(r.call(t.Context(), answers(0, errNotFound), succeeds)), errNotFound)
		equal(t, "cancelled", errOf(r.call(canceledIn(t, ms), takes(time.Hour), succeeds)), context.Canceled)
	})
	bubble(t, "an expected error from a fallback is an answer", func(t *testing.T) {
		equal(t, "error", errOf(newRig(always).call(t.Context(), fails, answers(0, errNotFound), succeeds)), errNotFound)
	})
	bubble(t, "if all fail, the error matches each", func(t *testing.T) {
		r := newRig(always)
		matches(t, errOf(r.call(t.Context(), fails, answers(0, errOther), takes(time.Hour))), errBusy, errOther, resil.ErrTimeout)
		equal(t, "failed fallbacks", r.stats().FallbacksFailed, 2)
	})
	bubble(t, "after a write, the next runs only on a listed error", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Fallback: &resilimpl.Fallback{Writes: true, On: []resilimpl.Matcher{resilimpl.Is(errBusy)}}})
		equal(t, "unlisted", errOf(r.call(t.Context(), answers(0, errOther), succeeds)), errOther)
		matches(t, errOf(r.call(t.Context(), fails, answers(0, errOther), succeeds)), errBusy, errOther)
		equal(t, "listed", errOf(r.call(t.Context(), fails, fails, succeeds)), nil)
	})
	bubble(t, "Rejected is this call's own refusal, not one from further down", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Breaker: touchy(1), Fallback: &resilimpl.Fallback{Writes: true, On: []resilimpl.Matcher{resil.Rejected}}})
		inner := newRig(resilimpl.Policy{Breaker: touchy(1)})
		_, _ = inner.call(t.Context(), fails)
		viaInner := func(ctx context.Context) (int, error) { return inner.call(ctx, succeeds) }
		matches(t, errOf(r.call(t.Context(), viaInner, succeeds)), resil.ErrOpen)
		equal(t, "own refusal", errOf(r.call(t.Context(), viaInner, succeeds)), nil)
		matches(t, errOf(r.call(t.Context(), viaInner, viaInner, succeeds)), resil.ErrOpen)
	})
}

func TestRefusalsNameTheMethodAndMatchFailsafe(t *testing.T) {
	r := newRig(resilimpl.Policy{Breaker: touchy(1), Pool: &resilimpl.Pool{Name: "db", Size: 1}})
	_, full := r.call(t.Context(), func(ctx context.Context) (int, error) { return r.call(ctx, succeeds) })
	matches(t, full, resil.ErrPoolFull, bulkhead.ErrFull)
	equal(t, "message", full.Error(), "C.Get: pool db is full")
	open, _ := errors.AsType[*resil.Error](errOf(r.call(t.Context(), succeeds)))
	matches(t, open, resil.ErrOpen, circuitbreaker.ErrOpen)
	equal(t, "names", open.Client+" "+open.Method, "C Get")
}

func TestTransient(t *testing.T) {
	inRequest := func(err error) error { return &url.Error{Op: "Get", Err: err} }
	for err, want := range map[error]bool{
		context.DeadlineExceeded: true,
		io.ErrUnexpectedEOF:      true,
		syscall.EPIPE:            true,
		inRequest(io.EOF):        true,
		inRequest(net.ErrClosed): true,
		inRequest(&net.OpError{Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}): true,
		inRequest(fmt.Errorf("reading: %w", os.ErrDeadlineExceeded)):                      true,
		&net.DNSError{IsTimeout: true}:                                                    true,

		io.EOF:                      false,
		net.ErrClosed:               false,
		context.Canceled:            false,
		inRequest(context.Canceled): false,
		inRequest(&net.DNSError{IsNotFound: true}): false,
		resil.ErrOpen: false,
	} {
		equal(t, fmt.Sprintf("Transient(%v)", err), resil.Transient(err), want)
	}
}

//go:build go1.26

package resilimpl_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilresult"
)

type closer struct{ closed atomic.Int32 }

func (c *closer) Close() error { c.closed.Add(1); return nil }

func TestDetach(t *testing.T) {
	policy := resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: 100 * ms, Detach: true}, Pool: &resilimpl.Pool{Size: 1}, Breaker: touchy(5)}
	bubble(t, "the caller leaves at the deadline, and the slot stays taken", func(t *testing.T) {
		r, late := newRig(policy), new(closer)
		lasts(t, 100*ms, func() {
			result, err := resilimpl.CallAsync(t.Context(), r.method, func(ctx context.Context) (any, error) {
				time.Sleep(time.Second)
				resilresult.CloseIfDiscarded(ctx, late)
				return late, nil
			})
			matches(t, err, resil.ErrTimeout, context.DeadlineExceeded)
			equal(t, "result", result, nil)
		})
		matches(t, errOf(r.async(t.Context(), succeeds)), resil.ErrPoolFull)
		time.Sleep(time.Second)
		equal(t, "late result closed", late.closed.Load(), 1)
		equal(t, "overruns", r.stats().Overruns, 1)
		equal(t, "afterwards", errOf(r.async(t.Context(), succeeds)), nil)
	})
	bubble(t, "a result in time is not closed", func(t *testing.T) {
		result := new(closer)
		must(resilimpl.CallAsync(t.Context(), newRig(policy).method, func(ctx context.Context) (any, error) {
			resilresult.CloseIfDiscarded(ctx, result)
			return result, nil
		}))
		time.Sleep(time.Second)
		equal(t, "closed", result.closed.Load(), 0)
	})
	bubble(t, "the caller leaves when it cancels", func(t *testing.T) {
		r := newRig(policy)
		lasts(t, ms, func() {
			equal(t, "error", errOf(r.async(canceledIn(t, ms), ignoring(time.Second, fails))), context.Canceled)
		})
		time.Sleep(time.Second)
		equal(t, "failure rate", r.breaker().FailureRate, 0)
	})
	bubble(t, "a panic after the caller has left is logged", func(t *testing.T) {
		var log bytes.Buffer
		r := newRig(policy, resil.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		_, _ = r.async(t.Context(), ignoring(time.Second, func(context.Context) (int, error) { panic("late boom") }))
		time.Sleep(time.Second)
		equal(t, "in flight", r.pool().InFlight, 0)
		equal(t, "logged", strings.Contains(log.String(), "late boom"), true)
	})
	bubble(t, "Goexit reaches the caller", func(t *testing.T) {
		var wg sync.WaitGroup
		wg.Go(func() {
			_, _ = newRig(policy).async(t.Context(), func(context.Context) (int, error) { runtime.Goexit(); return 0, nil })
			t.Error("the call returned")
		})
		wg.Wait()
	})
}

func TestHedge(t *testing.T) {
	policy := resilimpl.Policy{Timeout: within(time.Second), Hedge: &resilimpl.Hedge{Delay: 50 * ms, Extra: 2}, Breaker: touchy(1), Pool: &resilimpl.Pool{Size: 3}}
	bubble(t, "the first answer returns at once, and losers keep their slots and are not counted", func(t *testing.T) {
		r := newRig(policy)
		slowToStop := func(ctx context.Context) (int, error) {
			<-ctx.Done()
			time.Sleep(7 * ms)
			return 0, errBusy
		}
		lasts(t, 100*ms, func() {
			equal(t, "winner", must(r.async(t.Context(), inTurn(slowToStop, slowToStop, answers(3, nil)))), 3)
		})
		equal(t, "in flight at first", r.pool().InFlight, 2)
		time.Sleep(8 * ms)
		equal(t, "breaker", r.breaker().State, resil.Closed)
		equal(t, "in flight", r.pool().InFlight, 0)
		equal(t, "hedges", r.stats().Hedges, 2)
	})
	bubble(t, "a loser's result is closed", func(t *testing.T) {
		results, n := []*closer{{}, {}}, new(atomic.Int32)
		winner := must(resilimpl.CallAsync(t.Context(), newRig(policy).method, func(ctx context.Context) (any, error) {
			i := n.Add(1) - 1
			resilresult.CloseIfDiscarded(ctx, results[i])
			time.Sleep(time.Duration(1-i) * 70 * ms)
			return results[i], nil
		}))
		equal[any](t, "winner", winner, results[1])
		time.Sleep(time.Second)
		equal(t, "closed", [2]int32{results[0].closed.Load(), results[1].closed.Load()}, [2]int32{1, 0})
	})
	bubble(t, "an unjudged error waits for those still out, but starts none", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Hedge: &resilimpl.Hedge{Delay: 50 * ms, Extra: 1}})
		lasts(t, 500*ms, func() { must(r.async(t.Context(), inTurn(takes(500*ms), fails))) })
		lasts(t, 0, func() { equal(t, "error", errOf(r.async(t.Context(), fails)), errBusy) })
	})
	bubble(t, "needs the key, a free slot and the budget", func(t *testing.T) {
		r := newRig(policy)
		must(resilimpl.CallAsync(t.Context(), r.method.IdempotentIf(false), r.counted(takes(500*ms))))
		equal(t, "without the key", r.calls.Load(), 1)
		for range 100 {
			must(r.async(t.Context(), takes(60*ms)))
		}
		equal(t, "hedges in a budget of 10% and 10", r.stats().Hedges, 21)

		full := newRig(resilimpl.Policy{Hedge: policy.Hedge, Pool: &resilimpl.Pool{Size: 1, Queue: 5, Wait: time.Hour}})
		must(full.async(t.Context(), takes(500*ms)))
		equal(t, "in a full pool", full.calls.Load(), 1)
	})
	bubble(t, "a transient failure starts the next attempt at once", func(t *testing.T) {
		r, reset := newRig(resilimpl.Policy{Hedge: policy.Hedge}), answers(0, io.ErrUnexpectedEOF)
		lasts(t, 0, func() { equal(t, "answer", must(r.async(t.Context(), inTurn(reset, reset, succeeds))), 1) })
		lasts(t, 0, func() { matches(t, errOf(r.async(t.Context(), reset)), io.ErrUnexpectedEOF) })
		equal(t, "attempts", r.calls.Load(), 6)
	})
	bubble(t, "a panic reaches the caller as it is, and the log says where it began", func(t *testing.T) {
		var log syncBuffer
		r := newRig(policy, resil.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		equal(t, "panic", recovered(func() { _, _ = r.async(t.Context(), faultyAction) }), "boom")
		equal(t, "the log names the function", strings.Contains(log.String(), "faultyAction"), true)
	})
	bubble(t, "a loser's late panic is logged", func(t *testing.T) {
		var log syncBuffer
		r := newRig(policy, resil.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		must(r.async(t.Context(), inTurn(ignoring(70*ms, faultyAction), succeeds)))
		time.Sleep(time.Second)
		equal(t, "the log names the function", strings.Contains(log.String(), "faultyAction"), true)
		equal(t, "in flight", r.pool().InFlight, 0)
	})
}

func faultyAction(context.Context) (int, error) { panic("boom") }

type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

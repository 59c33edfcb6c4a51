//go:build go1.26

package resilimpl_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

type hint time.Duration

func (hint) Error() string               { return "later" }
func (hint) Unwrap() error               { return errBusy }
func (h hint) RetryAfter() time.Duration { return time.Duration(h) }

func TestRetry(t *testing.T) {
	policy := resilimpl.Policy{Timeout: within(time.Second), Retry: retries(3)}
	bubble(t, "returns the last error itself", func(t *testing.T) {
		r := newRig(policy)
		lasts(t, 300*ms, func() { equal(t, "error", errOf(r.call(t.Context(), fails)), errBusy) })
		equal(t, "retries", r.stats().Retries, 2)
	})
	bubble(t, "only for listed errors, and only with the idempotency key", func(t *testing.T) {
		r := newRig(policy)
		_, _ = r.call(t.Context(), answers(0, errOther))
		_, _ = resilimpl.Call(t.Context(), r.method.IdempotentIf(false), r.counted(fails))
		equal(t, "calls", r.calls.Load(), 2)
	})
	bubble(t, "a hint lengthens the pause, unless it would outlast the total", func(t *testing.T) {
		r := newRig(policy)
		lasts(t, 2*time.Second, func() { must(r.call(t.Context(), inTurn(answers(0, hint(2*time.Second)), succeeds))) })
		lasts(t, 0, func() {
			equal[error](t, "error", errOf(r.call(t.Context(), answers(0, hint(time.Hour)))), hint(time.Hour))
		})
	})
	bubble(t, "under timeout off, a hint above max is not waited for", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Retry: retries(2)})
		lasts(t, time.Second, func() { _, _ = r.call(t.Context(), answers(0, hint(time.Second))) })
		lasts(t, 0, func() { _, _ = r.call(t.Context(), answers(0, hint(time.Second+1))) })
	})
	bubble(t, "a pause that would end at the caller's deadline is not begun", func(t *testing.T) {
		lasts(t, 100*ms, func() { equal(t, "error", errOf(newRig(policy).call(deadlineIn(t, 300*ms), fails)), errBusy) })
	})
	bubble(t, "cancelling in a pause matches both errors", func(t *testing.T) {
		lasts(t, 50*ms, func() { matches(t, errOf(newRig(policy).call(canceledIn(t, 50*ms), fails)), context.Canceled, errBusy) })
	})
	bubble(t, "holds no slot in a pause, and hides its refusal", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Retry: retries(3), Pool: &resilimpl.Pool{Size: 1}})
		var wg sync.WaitGroup
		wg.Go(func() {
			must(ignoring(50*ms, func(ctx context.Context) (int, error) { return r.call(ctx, takes(time.Second)) })(t.Context()))
		})
		lasts(t, 100*ms, func() { equal(t, "error", errOf(r.call(t.Context(), fails)), errBusy) })
		wg.Wait()
	})
}

func TestBudget(t *testing.T) {
	quick := resilimpl.Policy{Retry: &resilimpl.Retry{Attempts: 2, Backoff: 1, On: []resilimpl.Matcher{resilimpl.Is(errBusy)}}}
	failMany := func(r *rig, n int) {
		for range n {
			_, _ = r.call(context.Background(), fails)
		}
	}
	bubble(t, "allows a tenth of the calls plus ten, over ten seconds", func(t *testing.T) {
		r := newRig(quick)
		failMany(r, 100)
		equal(t, "retries", r.stats().Retries, 20)
		equal(t, "denied", r.stats().RetriesDenied, 80)
		time.Sleep(9 * time.Second)
		failMany(r, 10)
		equal(t, "retries within the window", r.stats().Retries, 21)
		time.Sleep(time.Hour)
		failMany(r, 10)
		equal(t, "retries after it", r.stats().Retries, 31)
	})
	bubble(t, "can be off", func(t *testing.T) {
		r := &rig{reg: newRegistry()}
		r.method = *must(resilimpl.Register(r.reg, "C", func(m *resilimpl.Method, d *resilimpl.Declaration) {
			d.Budget(resilimpl.NoBudget)
			*m = d.Method("Get", quick)
		}))
		failMany(r, 100)
		equal(t, "retries", r.stats().Retries, 100)
	})
}

func TestRetriesDoNotMultiply(t *testing.T) {
	retrying := resilimpl.Policy{Timeout: within(time.Hour), Retry: retries(3)}
	through := func(r *rig, do action, fallbacks ...action) action {
		return func(ctx context.Context) (int, error) { return r.call(ctx, do, fallbacks...) }
	}
	bubble(t, "across layers, one of which does not retry", func(t *testing.T) {
		bottom := newRig(retrying)
		equal(t, "error", errOf(through(newRig(retrying), through(newRig(retrying), through(newRig(resilimpl.Policy{}), through(bottom, fails))))(t.Context())), errBusy)
		equal(t, "requests", bottom.calls.Load(), 3)
	})
	bubble(t, "an open breaker beneath stops the retry", func(t *testing.T) {
		top, bottom := newRig(resilimpl.Policy{Retry: &resilimpl.Retry{Attempts: 5, Backoff: ms, On: []resilimpl.Matcher{func(error) bool { return true }}}}), newRig(resilimpl.Policy{Breaker: touchy(1)})
		matches(t, errOf(top.call(t.Context(), through(bottom, fails))), resil.ErrOpen)
		equal(t, "attempts", top.calls.Load(), 2)
	})
	bubble(t, "a layer whose fallback answered has not failed", func(t *testing.T) {
		withFallback := retrying
		withFallback.Fallback = &resilimpl.Fallback{}
		top, optional := newRig(retrying), through(newRig(withFallback), fails, succeeds)
		_, _ = top.call(t.Context(), func(ctx context.Context) (int, error) { return must(optional(ctx)), errBusy })
		equal(t, "attempts", top.calls.Load(), 3)
	})
	for name, c := range map[string]struct {
		fail     func(cacheErr error) error
		attempts int64
	}{
		"a handled failure stops no retry": {func(error) error { return io.ErrUnexpectedEOF }, 3},
		"a wrapped failure does":           {func(err error) error { return fmt.Errorf("cache: %w", err) }, 1},
		"so does one that is only quoted":  {func(err error) error { return fmt.Errorf("%w: %s", io.ErrUnexpectedEOF, err.Error()) }, 1},
	} {
		bubble(t, name, func(t *testing.T) {
			top, cache := newRig(retrying), through(newRig(retrying), fails)
			_, _ = top.call(t.Context(), func(ctx context.Context) (int, error) { return 0, c.fail(errOf(cache(ctx))) })
			equal(t, "attempts", top.calls.Load(), c.attempts)
			equal(t, "denied", top.stats().RetriesDeniedBy["gave_up_beneath"] == 1, c.attempts == 1)
		})
	}
	bubble(t, "a server goes by the latest failure", func(t *testing.T) {
		ctx, stopped := resil.WatchRetries(t.Context())
		_, _ = newRig(retrying).call(ctx, fails)
		equal(t, "after a wrapper gave up", stopped(), true)
		_, _ = newRig(resilimpl.Policy{}).call(ctx, fails)
		equal(t, "after another failed once", stopped(), false)
	})
}

func TestRetryWaitsAsAFirstAttemptMay(t *testing.T) {
	bubble(t, "for a token", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Timeout: within(time.Second), Retry: retries(2), Limit: &resilimpl.Limit{Rate: 1, Per: 5 * time.Second, Wait: 10 * time.Second}})
		lasts(t, 5*time.Second, func() { must(r.call(t.Context(), inTurn(fails, succeeds))) })
	})
	// The pool's one slot is taken during the pause, and is free again after 300ms.
	queued := func(t *testing.T, wait time.Duration) (*rig, error) {
		r := newRig(resilimpl.Policy{Timeout: within(time.Second), Retry: retries(2), Pool: &resilimpl.Pool{Size: 1, Queue: 1, Wait: wait}})
		time.AfterFunc(50*ms, func() { must(r.call(t.Context(), takes(250*ms))) })
		defer time.Sleep(time.Second)
		return r, errOf(r.call(t.Context(), inTurn(fails, succeeds)))
	}
	bubble(t, "for a slot", func(t *testing.T) {
		equal(t, "error", errOf(queued(t, 500*ms)), nil)
	})
	bubble(t, "and is counted with its reason if that does not come", func(t *testing.T) {
		r, err := queued(t, 10*ms)
		equal(t, "error", err, errBusy)
		equal(t, "denied", r.stats().RetriesDenied, 1)
		equal(t, "by the pool", r.stats().RetriesDeniedBy["pool_full"], 1)
	})
}

func TestCancelKeepsItsCause(t *testing.T) {
	for name, p := range map[string]resilimpl.Policy{
		"in a pause":          {Retry: retries(2)},
		"waiting for a token": {Limit: &resilimpl.Limit{Rate: 1, Per: time.Hour, Wait: time.Hour}},
	} {
		bubble(t, name, func(t *testing.T) {
			r := newRig(p)
			must(r.call(t.Context(), succeeds))
			ctx, cancel := context.WithCancelCause(t.Context())
			time.AfterFunc(10*ms, func() { cancel(errOther) })
			matches(t, errOf(r.call(ctx, fails)), context.Canceled, errOther)
		})
	}
}

func TestPausesStayInBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		retry := resilimpl.Retry{
			Attempts: rapid.IntRange(2, 100).Draw(t, "attempts"),
			Backoff:  time.Duration(rapid.Int64Range(1, int64(time.Hour)).Draw(t, "backoff")),
			Jitter:   resilimpl.Percent(rapid.IntRange(0, 100).Draw(t, "jitter")),
			On:       []resilimpl.Matcher{resilimpl.Is(errBusy)},
		}
		retry.Max = retry.Backoff * time.Duration(rapid.IntRange(1, 1000).Draw(t, "factor"))
		rapid.SyncTest(t, func(t *rapid.T) {
			method := must(resilimpl.Register(newRegistry(), "C", func(m *resilimpl.Method, d *resilimpl.Declaration) {
				d.Budget(resilimpl.NoBudget)
				*m = d.Method("Get", resilimpl.Policy{Timeout: within(time.Second), Retry: &retry})
			}))
			var starts []time.Time
			_ = resilimpl.Do(context.Background(), *method, func(context.Context) error { starts = append(starts, time.Now()); return errBusy })
			if len(starts) != retry.Attempts {
				t.Fatalf("%d attempts", len(starts))
			}
			for n := 1; n < len(starts); n++ {
				longest := min(float64(retry.Backoff)*math.Pow(2, float64(n-1)), float64(retry.Max))
				if pause := float64(starts[n].Sub(starts[n-1])); pause > longest || pause < longest*(1-float64(retry.Jitter)/100)-1 {
					t.Fatalf("pause %d is %v of at most %v", n, time.Duration(pause), time.Duration(longest))
				}
			}
		})
	})
}

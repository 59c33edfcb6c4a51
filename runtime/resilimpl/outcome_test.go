//go:build go1.26

package resilimpl_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/lease"
	"github.com/resilgen/resilgen/runtime/internal/stopwatch"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// rows carries its outcome, as a stand-in for a database's rows does.
type rows struct {
	*stopwatch.Stopwatch
	report func(error)
	close  func()
}

func query(ctx context.Context, r *rig) rows {
	return must(resilimpl.Call(ctx, r.method, func(ctx context.Context) (rows, error) {
		attempt, receiving := resilimpl.KeptBy(ctx), new(stopwatch.Stopwatch)
		lease.Of(ctx).Watch()
		outcome := attempt.AwaitOutcome(receiving)
		return rows{receiving, outcome.Report, func() { outcome.Unseen(); lease.Of(ctx).Over() }}, nil
	}))
}

func TestOutcomeInTheResult(t *testing.T) {
	policy := covering(resilimpl.CoversAll)
	policy.Breaker = touchy(1)
	for name, c := range map[string]struct {
		use     func(rows)
		outcome string
		state   resil.BreakerState
	}{
		"used up":       {func(r rows) { r.report(io.EOF) }, "ok", resil.Closed},
		"closed unread": {func(rows) {}, "ok", resil.Closed},
		"failed":        {func(r rows) { r.report(errBusy) }, "failed", resil.Open},
		"hung": {func(r rows) {
			r.Enter()
			time.Sleep(time.Second)
			r.Leave()
			r.report(context.DeadlineExceeded)
		}, "timeout", resil.Open},
		"read too slowly": {func(r rows) {
			r.Enter()
			r.Leave()
			time.Sleep(time.Second)
			r.report(context.DeadlineExceeded)
		}, "timeout", resil.Closed},
	} {
		bubble(t, name, func(t *testing.T) {
			r := newRig(policy)
			result := query(t.Context(), r)
			equal(t, "calls counted on return", r.stats().Calls, 0)
			c.use(result)
			result.close()
			equal(t, "calls", r.stats().Calls, 1)
			equal(t, "attempts", r.stats().Attempts, 1)
			equal(t, c.outcome, r.stats().Outcomes[c.outcome], 1)
			equal(t, "breaker", r.breaker().State, c.state)
			equal(t, "in flight", r.pool().InFlight, 0)
		})
	}
}

func TestUnseenOutcomeIsNoSuccess(t *testing.T) {
	bubble(t, "it does not close a breaker", func(t *testing.T) {
		policy := covering(resilimpl.CoversOpen)
		policy.Breaker = touchy(1)
		r := newRig(policy)
		_, _ = r.call(t.Context(), fails)
		time.Sleep(time.Minute)
		for range 3 {
			must(r.call(t.Context(), func(ctx context.Context) (int, error) {
				resilimpl.KeptBy(ctx).OutcomeUnseen()
				return 1, nil
			}))
		}
		equal(t, "breaker", r.breaker().State, resil.HalfOpen)
	})
}

func TestTimeoutUnderOpenIsNoCancel(t *testing.T) {
	bubble(t, "but the rest of the error still matches", func(t *testing.T) {
		_, err := newRig(covering(resilimpl.CoversOpen)).call(t.Context(), func(ctx context.Context) (int, error) {
			<-ctx.Done()
			return 0, errors.Join(ctx.Err(), errBusy)
		})
		matches(t, err, resil.ErrTimeout, context.DeadlineExceeded, errBusy)
		equal(t, "matches Canceled", errors.Is(err, context.Canceled), false)
	})
}

func TestResultThatNeverReportsIsCounted(t *testing.T) {
	policy := covering(resilimpl.CoversOpen)
	policy.Timeout.Attempt = time.Hour
	bubble(t, "when its caller leaves", func(t *testing.T) {
		r := newRig(policy)
		query(canceledIn(t, ms), r)
		time.Sleep(ms)
		synctest.Wait()
		equal(t, "calls", r.stats().Calls, 1)
	})
	// This runs on the real clock, as cleanups do, but waits only for the garbage collector.
	t.Run("when it is dropped", func(t *testing.T) {
		r := newRig(policy)
		query(t.Context(), r)
		for i := 0; i < 1000 && r.stats().Calls == 0; i++ {
			runtime.GC()
			time.Sleep(ms)
		}
		equal(t, "calls", r.stats().Calls, 1)
	})
}

//go:build go1.26

package resilimpl_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// A long run of quick waits is not timed one by one, which must hide no stall and invent none.
func TestAWaitAfterManyQuickOnes(t *testing.T) {
	t.Run("reads", func(t *testing.T) {
		waitAfterQuickOnes(t, func(w *resilimpl.Watch, d time.Duration) {
			w.Resume()
			time.Sleep(d)
			w.Pause()
		})
	})
	t.Run("rows", func(t *testing.T) {
		waitAfterQuickOnes(t, func(w *resilimpl.Watch, d time.Duration) {
			resumed := w.BeginRow()
			time.Sleep(d)
			w.EndRow(resumed)
		})
	})
}

func waitAfterQuickOnes(t *testing.T, await func(*resilimpl.Watch, time.Duration)) {
	const timeout, blur = 2 * time.Second, 5 * time.Millisecond
	for _, mode := range []string{"observe", "enforce"} {
		for quick := range 30 {
			synctest.Test(t, func(t *testing.T) {
				reg, m := policytest.Connection("timeout 2s mode=" + mode)
				var ctx context.Context
				var watch *resilimpl.Watch
				_ = resilimpl.Send(t.Context(), m, resilimpl.Exchange{Lasting: true}, func(given context.Context, w *resilimpl.Watch) error {
					ctx, watch = given, w
					w.Keep()
					return nil
				})
				defer watch.End()
				wait := func(d time.Duration) (cut bool) {
					for range quick {
						await(watch, 0)
					}
					await(watch, d)
					return ctx.Err() != nil
				}
				wouldCut := func() bool { return reg.Snapshot().Methods[0].WouldCut > 0 }
				for _, d := range []time.Duration{0, timeout - 1, 0, timeout - 1} {
					time.Sleep(time.Hour) // the program's turn
					if wait(d) || wouldCut() {
						t.Fatalf("%s: after %d quick waits, one of %v is too long", mode, quick, d)
					}
				}
				cut := wait(timeout + blur + 1)
				if cut != (mode == "enforce") || wouldCut() != (mode == "observe") {
					t.Errorf("%s: after %d quick waits, a stall gives cut=%t and would cut=%t", mode, quick, cut, wouldCut())
				}
			})
		}
	}
}

// tune says how many attempts its evidence rests on.
func TestAnAttemptIsObservedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reg, m := policytest.Connection("timeout 2s mode=observe")
		var watch *resilimpl.Watch
		_ = resilimpl.Send(t.Context(), m, resilimpl.Exchange{Lasting: true}, func(_ context.Context, w *resilimpl.Watch) error {
			watch = w
			w.Keep()
			return nil
		})
		for _, seconds := range []time.Duration{1, 3, 4} {
			watch.Resume()
			time.Sleep(seconds * time.Second)
			watch.Pause()
		}
		watch.End()
		got := reg.Snapshot().Methods[0]
		equal(t, "attempts", got.ObservedAttempts, 1)
		equal(t, "would cut", got.WouldCut, 1)
	})
}

func BenchmarkSend(b *testing.B) {
	for _, mode := range []string{"observe", "enforce"} {
		b.Run(mode, func(b *testing.B) {
			_, m := policytest.Connection("timeout 10s mode="+mode, "breaker")
			b.ReportAllocs()
			for b.Loop() {
				_ = resilimpl.Send(context.Background(), m, resilimpl.Exchange{Server: resilimpl.KeyOf("127.0.0.1:5432"), Nests: true},
					func(context.Context, *resilimpl.Watch) error { return nil })
			}
		})
	}
}

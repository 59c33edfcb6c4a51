//go:build go1.26

package resilimpl_test

import (
	"context"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilresult"
)

// hedging returns a rig with an automatic hedge that has learnt 10ms to be usual, and so hedges at about 20ms.
func hedging(t *testing.T, p resilimpl.Policy) *rig {
	r := newRig(p)
	for range 30 {
		must(r.async(t.Context(), takes(10*ms)))
	}
	r.calls.Store(0)
	return r
}

// about checks how long do takes on the fake clock, to the millisecond.
func about(t *testing.T, want time.Duration, do func()) {
	t.Helper()
	start := time.Now()
	do()
	equal(t, "time taken", time.Since(start).Round(ms), want)
}

func onTheTestsGoroutine() bool {
	stack := make([]byte, 1<<16)
	return strings.Contains(string(stack[:runtime.Stack(stack, false)]), "testing.tRunner(")
}

func TestAutomaticHedge(t *testing.T) {
	plain, hangs := policytest.Of("timeout 1s", "hedge", "pool"), takes(time.Hour)
	bubble(t, "sends nothing more until it knows what is usual", func(t *testing.T) {
		r := newRig(plain)
		must(r.async(t.Context(), takes(500*ms)))
		equal(t, "attempts", r.calls.Load(), 1)
	})
	bubble(t, "keeps the first attempt on the caller's goroutine, and goes round two that hang", func(t *testing.T) {
		r := hedging(t, plain)
		first := func(ctx context.Context) (int, error) {
			equal(t, "on the caller's goroutine", onTheTestsGoroutine(), true)
			return hangs(ctx)
		}
		about(t, 50*ms, func() {
			equal(t, "answer", must(r.async(t.Context(), inTurn(first, hangs, ignoring(10*ms, answers(3, nil))))), 3)
		})
		time.Sleep(ms)
		s := r.stats()
		equal(t, "hedges, and those that won", [2]uint64{s.Hedges, s.HedgesWon}, [2]uint64{2, 1})
		equal(t, "in flight", r.pool().InFlight, 0)
	})
	bubble(t, "a late first attempt can still win", func(t *testing.T) {
		r := hedging(t, plain)
		about(t, 25*ms, func() {
			equal(t, "answer", must(r.async(t.Context(), inTurn(ignoring(25*ms, answers(7, nil)), hangs))), 7)
		})
		equal(t, "won", r.stats().HedgesWon, 0)
	})
	bubble(t, "a first attempt that ignores its context loses, and its result is closed", func(t *testing.T) {
		r, late := hedging(t, plain), new(closer)
		deaf := func(ctx context.Context) (int, error) {
			time.Sleep(100 * ms)
			resilresult.CloseIfDiscarded(ctx, late)
			return 1, nil
		}
		equal(t, "answer", must(r.async(t.Context(), inTurn(deaf, answers(2, nil)))), 2)
		equal(t, "closed", late.closed.Load(), 1)
	})
	bubble(t, "a first attempt in time is the one that is accepted", func(t *testing.T) {
		r, accepted := hedging(t, plain), 0
		var given context.Context
		must(r.async(t.Context(), func(ctx context.Context) (int, error) {
			given = ctx
			resilimpl.KeptBy(ctx).OnAccept(func() { accepted++ })
			return 1, nil
		}))
		equal(t, "accepted", accepted, 1)
		equal(t, "its context", given.Err(), context.Canceled)
		equal(t, "in flight", r.pool().InFlight, 0)
	})
	bubble(t, "cancels a loser whose result would last, although the timeout is only observed", func(t *testing.T) {
		p := policytest.Of("timeout 1s covers=open mode=observe", "hedge")
		p.Lasting = true
		r := hedging(t, p)
		var winner context.Context
		about(t, 20*ms, func() {
			must(r.async(t.Context(), inTurn(hangs, func(ctx context.Context) (int, error) { winner = ctx; return 1, nil })))
		})
		time.Sleep(time.Minute)
		equal(t, "the winner's context", winner.Err(), nil)
	})
	bubble(t, "shares its attempts with a retry", func(t *testing.T) {
		p := plain
		p.Retry = retries(3)
		r := hedging(t, p)
		about(t, 130*ms, func() { must(r.async(t.Context(), inTurn(fails, hangs, takes(10*ms)))) })
		equal(t, "retries and hedges", [2]uint64{r.stats().Retries, r.stats().Hedges}, [2]uint64{1, 1})
		matches(t, errOf(r.async(t.Context(), ignoring(100*ms, fails))), errBusy)
		equal(t, "attempts of both calls", r.calls.Load(), 6)
	})
	bubble(t, "the caller can leave", func(t *testing.T) {
		r := hedging(t, plain)
		about(t, 30*ms, func() { matches(t, errOf(r.async(canceledIn(t, 30*ms), hangs)), context.Canceled) })
	})
	for name, do := range map[string]func() action{
		"in time":             func() action { return faultyAction },
		"late":                func() action { return inTurn(ignoring(30*ms, faultyAction), hangs) },
		"after a hedge's win": func() action { return inTurn(ignoring(30*ms, faultyAction), succeeds) },
		"in a hedge":          func() action { return inTurn(hangs, faultyAction) },
	} {
		bubble(t, "a panic "+name+" reaches the caller", func(t *testing.T) {
			r := hedging(t, plain)
			equal(t, "panic", recovered(func() { _, _ = r.async(t.Context(), do()) }), "boom")
			time.Sleep(ms)
			equal(t, "in flight", r.pool().InFlight, 0)
		})
	}
}

//go:build go1.26

package resilimpl_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("error %v does not mention %q", err, word)
		}
	}
}

func TestRegister(t *testing.T) {
	policy := resilimpl.Policy{Breaker: touchy(1), Pool: &resilimpl.Pool{Name: "db", Size: 5}}
	reg := newRegistry()
	first := must(declare(reg, "C", policy))
	_, _ = resilimpl.Call(t.Context(), *first, fails)

	mentions(t, errOf(declare(nil, "C", policy)), "registry is nil")
	mentions(t, resilimpl.NotNil("C", "next", (*closer)(nil)), "next is nil")
	mentions(t, errOf(declare(reg, "C", policy)), "resil.WithName", "resil.Shared()")
	var unset resil.Option
	mentions(t, errOf(declare(reg, "C", policy, unset)), "resil.WithName", "resil.Shared()")
	mentions(t, errOf(resilimpl.Register(reg, "C", func(*int, *resilimpl.Declaration) {}, resil.Shared())), "another interface")

	matches(t, errOf(resilimpl.Call(t.Context(), *must(declare(reg, "C", policy, resil.Shared())), succeeds)), resil.ErrOpen)
	equal(t, "a replica", errOf(resilimpl.Call(t.Context(), *must(declare(reg, "C", policy, resil.WithName("replica"))), succeeds)), nil)

	policy.Pool = &resilimpl.Pool{Name: "db", Size: 6}
	mentions(t, errOf(declare(reg, "D", policy)), "pool db", "size=5", "size=6")
	snapshot := reg.Snapshot()
	equal(t, "breakers, pools and methods after a failed registration", fmt.Sprint(len(snapshot.Breakers), len(snapshot.Pools), len(snapshot.Methods)), "2 1 2")
}

func TestObserver(t *testing.T) {
	bubble(t, "hears of a call's steps in order, may use the registry, and may panic", func(t *testing.T) {
		var log bytes.Buffer
		var heard []string
		r := newRig(resilimpl.Policy{Retry: retries(3), Breaker: touchy(2), Fallback: &resilimpl.Fallback{}}, resil.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		r.reg.Observe(func(context.Context, resil.Event) { panic("observer") })
		stop := r.reg.Observe(func(_ context.Context, e resil.Event) {
			heard = append(heard, e.Kind.String()+e.To)
			r.reg.Snapshot()
		})
		must(r.call(t.Context(), fails, succeeds))
		stop()
		must(r.call(t.Context(), fails, succeeds))
		equal(t, "events", strings.Join(heard, " "), "attempt_ended retrying breaker_changedopen attempt_ended retrying refused fallback_ended call_ended")
		equal(t, "log lines", strings.Count(log.String(), "\n"), 2)
	})
	t.Run("hears of state changes in order under load", func(t *testing.T) {
		b := touchy(1)
		b.Cooldown = 1
		state := string(resil.Closed)
		r := newRig(resilimpl.Policy{Breaker: b}, resil.WithObserver(func(_ context.Context, e resil.Event) {
			if e.Kind == resil.BreakerChanged {
				equal(t, "from", e.From, state)
				state = e.To
			}
		}))
		var wg sync.WaitGroup
		for _, do := range []action{fails, succeeds, fails, succeeds} {
			wg.Go(func() { r.repeat(500, do) })
		}
		wg.Wait()
		equal(t, "last state", string(r.breaker().State), state)
	})
}

func TestConfigure(t *testing.T) {
	policy := resilimpl.Policy{Timeout: within(time.Second), Retry: retries(2), Breaker: touchy(100), Pool: &resilimpl.Pool{Size: 5}}
	bubble(t, "calls in flight keep their policy, and leaving a setting out restores it", func(t *testing.T) {
		r := newRig(policy)
		var wg sync.WaitGroup
		wg.Go(func() { lasts(t, 2100*ms, func() { _, _ = r.call(t.Context(), takes(time.Hour)) }) })
		synctest.Wait()
		configure(r.reg, func(p *resilimpl.Policy) { p.Timeout.Attempt, p.Retry = 10*ms, nil })
		lasts(t, 10*ms, func() { _, _ = r.call(t.Context(), takes(time.Hour)) })
		wg.Wait()
		configure(r.reg, func(*resilimpl.Policy) {})
		lasts(t, 2100*ms, func() { _, _ = r.call(t.Context(), takes(time.Hour)) })
	})
	bubble(t, "an open breaker stays open", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Breaker: touchy(1)})
		r.repeat(1, fails)
		longer := *touchy(50)
		longer.Cooldown = time.Minute
		configure(r.reg, func(p *resilimpl.Policy) { p.Breaker = &longer })
		time.Sleep(59 * time.Second)
		matches(t, errOf(r.call(t.Context(), succeeds)), resil.ErrOpen)
		time.Sleep(time.Second)
		equal(t, "after the new cooldown", errOf(r.call(t.Context(), succeeds)), nil)
	})
}

func TestPeakRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(resilimpl.Policy{})
		for _, calls := range []int{3, 7, 5} {
			r.repeat(calls, succeeds)
			time.Sleep(time.Second)
		}
		equal(t, "peak", r.stats().PeakCallsPerSecond, 7)
	})
}

func TestQuantilesAreClose(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		latency := time.Duration(rapid.Int64Range(int64(time.Microsecond), int64(time.Hour)).Draw(t, "latency"))
		rapid.SyncTest(t, func(t *rapid.T) {
			r := newRig(resilimpl.Policy{})
			r.repeat(94, takes(latency))
			r.repeat(4, takes(2*latency))
			r.repeat(2, takes(3*latency))
			got := r.stats().Latency
			for i, quantile := range []resil.Seconds{got.P50, got.P95, got.P99} {
				if want := latency.Seconds() * float64(i+1); math.Abs(float64(quantile)-want) > 0.032*want {
					t.Fatalf("quantile %d is %v, want %v", i, quantile, want)
				}
			}
		})
	})
}

func TestRegisteringTakesLinearMemory(t *testing.T) {
	policy := policytest.Of("breaker", "pool", "limit 1/s")
	allocated := func(clients int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reg := newRegistry()
		for i := range clients {
			must(declare(reg, fmt.Sprint("C", i), policy))
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocated(200), allocated(2000); many > 15*few {
		t.Errorf("200 clients take %d bytes, and 2000 take %d", few, many)
	}
}

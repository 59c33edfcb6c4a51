//go:build go1.26

package resilstatus_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resilconfig"
	"github.com/resilgen/resilgen/runtime/resilhttp"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// watch is one client whose page is read every second.
type watch struct {
	*scene
	t *testing.T
	m resilimpl.Method
}

func watching(t *testing.T, name string, directives []string, play func(*watch)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			w := &watch{scene: newScene(), t: t}
			w.m = w.client("dep", directives...)
			defer time.Sleep(100 * time.Hour)
			play(w)
		})
	})
}

// says returns the top of the page, as text.
func (w *watch) says() string {
	report := w.report()
	text := fmt.Sprint(report.Doubts)
	for _, t := range report.Troubles {
		text += fmt.Sprintf("%s: %s %s %s %s", t.Cause, t.Summary, t.Evidence, t.Action, t.Remedy)
	}
	if text == "[]" {
		return "all is well"
	}
	return text
}

// during checks what the page says at the end of each second, with [expectText].
func (w *watch) during(seconds int, do dependency, wanted ...string) {
	w.t.Helper()
	for range seconds {
		w.play(1, calling(w.m, do))
		expectText(w.t, w.says(), wanted...)
		if w.t.Failed() {
			w.t.FailNow()
		}
	}
}

func (w *watch) set(settings string) {
	if err := resilconfig.Apply(w.reg, []byte("{clients: {dep: {"+settings+"}}}")); err != nil {
		w.t.Fatal(err)
	}
}

// inTurn does each of its parts, one after the other.
func inTurn(parts ...dependency) dependency {
	var calls atomic.Int64
	return func(ctx context.Context) error { return parts[calls.Add(1)%int64(len(parts))](ctx) }
}

const well = "all is well"

var quick, hangs = takes(20 * ms), takes(10 * time.Hour)

func TestCallsThatAreStuck(t *testing.T) {
	for _, policies := range [][]string{{"timeout 30s", "limit 200/s"}, {"timeout off"}, {"timeout 10s mode=observe"}, {"timeout 30s", "pool size=10 queue=5000 wait=25s"}} {
		watching(t, fmt.Sprint("all, under ", policies), policies, func(w *watch) {
			w.during(10, quick, well)
			w.during(2, hangs)
			w.during(3, hangs, "dep is not answering.", "calls out, the oldest for")
			expectText(w.t, w.says(), "Get has 500 calls out, the oldest for 4s")
			time.Sleep(10 * time.Second) // the callers have run out, and no call begins
			expectText(w.t, w.says(), "dep is not answering.")
		})
	}
	watching(t, "half", []string{"timeout 30s"}, func(w *watch) {
		w.during(10, quick, well)
		w.during(2, inTurn(quick, hangs))
		w.during(20, inTurn(quick, hangs), "dep is not answering some calls.", "calls stuck, the oldest for", "usually takes 20ms")
		w.during(3, quick)
		w.during(20, quick, "dep is recovering.", "stuck")
	})
	watching(t, "most of a pool's slots", []string{"timeout 1m", "pool size=10 queue=5000 wait=50s"}, func(w *watch) {
		w.during(10, quick, well)
		for range 9 {
			w.calls.Go(func() { calling(w.m, hangs)(0) })
		}
		w.during(3, quick)
		w.during(10, quick, "dep is not answering some calls.")
	})
	watching(t, "since the process began", []string{"timeout 30s"}, func(w *watch) {
		w.during(2, hangs)
		w.during(13, hangs, "Too few have been answered to tell", "!is not answering")
		w.during(1, hangs)
		w.during(5, hangs, "dep is not answering.")
	})
	watching(t, "a consumer without work", []string{"timeout off"}, func(w *watch) {
		for range 500 {
			calling(w.m, quick)(0)
		}
		w.calls.Go(func() { calling(w.m, hangs)(0) })
		time.Sleep(time.Hour)
		expectText(w.t, w.says(), "may be waiting for work", "!slow:")
	})
	watching(t, "a subscription", []string{"timeout off"}, func(w *watch) {
		w.calls.Go(func() { calling(w.m, hangs)(0) })
		time.Sleep(time.Hour)
		expectText(w.t, w.says(), well)
	})
}

func TestSlowness(t *testing.T) {
	watching(t, "20ms becomes 3s", []string{"timeout 10s"}, func(w *watch) {
		w.during(10, quick, well)
		w.during(3, takes(3*time.Second))
		w.during(30, takes(3*time.Second), "dep is slow.", "after 3s on average, and usually 20ms")
	})
	watching(t, "a cache is lost", []string{"timeout 10s"}, func(w *watch) {
		w.during(10, inTurn(takes(500*ms), takes(ms), takes(ms), takes(ms), takes(ms), takes(ms), takes(ms), takes(ms)), well)
		w.during(3, takes(500*ms))
		w.during(10, takes(500*ms), "dep is slow.")
	})
	watching(t, "one short pause", []string{"timeout 10s"}, func(w *watch) {
		w.during(10, takes(ms), well)
		resumes := time.Now().Add(400 * ms)
		w.during(6, func(ctx context.Context) error { return takes(max(ms, time.Until(resumes)))(ctx) }, well)
	})
	watching(t, "100ms becomes 280ms, which fills the pool", []string{"timeout 1s", "pool size=20"}, func(w *watch) {
		w.during(10, takes(100*ms), well)
		w.during(30, takes(280*ms), "dep is slow.", "usually 100ms")
	})
	for _, pool := range []string{"pool size=20", "pool size=20 queue=5000 wait=30s"} {
		watching(t, "the same after a restart, with "+pool, []string{"timeout 1s", pool}, func(w *watch) {
			w.during(12, takes(280*ms))
			w.during(10, takes(280*ms), "has filled its pool", "takes 280ms, and what is usual is not known", "!as usual")
		})
	}
	watching(t, "it is too slow for a few callers", []string{"timeout 10s", "breaker"}, func(w *watch) {
		mixed := func(do dependency) func(int) {
			return func(n int) {
				ctx, cancel := context.WithTimeout(context.Background(), []time.Duration{50 * ms, time.Minute}[min(1, n%10)])
				defer cancel()
				_ = resilimpl.Do(ctx, w.m, do)
			}
		}
		w.play(10, mixed(quick))
		w.play(20, mixed(takes(80*ms)))
		expectText(w.t, w.says(), "slow: ", "usually 2", "!not answering")
	})
	watching(t, "callers leave before the timeout", []string{"timeout 10s"}, func(w *watch) {
		impatient := func(do dependency) func(int) {
			return func(int) {
				ctx, cancel := context.WithTimeout(context.Background(), 50*ms)
				defer cancel()
				_ = resilimpl.Do(ctx, w.m, do)
			}
		}
		w.play(10, impatient(quick))
		w.play(6, impatient(hangs))
		expectText(w.t, w.says(), "dep is not answering.")
	})
}

func TestOwnPolicies(t *testing.T) {
	watching(t, "a queue", []string{"timeout 1s", "pool size=3 queue=1000 wait=20s"}, func(w *watch) {
		w.during(10, quick, well)
		w.play(5, calling(w.m, quick), calling(w.m, quick))
		expectText(w.t, w.says(), "dep has a pool that is too small.", "Its queue has 2", "calls waiting", "latency is as usual (20ms)")
		w.set("pool: size=50")
		w.play(1, calling(w.m, quick), calling(w.m, quick))
		w.during(10, quick, "!too small", "!keep room")
		expectText(w.t, w.says(), well)
	})
	watching(t, "a queue from the start", []string{"timeout 1s", "pool size=1 queue=1000 wait=20s"}, func(w *watch) {
		w.during(2, quick)
		w.during(10, quick, "pool too small", "Its queue has")
	})
	watching(t, "a limit that paces", []string{"timeout 1s", "limit 1/m burst=1 wait=10h"}, func(w *watch) {
		w.during(3, quick)
		w.during(2, quick, "dep is rate limited.", "paces the calls", "!not answering")
	})
	watching(t, "the pool is raised", []string{"timeout 1s", "pool size=1"}, func(w *watch) {
		w.during(6, takes(25*ms), "pool too small")
		w.set("pool: size=10")
		w.during(6, takes(25*ms), well)
	})
	watching(t, "a limit is raised", []string{"timeout 1s", "limit 50/s"}, func(w *watch) {
		w.during(1, quick)
		w.during(6, quick, "of 50 a second, refused")
		w.set("limit: 500/s")
		w.during(6, quick, well)
	})
	late := func(context.Context) error { time.Sleep(102 * ms); return nil }
	watching(t, "the timeout is close to the latency", []string{"timeout 100ms"}, func(w *watch) {
		w.during(10, inTurn(takes(80*ms), takes(95*ms), late, takes(110*ms)), "dep has a timeout that is too tight.", "of 100ms")
	})
	watching(t, "the timeout is lowered too far", []string{"timeout 1s"}, func(w *watch) {
		w.during(10, takes(100*ms), well)
		w.set("timeout: 80ms")
		w.during(10, takes(100*ms), "too tight", "usually takes 100ms")
	})
}

func TestFailures(t *testing.T) {
	watching(t, "one call in fourteen", []string{"timeout 1s", "breaker"}, func(w *watch) {
		w.during(10, quick, well)
		flaky := oneIn(14, syscall.ECONNRESET)
		w.during(4, flaky)
		w.during(10, flaky, "dep is failing some calls.")
	})
	watching(t, "every call panics", []string{"timeout 1s"}, func(w *watch) {
		w.play(3, func(int) {
			defer func() { _ = recover() }()
			calling(w.m, func(context.Context) error { panic("broken") })(0)
		})
		expectText(w.t, w.says(), "dep panics.", "300 panicked", "!nothing lists")
	})
	for _, policies := range [][]string{{"timeout 1s"}, {"timeout 1s", "breaker"}, {"timeout 1s", "breaker failures=50%"}} {
		watching(t, fmt.Sprint("dead and no longer called, under ", policies), policies, func(w *watch) {
			w.during(10, reset)
			time.Sleep(3 * time.Minute)
			expectText(w.t, w.says(), "dep was down when last called.", "not been called for 3m")
			w.during(15, quick)
			expectText(w.t, w.says(), well)
			time.Sleep(time.Hour)
			expectText(w.t, w.says(), well)
		})
	}
	watching(t, "mostly timeouts", []string{"timeout 100ms"}, func(w *watch) {
		w.during(10, inTurn(hangs, hangs, hangs, reset), "slow: ", "!is down")
	})
	watching(t, "a breaker opens again", []string{"timeout 1s", "breaker failures=50% cooldown=10s"}, func(w *watch) {
		w.during(33, reset)
		expectText(w.t, w.says(), "opened again 2", "in an outage that began 3")
	})
}

// quota answers so many calls in each second, and the others with a 429.
func quota(perSecond int64) dependency {
	var second, calls atomic.Int64
	return func(ctx context.Context) error {
		now := time.Now().Unix()
		if second.Swap(now) != now {
			calls.Store(0)
		}
		if calls.Add(1) > perSecond {
			return &resilhttp.StatusError{Code: http.StatusTooManyRequests}
		}
		return quick(ctx)
	}
}

func TestAQuota(t *testing.T) {
	watching(t, "without a limit", []string{"timeout 1s"}, func(w *watch) {
		w.during(10, quota(40), "dep is being throttled.", "Add //resil:limit adaptive wait=30s")
	})
	watching(t, "with an adaptive one", []string{"timeout 1s", "limit adaptive wait=30s"}, func(w *watch) {
		w.during(5, quick, well)
		limited := quota(40)
		w.during(20, limited, "!Add //resil:limit", "!not answering")
		expectText(w.t, w.says(), "dep is rate limited.", "has found a quota of", "calls waiting")
	})
}

func TestCallsThatAreHeld(t *testing.T) {
	watching(t, "a restart", []string{"timeout 1s", "breaker wait=10s"}, func(w *watch) {
		w.during(10, quick, well)
		back := time.Now().Add(6 * time.Second)
		restarting := func(ctx context.Context) error {
			if time.Now().Before(back) {
				return syscall.ECONNREFUSED
			}
			return quick(ctx)
		}
		w.during(6, restarting, "dep is down.", "calls until the dependency is back")
		w.during(2, quick)
		w.during(10, quick, "!is down", "!is slow", "!not answering", "!keeps its callers")
		expectText(w.t, w.says(), well)
	})
}

//go:build go1.26

package resilimpl_test

import (
	"context"
	"errors"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func TestWaitingOutARestart(t *testing.T) {
	reset := ignoring(ms, answers(0, io.ErrUnexpectedEOF))
	// restarting fails for 3s.
	restarting := func() action {
		back := time.Now().Add(3 * time.Second)
		return func(ctx context.Context) (int, error) {
			if time.Now().Before(back) {
				return reset(ctx)
			}
			return 1, nil
		}
	}
	waits := policytest.Of("timeout 1s", "breaker wait=5s")
	bubble(t, "a retry uses up neither its attempts nor the budget", func(t *testing.T) {
		p := waits
		p.Retry = retries(2)
		r := newRig(p)
		equal(t, "error", errOf(r.call(t.Context(), restarting())), nil)
		equal(t, "denied", r.stats().RetriesDenied, 0)
	})
	bubble(t, "a retry gives up when the outage has outlasted the wait", func(t *testing.T) {
		p := waits
		p.Retry = retries(1)
		r := newRig(p)
		start := time.Now()
		matches(t, errOf(r.call(t.Context(), reset)), io.ErrUnexpectedEOF)
		equal(t, "time taken", time.Since(start).Round(100*ms), 5*time.Second)
		time.Sleep(100 * ms)
		held := r.breaker().Held
		r.repeat(10, reset)
		equal(t, "held since", r.breaker().Held, held)
		equal(t, "state", r.breaker().State, resil.Open)
	})
	// failing returns a rig whose next call would be held for over a second.
	failing := func(p resilimpl.Policy) *rig {
		r := newRig(p)
		r.repeat(4, reset)
		r.calls.Store(0)
		return r
	}
	bubble(t, "a held call leaves with its context, unsent", func(t *testing.T) {
		r := failing(waits)
		about(t, 100*ms, func() { matches(t, errOf(r.call(canceledIn(t, 100*ms), succeeds)), context.Canceled) })
		equal(t, "sent", r.calls.Load(), 0)
		equal(t, "holding", r.breaker().Holding, 0)
	})
	bubble(t, "a held call is sent while its deadline leaves it time", func(t *testing.T) {
		r := failing(waits)
		about(t, 310*ms, func() { must(r.call(deadlineIn(t, 400*ms), takes(10*ms))) })
	})
	for name, change := range map[string]func(*resilimpl.Policy){
		"a fallback": func(p *resilimpl.Policy) { p.Fallback = new(resilimpl.Fallback) },
		"a ping":     func(p *resilimpl.Policy) { p.NeverHeld = true },
		"observing":  func(p *resilimpl.Policy) { p.Breaker = policytest.Of("breaker wait=5s mode=observe").Breaker },
	} {
		bubble(t, name+" is not held", func(t *testing.T) {
			p := waits
			change(&p)
			r := failing(p)
			about(t, 0, func() { must(r.call(t.Context(), succeeds)) })
		})
	}
	bubble(t, "an error that no restart brings holds nobody", func(t *testing.T) {
		r := newRig(waits)
		about(t, 0, func() { r.repeat(10, fails) })
	})
	bubble(t, "the held calls are bounded", func(t *testing.T) {
		r := failing(waits)
		ctx, leave := context.WithCancel(t.Context())
		var calls sync.WaitGroup
		for range 10_050 {
			calls.Go(func() { _, _ = r.call(ctx, takes(time.Hour)) })
			time.Sleep(time.Microsecond)
		}
		equal(t, "holding", r.breaker().Holding, 10_000)
		leave()
		calls.Wait()
	})
}

// pausedCalls sends 100 calls a second, each allowed patience, to a dependency that pauses after 2s.
// It returns the errors by when their calls began, counted from the start of the pause.
func pausedCalls(t *testing.T, r *rig, pause, patience time.Duration) map[time.Duration]error {
	paused := time.Now().Add(2 * time.Second)
	var mu sync.Mutex
	var calls sync.WaitGroup
	failures := make(map[time.Duration]error)
	for ; time.Since(paused) < pause+2*time.Second; time.Sleep(10 * ms) {
		calls.Go(func() {
			began := time.Since(paused)
			_, err := r.call(deadlineIn(t, patience), func(ctx context.Context) (int, error) {
				if since := time.Since(paused); since >= 0 && since < pause {
					return takes(pause - since)(ctx)
				}
				return takes(ms)(ctx)
			})
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures[began] = err
			}
		})
	}
	calls.Wait()
	return failures
}

func TestWaitingOutAHang(t *testing.T) {
	waits := policytest.Of("timeout 2s", "breaker wait=5s")
	bubble(t, "a short one costs only the calls that time out", func(t *testing.T) {
		r := newRig(waits)
		for range 2 { // the next outage is held too
			for began, err := range pausedCalls(t, r, 3*time.Second, time.Minute) {
				if began > time.Second || !errors.Is(err, resil.ErrTimeout) {
					t.Fatalf("a call %v into the pause got %v", began, err)
				}
			}
			time.Sleep(time.Minute)
		}
		equal(t, "openings", r.breaker().Openings, 2)
	})
	bubble(t, "without wait= the breaker refuses", func(t *testing.T) {
		failures := pausedCalls(t, newRig(policytest.Of("timeout 2s", "breaker")), 3*time.Second, time.Minute)
		matches(t, failures[2800*ms], resil.ErrOpen)
	})
	bubble(t, "a long one is refused once the wait is over", func(t *testing.T) {
		r := newRig(waits)
		refused := 0
		for began, err := range pausedCalls(t, r, 20*time.Second, time.Minute) {
			if began >= 5*time.Second && began < 20*time.Second && errors.Is(err, resil.ErrOpen) {
				refused++
			}
		}
		if held := r.breaker().Held; refused < 1400 || held > 300 {
			t.Errorf("%d of the last 1,500 calls were refused, and %d held in all", refused, held)
		}
	})
	bubble(t, "hasty callers have nobody held who is more patient", func(t *testing.T) {
		r := newRig(policytest.Of("timeout 10s", "breaker wait=5s"))
		var hasty sync.WaitGroup
		defer hasty.Wait()
		hasty.Go(func() { pausedCalls(t, r, 4*time.Second, 500*ms) })
		time.Sleep(4 * time.Second)
		if r.breaker().Holding == 0 {
			t.Error("no hasty call is held")
		}
		about(t, 0, func() { must(r.call(t.Context(), succeeds)) })
	})
}

func TestADeadlineThatTheWrapperCannotSee(t *testing.T) {
	bubble(t, "is no evidence", func(t *testing.T) {
		r := newRig(policytest.Of("timeout 10s", "breaker wait=5s"))
		r.repeat(200, ignoring(20*ms, answers(0, context.DeadlineExceeded)))
		equal(t, "sent", r.calls.Load(), 200)
		equal(t, "held", r.breaker().Held, 0)
	})
}

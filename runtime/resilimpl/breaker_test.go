//go:build go1.26

package resilimpl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilarg"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func (r *rig) repeat(n int, do action) {
	for range n {
		_, _ = r.call(context.Background(), do)
	}
}

func TestBreaker(t *testing.T) {
	bubble(t, "compares the exact share", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Breaker: touchy(200)})
		r.repeat(101, succeeds)
		r.repeat(100, fails)
		equal(t, "at 49.75%", r.breaker().State, resil.Closed)
		r.repeat(1, fails)
		equal(t, "at 50%", r.breaker().State, resil.Open)
	})
	bubble(t, "opens on the success that reaches min, and forgets beyond its window", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Breaker: touchy(3)})
		r.repeat(2, fails)
		time.Sleep(2 * time.Minute)
		equal(t, "rate after the window", r.breaker().FailureRate, 0)
		r.repeat(2, fails)
		equal(t, "below min", r.breaker().State, resil.Closed)
		r.repeat(1, succeeds)
		equal(t, "at min", r.breaker().State, resil.Open)
	})
	bubble(t, "opens for slowness, and a slow probe fails", func(t *testing.T) {
		b := touchy(4)
		b.Slow, b.SlowRate = 10*ms, 75
		r := newRig(resilimpl.Policy{Breaker: b})
		r.repeat(2, takes(10*ms))
		r.repeat(5, takes(11*ms))
		equal(t, "at 71%", r.breaker().State, resil.Closed)
		r.repeat(1, takes(11*ms))
		time.Sleep(b.Cooldown)
		r.repeat(1, takes(11*ms))
		equal(t, "openings", r.breaker().Openings, 2)
	})
	for _, c := range []struct {
		timeout, deadline time.Duration
		want              resil.BreakerState
	}{{100 * ms, 49 * ms, resil.Closed}, {100 * ms, 50 * ms, resil.Open}, {0, ms, resil.Open}} {
		bubble(t, fmt.Sprintf("the caller's deadline of %v under a timeout of %v", c.deadline, c.timeout), func(t *testing.T) {
			r := newRig(resilimpl.Policy{Timeout: within(c.timeout), Breaker: touchy(1)})
			_, _ = r.call(deadlineIn(t, c.deadline), takes(time.Hour))
			equal(t, "state", r.breaker().State, c.want)
		})
	}
	bubble(t, "a refusal by the limit gives the probe back", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Breaker: touchy(1), Limit: &resilimpl.Limit{Rate: 4, Per: time.Minute}})
		r.repeat(1, fails)
		time.Sleep(10 * time.Second)
		matches(t, errOf(r.call(t.Context(), succeeds)), resil.ErrRateLimited)
		time.Sleep(6 * time.Second)
		equal(t, "probe", errOf(r.call(t.Context(), succeeds)), nil)
	})
	bubble(t, "a window of a nanosecond does not panic", func(t *testing.T) {
		b := touchy(1)
		b.Window = 1
		r := newRig(resilimpl.Policy{Breaker: b})
		r.repeat(1, fails)
		equal(t, "state", r.breaker().State, resil.Open)
	})
	bubble(t, "modes", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Breaker: touchy(1)})
		hold := func(mode resil.BreakerMode) { equal(t, "error", r.reg.SetBreakerMode("C", mode), nil) }
		hold(resil.ModeOpen)
		matches(t, errOf(r.call(t.Context(), succeeds)), resil.ErrOpen)
		hold(resil.ModeClosed)
		r.repeat(5, fails)
		hold(resil.ModeObserve)
		r.repeat(3, fails)
		equal(t, "calls", r.calls.Load(), 8)
		equal(t, "would refuse", r.breaker().WouldRefuse, 2)
		hold(resil.ModeAuto)
		matches(t, errOf(r.call(t.Context(), succeeds)), resil.ErrOpen)
		if r.reg.SetBreakerMode("other", resil.ModeOpen) == nil {
			t.Error("an unknown name was accepted")
		}
	})
	bubble(t, "churning keys never resets an open one", func(t *testing.T) {
		b := touchy(1)
		b.Keys = 3
		r := newRig(resilimpl.Policy{Breaker: b})
		as := func(key int, do action) error {
			return errOf(resilimpl.Call(t.Context(), r.method.BreakerKey(resilarg.KeyOf(key)), do))
		}
		_ = as(1, fails)
		for key := 10; key < 1000; key++ {
			equal(t, "a new key", as(key, succeeds), nil)
		}
		matches(t, as(1, succeeds), resil.ErrOpen)
		_, _ = as(2, fails), as(3, fails)
		equal(t, "the first to share", as(4, fails), errBusy)
		matches(t, as(5, succeeds), resil.ErrOpen)
		equal(t, "keys", r.breaker().Keys, 3)
	})
}

// breakerModel is the contract's breaker, with a window that never slides.
type breakerModel struct {
	resilimpl.Breaker
	state             resil.BreakerState
	since             time.Time
	generation        int
	failed, succeeded int
	probes            []*ticket
}

type ticket struct {
	generation int
	admitted   time.Time
	finish     func(error)
}

func (m *breakerModel) enter(state resil.BreakerState) {
	*m = breakerModel{Breaker: m.Breaker, state: state, since: time.Now(), generation: m.generation + 1}
}

func (m *breakerModel) current() resil.BreakerState {
	if m.state == resil.Open && time.Since(m.since) >= m.Cooldown {
		m.enter(resil.HalfOpen)
	}
	return m.state
}

func (m *breakerModel) admit() *ticket {
	state := m.current()
	issued := &ticket{generation: m.generation, admitted: time.Now()}
	switch {
	case state == resil.Closed:
		return issued
	case state == resil.Open:
		return nil
	case len(m.probes) < max(1, m.Probes-m.failed-m.succeeded):
	case len(m.probes) > 0 && time.Since(m.probes[0].admitted) >= m.Cooldown:
		m.probes = m.probes[1:]
	default:
		return nil
	}
	m.probes = append(m.probes, issued)
	return issued
}

func (m *breakerModel) report(t *ticket, err error) {
	i := slices.Index(m.probes, t)
	if t.generation != m.generation {
		return
	}
	if i >= 0 {
		m.probes = slices.Delete(m.probes, i, i+1)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return
	case err != nil:
		m.failed++
	default:
		m.succeeded++
	}
	all, needed := m.failed+m.succeeded, int(math.Ceil(float64(m.Close)*float64(m.Probes)/100))
	switch {
	case m.state == resil.Closed && all >= m.Min && m.failed*100 >= int(m.Failures)*all,
		m.state == resil.HalfOpen && m.failed > m.Probes-needed:
		m.enter(resil.Open)
	case m.state == resil.HalfOpen && m.succeeded >= needed:
		m.enter(resil.Closed)
	}
}

func TestBreakerAgainstModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := resilimpl.Breaker{
			Failures: resilimpl.Percent(rapid.IntRange(1, 100).Draw(t, "failures")), Min: rapid.IntRange(1, 4).Draw(t, "min"),
			Probes: rapid.IntRange(1, 4).Draw(t, "probes"), Close: resilimpl.Percent(rapid.IntRange(1, 100).Draw(t, "close")),
			Window: 1000 * time.Hour, Cooldown: 2 * time.Second,
		}
		steps := rapid.SliceOfN(rapid.IntRange(0, 999), 50, 200).Draw(t, "steps")
		rapid.SyncTest(t, func(t *rapid.T) {
			r, model := newRig(resilimpl.Policy{Breaker: &numbers}), &breakerModel{Breaker: numbers, state: resil.Closed}
			everyone, leave := context.WithCancel(context.Background())
			var wg sync.WaitGroup
			defer wg.Wait()
			defer leave()
			var out []*ticket
			for _, step := range steps {
				switch kind, pick := step%5, step/5; {
				case kind == 0:
					time.Sleep(time.Second)
				case kind <= 2 || len(out) == 0:
					before, issued := r.calls.Load(), model.admit()
					ctx, end := context.WithCancelCause(everyone)
					result := make(chan error, 1)
					wg.Go(func() {
						_, _ = r.call(ctx, func(ctx context.Context) (int, error) {
							select {
							case err := <-result:
								return 0, err
							case <-ctx.Done():
								return 0, ctx.Err()
							}
						})
						end(nil)
					})
					synctest.Wait()
					if admitted := r.calls.Load() > before; admitted != (issued != nil) {
						t.Fatalf("admitted = %v in %s", admitted, model.state)
					}
					if issued != nil {
						issued.finish = func(err error) {
							if errors.Is(err, context.Canceled) {
								end(nil)
							}
							result <- err
						}
						out = append(out, issued)
					}
				default:
					i, err := pick%len(out), []error{nil, errBusy, errBusy, context.Canceled}[pick/7%4]
					out[i].finish(err)
					synctest.Wait()
					model.report(out[i], err)
					out = slices.Delete(out, i, i+1)
				}
				if got, want := r.breaker().State, model.current(); got != want {
					t.Fatalf("state = %s, want %s", got, want)
				}
			}
		})
	})
}

func TestAutomaticBreaker(t *testing.T) {
	resets := ignoring(20*ms, answers(0, io.ErrUnexpectedEOF))
	bubble(t, "counts only signs of illness", func(t *testing.T) {
		r := newRig(policytest.Of("breaker"))
		r.repeat(100, ignoring(20*ms, fails))
		equal(t, "after unknown errors", r.breaker().State, resil.Closed)
		r.repeat(25, resets)
		s := r.breaker()
		equal(t, "after resets", s.State, resil.Open)
		equal(t, "since", s.Since.Equal(time.Now()), true)
		equal(t, "automatic, with a probe to come", s.Automatic && s.NextProbe.After(s.Since), true)
	})
	for _, kind := range []string{"breaker", "breaker min=25"} {
		bubble(t, kind+" counts only what on= lists", func(t *testing.T) {
			p := policytest.Of(kind)
			p.Breaker.On = []resilimpl.Matcher{resilimpl.Is(errBusy)}
			r := newRig(p)
			r.repeat(25, resets)
			equal(t, "after resets", r.breaker().State, resil.Closed)
			r.repeat(25, ignoring(20*ms, fails))
			equal(t, "after listed errors", r.breaker().State, resil.Open)
		})
	}
	bubble(t, "observes when its annotation says so", func(t *testing.T) {
		r := newRig(policytest.Of("breaker mode=observe"))
		r.repeat(100, resets)
		s := r.breaker()
		equal(t, "calls", r.calls.Load(), 100)
		equal(t, "open, and would refuse", s.State == resil.Open && s.WouldRefuse > 30, true)
	})
	bubble(t, "names a method that is down alone, among clients that share it", func(t *testing.T) {
		r := newRig(policytest.Of("breaker shared"))
		other := *must(declare(r.reg, "D", policytest.Of("breaker shared")))
		r.repeat(25, resets)
		equal(t, "the other's call", errOf(resilimpl.Call(t.Context(), other, succeeds)), nil)
		equal(t, "open methods", fmt.Sprint(r.breaker().OpenMethods), "[C.Get]")
	})
}

func TestKeysThatShareAreLoggedAndCounted(t *testing.T) {
	var log strings.Builder
	r := newRig(resilimpl.Policy{Limit: &resilimpl.Limit{Rate: 1, Per: time.Hour, Keys: 1}}, resil.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	for key := range 5 {
		_, _ = resilimpl.Call(t.Context(), r.method.LimitKey(resilarg.KeyOf(key)), succeeds)
	}
	equal(t, "overflows", r.reg.Snapshot().Limits[0].KeyOverflows, 4)
	equal(t, "warnings", strings.Count(log.String(), "raise keys="), 1)
}

func TestAnOpeningSaysWhy(t *testing.T) {
	bubble(t, "in the log", func(t *testing.T) {
		var log strings.Builder
		r := newRig(policytest.Of("breaker"), resil.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		r.repeat(25, ignoring(20*ms, answers(0, io.ErrUnexpectedEOF)))
		if want := `to=open reason="no answer yet: 25 attempts failed`; !strings.Contains(log.String(), want) {
			t.Errorf("want %s in %s", want, &log)
		}
	})
}

func TestALoopIsRefusedNoFasterThanItWasServed(t *testing.T) {
	bubble(t, "without a fallback", func(t *testing.T) {
		r := newRig(policytest.Of("breaker"))
		r.repeat(100, ignoring(20*ms, succeeds))
		start := time.Now()
		r.repeat(1000, ignoring(20*ms, answers(0, io.ErrUnexpectedEOF)))
		equal(t, "paced", time.Since(start) > 15*time.Second, true)
		equal(t, "most were refused", r.breaker().Refused > 900, true)
	})
}

//go:build go1.26

package resilstatus_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the sweeps")
	seeds     = flag.Uint64("seeds", 25, "the number of seeds that each sweep runs")
)

// A day is one random method: its policies, its callers, and its dependency while that is well.
type day struct {
	random   *rand.Rand
	policies []string
	rate     int           // calls a second, which arrive at random
	deadline time.Duration // of the callers; zero for none
	hangUps  float64       // the share of callers who lose interest early
	median   time.Duration
	shape    string
}

func (d *day) String() string {
	return fmt.Sprintf("%q, %d/s, %s %v, deadline %v, %v hang up", d.policies, d.rate, d.shape, d.median, d.deadline, d.hangUps)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (d *day) latency() time.Duration {
	factor := 1.0
	switch draw := d.random.Float64(); d.shape {
	case "steady":
		factor = 0.9 + draw/5
	case "spread":
		factor = min(30, math.Exp(d.random.NormFloat64()))
	case "a tenth slow":
		if draw < 0.1 {
			factor = 30
		}
	case "a few slow":
		if draw < 0.007 {
			factor = 30
		}
	}
	return time.Duration(factor * float64(d.median))
}

// addPolicies draws policies that leave room for the longest healthy call.
func (d *day) addPolicies() {
	longest := 30 * d.median
	if d.shape == "steady" {
		longest = 2 * d.median
	}
	timeout := max(pick(d.random, time.Second, 10*time.Second, 30*time.Second), 3*longest)
	room := 20 + int(4*longest.Seconds()*float64(d.rate))
	for _, choices := range [][]string{
		{"timeout off", fmt.Sprint("timeout ", timeout), fmt.Sprint("timeout ", timeout), fmt.Sprint("timeout ", timeout, " mode=observe")},
		{"", "breaker", "breaker wait=5s", "breaker failures=50%"},
		{"", "", "retry attempts=3", "hedge"},
		{"", "", "limit adaptive wait=30s", fmt.Sprintf("limit %d/s", 10*d.rate+20), fmt.Sprintf("limit %d/s wait=5s", 10*d.rate+20)},
		{"", "", fmt.Sprint("pool size=", room), fmt.Sprint("pool size=", room, " queue=1000 wait=20s")},
	} {
		if line := pick(d.random, choices...); line != "" {
			d.policies = append(d.policies, line)
		}
	}
	d.deadline = pick(d.random, 0, 0, 2*longest, timeout)
	d.hangUps = pick(d.random, 0, 0, 0.1)
}

// experience is one call, as its caller saw it.
type experience struct {
	began, ended time.Time // the latter is zero while it waits
	failed       bool
	struck       bool // by the fault; the slow calls of any day are part of what is usual
}

// play sends the day's traffic, and calls look at the end of each second.
// Its dependency is drawn anew for each attempt.
func (d *day) play(t *testing.T, seconds int, draw func(second int, call *experience) dependency, look func(second int, calls []*experience, troubles []resilstatus.Trouble)) {
	s := newScene()
	m := s.client("dep", d.policies...)
	all, endAll := context.WithCancel(t.Context())
	defer s.calls.Wait()
	defer endAll()

	var mu sync.Mutex // guards the random numbers and the calls
	var calls []*experience
	start := time.Now()
	attempt := func(ctx context.Context, call *experience) error {
		mu.Lock()
		do := draw(int(time.Since(start)/time.Second), call)
		mu.Unlock()
		return do(ctx)
	}
	s.calls.Go(func() {
		for all.Err() == nil {
			mu.Lock()
			gap := time.Duration(d.random.ExpFloat64() * float64(time.Second) / float64(d.rate))
			hangsUp := d.random.Float64() < d.hangUps
			call := &experience{began: time.Now()}
			calls = append(calls, call)
			mu.Unlock()
			s.calls.Go(func() {
				err := d.call(all, m, hangsUp, func(ctx context.Context) error { return attempt(ctx, call) })
				mu.Lock()
				defer mu.Unlock()
				call.ended, call.failed = time.Now(), err != nil && !errors.Is(err, context.Canceled)
			})
			time.Sleep(gap)
		}
	})
	for second := range seconds {
		time.Sleep(time.Second)
		troubles := resilstatus.Diagnose(s.reg.Snapshot())
		mu.Lock()
		look(second, calls, troubles)
		mu.Unlock()
	}
}

func (d *day) call(ctx context.Context, m resilimpl.Method, hangsUp bool, attempt dependency) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if hangsUp {
		defer time.AfterFunc(min(d.median/2, 500*ms), cancel).Stop()
	}
	if d.deadline > 0 {
		ctx, cancel = context.WithTimeout(ctx, d.deadline)
		defer cancel()
	}
	return resilimpl.Do(ctx, m, attempt)
}

func sweep(t *testing.T, run func(*testing.T, *rand.Rand)) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { run(t, rand.New(rand.NewPCG(seed, 34))) })
		})
	}
}

func TestAHealthyDayIsAlwaysGreen(t *testing.T) {
	sweep(t, func(t *testing.T, random *rand.Rand) {
		d := &day{random: random, rate: pick(random, 1, 10, 100), shape: pick(random, "steady", "spread", "a tenth slow", "a few slow")}
		d.median = pick(random, 200*time.Microsecond, 20*ms, 300*ms)
		if d.shape == "steady" {
			d.median = pick(random, d.median, 3*time.Second, 8*time.Second)
		}
		d.addPolicies()
		healthy := func(int, *experience) dependency { return takes(d.latency()) }
		d.play(t, min(300, 4000/d.rate), healthy, func(second int, _ []*experience, troubles []resilstatus.Trouble) {
			if len(troubles) > 0 && !t.Failed() {
				t.Errorf("%v: in second %d: %v", d, second, troubles)
			}
		})
	})
}

// suffering returns the share of the last five seconds' callers who have failed, or have waited for longer than tooLong.
func suffering(calls []*experience, tooLong time.Duration) float64 {
	now := time.Now()
	var all, suffered float64
	for _, call := range slices.Backward(calls) {
		if now.Sub(call.began) > 5*time.Second {
			break
		}
		until := call.ended
		if until.IsZero() {
			until = now
		}
		all++
		if call.failed || call.struck && until.Sub(call.began) >= tooLong {
			suffered++
		}
	}
	return suffered / max(1, all)
}

func TestThePageIsNeverGreenWhileCallersSuffer(t *testing.T) {
	const wellFor, illFor = 15, 15
	judged := 0
	sweep(t, func(t *testing.T, random *rand.Rand) {
		d := &day{random: random, rate: pick(random, 50, 100, 200), shape: pick(random, "steady", "steady", "a few slow")}
		d.median = pick(random, 2*ms, 20*ms, 100*ms)
		d.addPolicies()
		share, factor := pick(random, 0.07, 0.2, 0.5, 1), pick(random, 11, 30, 150)
		faults := map[string]dependency{
			"hang": takes(time.Hour), "slow": takes(time.Duration(factor) * d.median), "reset": reset, "unlisted": failsWith(errors.New("odd")),
			"panic": func(context.Context) error { panic("broken") },
			"deaf":  func(context.Context) error { time.Sleep(time.Duration(factor) * d.median); return nil },
		}
		fault := pick(random, "hang", "slow", "reset", "unlisted", "panic", "deaf")
		draw := func(second int, call *experience) dependency {
			if second >= wellFor && random.Float64() < share {
				call.struck = true
				return faults[fault]
			}
			return takes(d.latency())
		}
		d.play(t, wellFor+illFor, draw, func(second int, calls []*experience, troubles []resilstatus.Trouble) {
			suffered := suffering(calls, 10*d.median)
			if second < wellFor+4 || suffered <= 0.05 {
				return
			}
			judged++
			if len(troubles) == 0 && !t.Failed() {
				t.Errorf("%v: %v of the calls are %s (×%d). In second %d, %.1f%% suffer and the page is green", d, share, fault, factor, second, 100*suffered)
			}
		})
	})
	if judged == 0 {
		t.Error("no caller ever suffered")
	}
}

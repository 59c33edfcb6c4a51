package overload

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// scaled picks the smaller number under the race detector, which makes the simulations many times slower.
func scaled(full, small int) int {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return small
	}
	return full
}

// simulate runs a scenario on the fake clock, once for each seed.
func simulate(t *testing.T, scenario func(t *testing.T, seed uint64)) {
	for seed := range uint64(scaled(3, 1)) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { scenario(t, seed) })
		})
	}
}

func newRegistry() *resil.Registry {
	return resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// dice are seeded random numbers for any goroutine.
type dice struct {
	mu     sync.Mutex
	random *rand.Rand
}

func newDice(seed uint64) *dice { return &dice{random: rand.New(rand.NewPCG(seed, 0))} }

func (d *dice) roll() float64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.random.Float64()
}

// around returns a duration within 20% of mean.
func (d *dice) around(mean time.Duration) time.Duration {
	return time.Duration(float64(mean) * (0.8 + 0.4*d.roll()))
}

func work(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// tally is what became of some calls.
type tally struct {
	calls     int
	latencies []time.Duration // of the successes, sorted
}

func (t tally) failed() int      { return t.calls - len(t.latencies) }
func (t tally) success() float64 { return 100 * float64(len(t.latencies)) / float64(t.calls) }

func (t tally) percentile(p int) time.Duration { return t.latencies[len(t.latencies)*p/100] }

// traffic is calls that arrive at random times, whether or not earlier ones have returned.
type traffic struct {
	seed, stream uint64
	perSecond    float64
	length       time.Duration
}

// send returns once all calls have.
func (tr traffic) send(call func(context.Context) error) (result tally) {
	random, start := rand.New(rand.NewPCG(tr.seed, 1+tr.stream)), time.Now()
	var calls sync.WaitGroup
	var mu sync.Mutex
	for at := time.Duration(0); at < tr.length; at += time.Duration(random.ExpFloat64() / tr.perSecond * float64(time.Second)) {
		time.Sleep(time.Until(start.Add(at)))
		result.calls++
		calls.Go(func() {
			if began := time.Now(); call(context.Background()) == nil {
				mu.Lock()
				defer mu.Unlock()
				result.latencies = append(result.latencies, time.Since(began))
			}
		})
	}
	calls.Wait()
	slices.Sort(result.latencies)
	return result
}

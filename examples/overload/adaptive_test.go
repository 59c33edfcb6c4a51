package overload

import (
	"context"
	"sync"
	"testing"
	"time"
)

const renderTime = 50 * time.Millisecond

// renderFarm serves as many calls at once as its capacity, and queues the rest in order.
type renderFarm struct {
	dice *dice

	mu             sync.Mutex
	capacity, busy int
	queue          []chan struct{}
}

func (f *renderFarm) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	for ; f.busy < f.capacity && len(f.queue) > 0; f.queue = f.queue[1:] {
		f.busy++
		close(f.queue[0])
	}
}

func (f *renderFarm) Render(context.Context) error {
	turn := make(chan struct{})
	f.change(func() { f.queue = append(f.queue, turn) })
	<-turn
	time.Sleep(f.dice.around(renderTime))
	f.change(func() { f.busy-- })
	return nil
}

func TestCapacityFallsAndReturns(t *testing.T) {
	const perSecond = 1800 // nine tenths of what a capacity of 100 can do
	const settling = 3 * time.Second
	simulate(t, func(t *testing.T, seed uint64) {
		farm := &renderFarm{dice: newDice(seed), capacity: 100}
		renderer := must(NewResilientRenderer(newRegistry(), farm))
		unloaded := traffic{seed, 0, 100, 5 * time.Second}.send(renderer.Render).percentile(99)

		// The phases overlap only in that one's last calls are still out when the next begins.
		var load sync.WaitGroup
		phase := func(stream uint64, length time.Duration) *tally {
			result := new(tally)
			load.Go(func() { *result = traffic{seed, stream, perSecond, length}.send(renderer.Render) })
			time.Sleep(length)
			return result
		}
		type stage struct {
			capacity       int
			length         time.Duration
			early, settled *tally
		}
		stages := []stage{{capacity: 100, length: time.Second}, {capacity: 10, length: 15 * time.Second}, {capacity: 100, length: 2 * time.Second}}
		for i := range stages {
			s := &stages[i]
			farm.change(func() { farm.capacity = s.capacity })
			s.early, s.settled = phase(uint64(2*i+1), settling), phase(uint64(2*i+2), s.length)
		}
		load.Wait()

		for _, s := range stages {
			possible := min(perSecond, float64(s.capacity)/renderTime.Seconds())
			share := func(calls *tally, length time.Duration) float64 {
				return 100 * float64(len(calls.latencies)) / length.Seconds() / possible
			}
			rise := func(calls *tally) float64 { return float64(calls.percentile(99)) / float64(unloaded) }
			t.Logf("capacity %d: %.0f%% of the possible throughput, P99 %.2f× the unloaded one (in the first %v: %.0f%%, %.2f×)",
				s.capacity, share(s.settled, s.length), rise(s.settled), settling, share(s.early, settling), rise(s.early))
			if share(s.settled, s.length) < 80 || rise(s.settled) > 3 {
				t.Error("want at least 80% and at most 3×")
			}
		}
	})
}

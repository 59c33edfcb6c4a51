package overload

import (
	"context"
	"sync/atomic"
	"testing"
	"time"
)

// replicas take 20ms, give or take 20%, but 2% of calls take 50 times as long.
type replicas struct {
	dice     *dice
	requests atomic.Int64
}

func (r *replicas) Load(ctx context.Context) error {
	r.requests.Add(1)
	latency := r.dice.around(20 * time.Millisecond)
	if r.dice.roll() < 0.02 {
		latency *= 50
	}
	return work(ctx, latency)
}

func TestHedgeCutsTheTail(t *testing.T) {
	simulate(t, func(t *testing.T, seed uint64) {
		load := traffic{seed, 0, 200, 20 * time.Second}
		bare := load.send((&replicas{dice: newDice(seed)}).Load)
		backend := &replicas{dice: newDice(seed)}
		hedged := load.send(must(NewResilientProfiles(newRegistry(), backend)).Load)

		cut := float64(bare.percentile(99)) / float64(hedged.percentile(99))
		extra := 100 * (float64(backend.requests.Load())/float64(hedged.calls) - 1)
		ms := func(calls tally, p int) time.Duration { return calls.percentile(p).Round(100 * time.Microsecond) }
		t.Logf("with a P95 of %v, P99 falls from %v to %v, by %.1f×, for %.1f%% more requests", ms(bare, 95), ms(bare, 99), ms(hedged, 99), cut, extra)
		if cut < 10 || extra > 10 || hedged.failed() > 0 {
			t.Errorf("%d calls failed; want none, a cut by 10× and at most 10%% more requests", hedged.failed())
		}
	})
}

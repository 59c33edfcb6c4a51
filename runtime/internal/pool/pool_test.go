//go:build go1.26

package pool

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

func TestAdmission(t *testing.T) {
	p := New(policy.Pool{Size: 4, Reserve: 50, Each: 3})
	for i, c := range []struct {
		key      uint64
		priority policy.Priority
		want     bool
	}{{1, policy.Low, true}, {1, policy.Low, true}, {2, policy.Low, false}, {1, policy.Normal, true}, {1, policy.Critical, false}, {2, policy.Normal, true}, {3, policy.Critical, false}} {
		if got, _ := p.Take(t.Context(), &Claim{Key: c.key}, c.priority, time.Now(), 0); got != c.want {
			t.Errorf("request %d: granted = %v", i, got)
		}
	}
	if got, want := p.Usage(time.Now()), (health.Usage{Limit: 4, InFlight: 4, PeakInFlight: 4, Keys: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestQueueServesCriticalFirstAndDropsTheLastNormal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, turns := New(policy.Pool{Size: 1, Queue: 3}), make(chan int, 5)
		var wg sync.WaitGroup
		for i, priority := range []policy.Priority{policy.Normal, policy.Normal, policy.Normal, policy.Normal, policy.Critical} {
			wg.Go(func() {
				var s Claim
				if granted, _ := p.Take(context.Background(), &s, priority, time.Now(), time.Hour); granted {
					turns <- i
					time.Sleep(time.Second)
					p.Release(s, health.Report{})
				}
			})
			synctest.Wait()
		}
		wg.Wait()
		close(turns)
		var order []int
		for i := range turns {
			order = append(order, i)
		}
		if !slices.Equal(order, []int{0, 4, 1, 2}) {
			t.Errorf("served in the order %v", order)
		}
	})
}

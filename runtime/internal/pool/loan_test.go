//go:build go1.26

package pool

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// take asks for a slot as a call does.
func take(t *testing.T, p *Pool, priority policy.Priority, maxWait time.Duration, s *Claim) bool {
	if p.TakeLent() {
		return true
	}
	granted, _ := p.Take(t.Context(), s, priority, time.Time{}, maxWait)
	return granted
}

func TestALoanChangesNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// A pool with shares never lends, and this share is never reached.
	lending, locking := New(policy.Pool{Size: 4}), New(policy.Pool{Size: 4, Each: 100})
	var held [][2]Claim
	lentSlots := 0
	for step := range 20_000 {
		switch action := random.IntN(100); {
		case action < 50:
			if lending.lent.Load() > 0 {
				lentSlots++
			}
			var slots [2]Claim
			priority := policy.Priority(random.IntN(3)) + policy.Low
			got, want := take(t, lending, priority, 0, &slots[0]), take(t, locking, priority, 0, &slots[1])
			if got != want {
				t.Fatalf("step %d: granted = %t, and without a loan %t", step, got, want)
			} else if got {
				held = append(held, slots)
			}
		case action < 90 && len(held) > 0:
			lending.Release(held[0][0], health.Report{})
			locking.Release(held[0][1], health.Report{})
			held = held[1:]
		case action < 95:
			config := policy.Pool{Size: 1 + random.IntN(2+step/1000), Reserve: policy.Percent(25 * random.IntN(3))}
			lending.Configure(config)
			config.Each = 100
			locking.Configure(config)
		default:
			got, want := lending.Usage(time.Time{}), locking.Usage(time.Time{})
			want.Keys = 0
			if got != want {
				t.Fatalf("step %d: got %+v, and without a loan %+v", step, got, want)
			}
		}
	}
	if lentSlots == 0 {
		t.Error("no slot was lent")
	}
}

func TestNobodyWaitsBesideAFreeSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, callers = 2, 8
		p := New(policy.Pool{Size: size, Queue: callers})
		var inFlight atomic.Int64
		var wg sync.WaitGroup
		for range callers {
			wg.Go(func() {
				for range 5000 {
					var s Claim
					// The clock moves only if every caller waits.
					if !take(t, p, policy.Normal, time.Hour, &s) {
						t.Error("a caller was left in the queue")
						return
					}
					if n := inFlight.Add(1); n > size {
						t.Errorf("%d in flight", n)
					}
					inFlight.Add(-1)
					p.Release(s, health.Report{})
				}
			})
		}
		wg.Wait()
		if s := p.Usage(time.Time{}); s.InFlight != 0 || s.PeakInFlight > size {
			t.Errorf("it ended as %+v", s)
		}
	})
}

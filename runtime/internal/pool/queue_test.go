//go:build go1.26

package pool

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// take asks for a slot as a call does.
func take(t *testing.T, p *Pool, priority policy.Priority, maxWait time.Duration, s *health.Claim) bool {
	if p.TakeSpare(s, time.Time{}) {
		return true
	}
	granted, _ := p.Take(t.Context(), s, priority, time.Time{}, maxWait)
	return granted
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
					var s health.Claim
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
		if s := p.Snapshot(time.Time{}); s.InFlight != 0 || s.PeakInFlight > size {
			t.Errorf("it ended as %+v", s)
		}
	})
}

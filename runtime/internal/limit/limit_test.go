//go:build go1.26

package limit

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// wantTake takes a token of key 0, and checks the answer and when it came.
func wantTake(ctx context.Context, t *testing.T, l *Limit, maxWait time.Duration, granted bool, after time.Duration) health.Ticket {
	t.Helper()
	start := time.Now()
	token, waited := l.Take(ctx, 0, start, maxWait)
	if took := time.Since(start); (token != nil) != granted || took != after || waited != (after > 0) {
		t.Errorf("granted = %v after %v, want %v after %v", token != nil, took, granted, after)
	}
	return token
}

func takeNow(l *Limit, key uint64) bool {
	token, _ := l.Take(context.Background(), key, time.Now(), 0)
	return token != nil
}

func TestWaiting(t *testing.T) {
	drained := func(t *testing.T) (_ *Limit, first health.Ticket, inLine func(func())) {
		l := New(policy.Limit{Per: time.Second, Rate: 1, Burst: 1}, nil)
		var wg sync.WaitGroup
		t.Cleanup(wg.Wait)
		return l, wantTake(t.Context(), t, l, 0, true, 0), func(wait func()) {
			wg.Go(wait)
			synctest.Wait()
		}
	}
	stay := context.Background()
	bubble(t, "a token that comes just in time, and one that would not", func(t *testing.T) {
		l, _, _ := drained(t)
		wantTake(stay, t, l, time.Second-1, false, 0)
		wantTake(stay, t, l, time.Second, true, time.Second)
	})
	bubble(t, "waiters move up when others leave", func(t *testing.T) {
		l, _, inLine := drained(t)
		hasty, cancel := context.WithTimeout(stay, 100*time.Millisecond)
		defer cancel()
		for range 9 {
			inLine(func() { wantTake(hasty, t, l, time.Minute, false, 100*time.Millisecond) })
		}
		inLine(func() { wantTake(stay, t, l, time.Minute, true, time.Second) })
		wantTake(stay, t, l, time.Minute, true, 2*time.Second)
	})
	bubble(t, "a refund goes to the first waiter", func(t *testing.T) {
		l, first, inLine := drained(t)
		inLine(func() { wantTake(stay, t, l, time.Minute, true, time.Millisecond) })
		time.Sleep(time.Millisecond)
		first.Release(health.Report{})
	})
	bubble(t, "a refund does not overfill the bucket", func(t *testing.T) {
		l, first, _ := drained(t)
		time.Sleep(time.Minute)
		first.Release(health.Report{})
		wantTake(stay, t, l, 0, true, 0)
		wantTake(stay, t, l, 0, false, 0)
	})
	for rate, after := range map[float64]time.Duration{10: 100 * time.Millisecond, 0.1: 2 * time.Second} {
		bubble(t, "a new rate applies to those who wait, within their time", func(t *testing.T) {
			l, _, inLine := drained(t)
			inLine(func() { wantTake(stay, t, l, 2*time.Second, rate > 1, after) })
			l.Configure(policy.Limit{Per: time.Second, Rate: rate, Burst: 1})
		})
	}
}

func TestKeys(t *testing.T) {
	bubble(t, "a bucket that is more than half full makes room, and a drained one does not", func(t *testing.T) {
		l := New(policy.Limit{Per: time.Second, Rate: 0.01, Burst: 4, Keys: 3}, func() { t.Error("keys share a bucket") })
		for range 4 {
			takeNow(l, 0)
		}
		for key := range uint64(1000) {
			if !takeNow(l, 1+key) {
				t.Fatalf("the first attempt of key %d was refused", 1+key)
			}
		}
		if takeNow(l, 0) {
			t.Error("churn refilled a drained bucket")
		}
	})
	bubble(t, "keys that share are counted, and a raised rate reaches every bucket", func(t *testing.T) {
		warnings := 0
		l := New(policy.Limit{Per: time.Second, Rate: 0.001, Burst: 1, Keys: 2}, func() { warnings++ })
		for key := range uint64(5) {
			takeNow(l, key)
		}
		if u := l.Usage(time.Now()); u.Keys != 2 || u.KeyOverflows != 3 || warnings != 1 {
			t.Errorf("%d keys, %d overflows, %d warnings", u.Keys, u.KeyOverflows, warnings)
		}
		l.Configure(policy.Limit{Per: time.Second, Rate: 1, Burst: 1, Keys: 2})
		time.Sleep(time.Second)
		if !takeNow(l, 0) || !takeNow(l, 7) || !takeNow(l, 8) {
			t.Error("a key was refused a second after the rate was raised")
		}
	})
}

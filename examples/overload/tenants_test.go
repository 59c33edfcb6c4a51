package overload

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

type searchFunc func(context.Context, Query) error

func (f searchFunc) Find(ctx context.Context, q Query) error { return f(ctx, q) }

// noisyNeighbour has one tenant send 20 times its 100 calls a second, beside
// four that send 50, to an index that fails beyond 50 calls at once.
func noisyNeighbour(seed uint64, guard func(Search) Search) (noisy, worstOther tally) {
	dice, slots := newDice(seed), make(chan struct{}, 50)
	search := guard(searchFunc(func(ctx context.Context, _ Query) error {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			return work(ctx, dice.around(50*time.Millisecond))
		default:
			return errors.New("overloaded")
		}
	}))
	rates := []float64{2000, 50, 50, 50, 50}
	tallies := make([]tally, len(rates))
	var tenants sync.WaitGroup
	for i, rate := range rates {
		tenants.Go(func() {
			tallies[i] = traffic{seed, uint64(i), rate, 10 * time.Second}.send(func(ctx context.Context) error {
				return search.Find(ctx, Query{Tenant: strconv.Itoa(i)})
			})
		})
	}
	tenants.Wait()
	worstOther = tallies[1]
	for _, other := range tallies[2:] {
		if other.success() < worstOther.success() {
			worstOther = other
		}
	}
	return tallies[0], worstOther
}

func TestNoisyTenant(t *testing.T) {
	simulate(t, func(t *testing.T, seed uint64) {
		_, bare := noisyNeighbour(seed, func(s Search) Search { return s })
		noisy, other := noisyNeighbour(seed, func(s Search) Search { return must(NewResilientSearch(newRegistry(), s)) })
		t.Logf("the worst-off other tenant succeeds %.1f%% of the time (unguarded: %.1f%%); the noisy one gets %d calls a second",
			other.success(), bare.success(), len(noisy.latencies)/10)
		if other.success() < 99 || bare.success() > 90 || len(noisy.latencies) < 900 {
			t.Error("want at least 99% where the unguarded index fails, and the noisy tenant to keep its share")
		}
	})
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAllocationIsBoundedOverAMillionKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reg := newRegistry()
		search := must(NewResilientSearch(reg, searchFunc(func(_ context.Context, q Query) error {
			if q.Tenant == "broken" {
				return io.ErrUnexpectedEOF
			}
			return nil
		})))
		find := func(tenant string) error { return search.Find(t.Context(), Query{Tenant: tenant}) }
		for range 100 {
			_ = find("broken")
			time.Sleep(10 * time.Millisecond)
		}
		for range 100 {
			_ = find("greedy")
		}

		const keysInRound, pause = 1000, 20 * time.Millisecond
		rounds := scaled(1000, 30)
		var before int64
		var greedy, strangers int
		for round := range rounds {
			if round == 10 {
				before = heapInUse()
			}
			for i := range keysInRound {
				if find(strconv.Itoa(round*keysInRound+i)) == nil {
					strangers++
				}
			}
			time.Sleep(pause)
			_ = find("broken") // evidence that nobody renews expires
			for i := 0; i < 100 && find("greedy") == nil; i++ {
				greedy++
			}
		}
		growth, s := heapInUse()-before, reg.Snapshot()
		t.Logf("%d of %d tenants served; the limit holds %d keys, the breaker %d and the pool %d; the heap changed by %d KiB",
			strangers, rounds*keysInRound, s.Limits[0].Keys, s.Breakers[0].Keys, s.Pools[0].Keys, growth>>10)
		if s.Limits[0].Keys > 1000 || s.Breakers[0].Keys > 1000 || s.Pools[0].Keys > 0 || growth > 4<<20 {
			t.Error("want at most keys=1000, and a flat heap")
		}
		if strangers < rounds*keysInRound*99/100 {
			t.Error("want idle keys to make room for new ones")
		}
		if earned := int(100 * (time.Duration(rounds) * pause).Seconds()); greedy > earned {
			t.Errorf("the greedy tenant got %d calls and had earned %d: its bucket was reset", greedy, earned)
		}
		// Some calls are probes, but a new breaker would refuse none of so few.
		var refused int
		for range 10 {
			if errors.Is(find("broken"), resil.ErrOpen) {
				refused++
			}
		}
		if openings := s.Breakers[0].Openings; refused < 5 || openings != 1 {
			t.Errorf("%d of the broken tenant's 10 calls were refused, after %d openings: its breaker was reset", refused, openings)
		}
	})
}

type idleExports struct{}

func (idleExports) Start(context.Context, string) error { return nil }

func TestQuotaForEachCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := ServeExports(must(NewResilientExports(newRegistry(), idleExports{})))
		want := func(caller string, status int) {
			t.Helper()
			reply := httptest.NewRecorder()
			handler(reply, httptest.NewRequestWithContext(WithCaller(t.Context(), caller), http.MethodPost, "/?table=orders", nil))
			if reply.Code != status {
				t.Errorf("%s got %d, want %d", caller, reply.Code, status)
			}
		}
		for range 10 {
			want("billing", http.StatusAccepted)
		}
		want("billing", http.StatusTooManyRequests)
		want("support", http.StatusAccepted)
		time.Sleep(7 * time.Second)
		want("billing", http.StatusAccepted)
	})
}

package main

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilredis"
)

// replica is a registry of its own with one shared limit.
type replica struct {
	method resilimpl.Method
	reg    *resil.Registry
}

func newReplica(t *testing.T, rdb *redis.Client, limit resilimpl.Limit, timeout time.Duration) *replica {
	t.Helper()
	fleet, err := resilredis.NewFleet(rdb, resilredis.FleetConfig{Limits: []string{limit.Name}, Share: 50, Timeout: timeout})
	if err != nil {
		t.Fatal(err)
	}
	reg := resil.NewRegistry(fleet.Option(), resil.WithLogger(slog.New(slog.DiscardHandler)))
	r, err := resilimpl.Register(reg, "api", func(r *replica, d *resilimpl.Declaration) {
		r.method, r.reg = d.Method("Call", resilimpl.Policy{Limit: &limit}), reg
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *replica) call() error {
	return resilimpl.Do(context.Background(), r.method, func(context.Context) error { return nil })
}

func (r *replica) degraded() bool { return r.reg.Snapshot().Limits[0].Degraded }

func TestSharedBucket(t *testing.T) {
	const patient = 10 * time.Second
	rdb := newRedis(servers.Redis(t).Addr)
	defer rdb.Close()
	do := func(t *testing.T, command ...any) {
		t.Helper()
		if err := rdb.Do(t.Context(), command...).Err(); err != nil {
			t.Fatal(err)
		}
	}

	t.Run("each token is given once, and the key expires", func(t *testing.T) {
		var admitted atomic.Int32
		var replicas sync.WaitGroup
		for range 8 {
			r := newReplica(t, rdb, resilimpl.Limit{Name: "once", Rate: 1, Per: time.Hour, Burst: 50}, patient)
			replicas.Go(func() {
				for range 25 {
					if r.call() == nil {
						admitted.Add(1)
					}
				}
			})
		}
		replicas.Wait()
		ttl := rdb.PTTL(t.Context(), resilredis.DefaultPrefix+"once").Val()
		if admitted.Load() != 50 || ttl.Round(time.Hour) != 50*time.Hour {
			t.Errorf("%d calls admitted and the key lives %v, want the burst of 50 and the time to earn it again", admitted.Load(), ttl)
		}
	})

	t.Run("callers wait their turn", func(t *testing.T) {
		r, start := newReplica(t, rdb, resilimpl.Limit{Name: "paced", Rate: 20, Per: time.Second, Burst: 1, Wait: time.Minute}, patient), time.Now()
		var callers sync.WaitGroup
		for range 11 {
			callers.Go(func() {
				if err := r.call(); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		if time.Since(start) < 499*time.Millisecond {
			t.Errorf("11 calls at 20/s took %v", time.Since(start))
		}
	})

	t.Run("a wait that is too long is refused", func(t *testing.T) {
		r := newReplica(t, rdb, resilimpl.Limit{Name: "hourly", Rate: 1, Per: time.Hour, Wait: time.Minute}, patient)
		if first, second := r.call(), r.call(); first != nil || !errors.Is(second, resil.ErrRateLimited) || r.degraded() {
			t.Errorf("got %v and %v", first, second)
		}
	})

	t.Run("a caller that leaves gives its token back", func(t *testing.T) {
		r := newReplica(t, rdb, resilimpl.Limit{Name: "left", Rate: 1, Per: time.Hour, Wait: 10 * time.Hour}, patient)
		ctx, leave := context.WithCancel(t.Context())
		tokens := func() float64 {
			n, _ := rdb.HGet(t.Context(), resilredis.DefaultPrefix+"left", "tokens").Float64()
			return math.Round(n)
		}
		await := func(want float64) {
			for start := time.Now(); tokens() != want; time.Sleep(10 * time.Millisecond) {
				if time.Since(start) > patient {
					t.Fatalf("the bucket holds %v, want %v", tokens(), want)
				}
			}
		}
		if err := r.call(); err != nil {
			t.Fatal(err)
		}
		go func() { _ = resilimpl.Do(ctx, r.method, func(context.Context) error { return nil }) }()
		await(-1)
		leave()
		await(0)
	})

	t.Run("Redis's clock goes back", func(t *testing.T) {
		do(t, "HSET", resilredis.DefaultPrefix+"back", "tokens", 0, "at", time.Now().Add(time.Hour).UnixMicro())
		if err := newReplica(t, rdb, resilimpl.Limit{Name: "back", Rate: 100, Per: time.Second, Wait: time.Second}, patient).call(); err != nil {
			t.Error(err)
		}
	})

	t.Run("Redis stalls, and loses its data", func(t *testing.T) {
		r := newReplica(t, rdb, resilimpl.Limit{Name: "stalled", Rate: 1, Per: time.Hour, Burst: 50}, 300*time.Millisecond)
		do(t, "CLIENT", "PAUSE", 60_000, "WRITE")
		if err := r.call(); !errors.Is(err, resil.ErrRateLimited) || !r.degraded() {
			t.Errorf("got %v, want the refusal of an empty local bucket", err)
		}
		do(t, "CLIENT", "UNPAUSE")
		do(t, "FLUSHALL")
		do(t, "SCRIPT", "FLUSH")
		for start := time.Now(); r.degraded(); time.Sleep(20 * time.Millisecond) {
			if r.call() == nil || time.Since(start) > 30*time.Second {
				t.Fatal("want a return to Redis, without a fresh burst")
			}
		}
	})
}

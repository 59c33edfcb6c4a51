package redisclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resil"
)

const (
	counter = keyPrefix + "counter"
	blob    = keyPrefix + "blob"
	queue   = keyPrefix + "queue"
)

func (f *fixture) wantCount(t *testing.T, want int) {
	t.Helper()
	if got, err := f.cache.Get(t.Context(), counter).Int(); err != nil || got != want {
		t.Errorf("the counter is %d (%v), want %d", got, err, want)
	}
}

func TestDefaultClientIsRefused(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr()})
	defer client.Close()
	_, err := NewResilientCache(resil.NewRegistry(), client)
	for _, fix := range []string{"ContextTimeoutEnabled: true", "MaxRetries: -1"} {
		if err == nil || !strings.Contains(err.Error(), fix) {
			t.Errorf("got %v, want the fix %q", err, fix)
		}
	}
}

func TestLostReplyRepeatsAReadButNotAWrite(t *testing.T) {
	onEachServer(t, func(t *testing.T, f *fixture) {
		clienttest.Check(t, f.cache.Set(t.Context(), blob, large, 0).Err())
		f.Next(clienttest.Cut, clienttest.Cut, clienttest.Cut)
		if err := f.cache.Incr(t.Context(), counter).Err(); !errors.Is(err, io.EOF) {
			t.Errorf("the write returned %v", err)
		}
		value, err := f.cache.Get(t.Context(), blob).Bytes()
		clienttest.Check(t, err)
		clienttest.Same(t, "the value", value, large)
		f.wantCount(t, 1)
	})
}

func TestMissIsAnAnswer(t *testing.T) {
	onEachServer(t, func(t *testing.T, f *fixture) {
		for range 30 { // enough to open the breaker, if they were failures
			if err := f.cache.Get(t.Context(), blob).Err(); err != redis.Nil { //nolint:errorlint // callers compare with ==
				t.Fatal(err)
			}
		}
	})
}

func TestPipelineRunsOnce(t *testing.T) {
	onEachServer(t, func(t *testing.T, f *fixture) {
		mistaken, err := NewResilientRetriedPipelines(f.reg, f.raw)
		clienttest.Check(t, err)
		for i, pipelined := range []func(context.Context, func(redis.Pipeliner) error) ([]redis.Cmder, error){
			f.cache.Pipelined, mistaken.Pipelined,
		} {
			f.Next(clienttest.Cut, clienttest.Cut, clienttest.Cut)
			_, err := pipelined(t.Context(), func(pipe redis.Pipeliner) error {
				pipe.Set(t.Context(), blob, large, 0)
				pipe.Incr(t.Context(), counter)
				return nil
			})
			if !errors.Is(err, io.EOF) {
				t.Errorf("the pipeline returned %v", err)
			}
			f.Next()
			// The reply was lost at its first byte, when the INCR may not have run yet.
			clienttest.Eventually(t, func() error {
				if count, err := f.raw.Get(t.Context(), counter).Int(); count <= i {
					return fmt.Errorf("the counter is %d (%w)", count, err)
				}
				return nil
			})
			f.wantCount(t, i+1)
		}
		if attempts := clienttest.Stats(t, f.reg, "Pipelined").Attempts; attempts != 1 {
			t.Errorf("%d attempts were made", attempts)
		}
	})
}

func TestScanIteratorGoesOnPastTheGuardedPage(t *testing.T) {
	const keys = 200
	onEachServer(t, func(t *testing.T, f *fixture) {
		for i := range keys {
			clienttest.Check(t, f.cache.Set(t.Context(), fmt.Sprint(keyPrefix, i), "", 0).Err())
		}
		seen := make(map[string]bool)
		iterator := f.cache.Scan(t.Context(), 0, keyPrefix+"*", 10).Iterator()
		for key := range iterator.Vals(t.Context()) {
			seen[key] = true
		}
		if calls := clienttest.Stats(t, f.reg, "Scan").Calls; iterator.Err() != nil || len(seen) != keys || calls != 1 {
			t.Errorf("saw %d keys and %v in %d guarded calls", len(seen), iterator.Err(), calls)
		}
	})
}

func TestBlockingCommandKeepsItsOwnTimeout(t *testing.T) {
	onEachServer(t, func(t *testing.T, f *fixture) {
		clienttest.SetTimeout(t, f.reg, 100*time.Millisecond)
		if err := f.cache.BLPop(t.Context(), time.Second, queue).Err(); !errors.Is(err, redis.Nil) {
			t.Errorf("an empty queue gave %v", err)
		}
		if outcomes := clienttest.Stats(t, f.reg, "BLPop").Outcomes; outcomes["expected"] != 1 {
			t.Errorf("the outcomes are %v", outcomes)
		}
	})
}

func TestTimeoutComesBackInTheCommand(t *testing.T) {
	f := connect(t, servers.Redis(t).Addr)
	clienttest.Check(t, f.raw.Do(t.Context(), "CLIENT", "PAUSE", time.Hour.Milliseconds()).Err())
	clienttest.SetTimeout(t, f.reg, 100*time.Millisecond)
	if err := f.cache.Incr(t.Context(), counter).Err(); !errors.Is(err, resil.ErrTimeout) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestServerIsKilledAndRestarted(t *testing.T) {
	server := servers.Redis(t)
	f := connect(t, server.Addr)
	clienttest.Check(t, f.cache.Incr(t.Context(), counter).Err())

	server.Kill()
	if err := f.cache.Incr(t.Context(), counter).Err(); err == nil {
		t.Error("a write succeeded with the server down")
	}

	// This read begins while the server is down, and its retry finds it back.
	defer f.reg.Observe(func(_ context.Context, event resil.Event) {
		if event.Kind == resil.Retrying {
			server.Start()
		}
	})()
	clienttest.SetTimeout(t, f.reg, time.Minute)
	f.wantCount(t, 1)
	if clienttest.Stats(t, f.reg, "Get").Retries == 0 {
		t.Error("the read was not retried")
	}
}

func TestCacheLeavesNothingOver(t *testing.T) {
	onEachServer(t, func(t *testing.T, f *fixture) {
		clienttest.Check(t, f.cache.Set(t.Context(), counter, 0, 0).Err())
		f.Every(23, clienttest.Cut)
		busy := -1
		clienttest.Soak{
			Registry: f.reg,
			// go-redis closes its idle connections only together with the client.
			Connections: func() int {
				if busy != 0 {
					stats := f.raw.PoolStats()
					busy = int(stats.TotalConns - stats.IdleConns)
					if busy == 0 {
						clienttest.Check(t, f.raw.Close())
					}
				}
				return busy
			},
			Calls: []func(context.Context) error{
				func(ctx context.Context) error { return f.cache.Get(ctx, counter).Err() },
				func(ctx context.Context) error { return f.cache.Incr(ctx, counter).Err() },
				func(ctx context.Context) error {
					_, err := f.cache.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Incr(ctx, counter).Err() })
					return err
				},
			},
		}.Run(t)
	})
}

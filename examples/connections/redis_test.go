package connections

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilredis"
)

// slowIncrement keeps the server busy for a second, and then counts.
const slowIncrement = `local function now() local t = redis.call("TIME") return t[1] + t[2] / 1e6 end
local start = now() while now() < start + 1 do end return redis.call("INCR", KEYS[1])`

func TestRedisAtItsDefaultOptions(t *testing.T) {
	kinds := map[string]func(*resilredis.Guard, string) redis.UniversalClient{
		"client": func(g *resilredis.Guard, addr string) redis.UniversalClient {
			return g.Universal(redis.NewUniversalClient(&redis.UniversalOptions{Addrs: []string{addr}}))
		},
		"ring": func(g *resilredis.Guard, addr string) redis.UniversalClient {
			return g.Ring(redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"only": addr}}))
		},
		"cluster": func(g *resilredis.Guard, addr string) redis.UniversalClient {
			return g.Cluster(redis.NewClusterClient(&redis.ClusterOptions{ClusterSlots: func(context.Context) ([]redis.ClusterSlot, error) {
				return []redis.ClusterSlot{{End: 16383, Nodes: []redis.ClusterNode{{Addr: addr}}}}, nil
			}}))
		},
	}
	for name, connect := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, _, set := guard(t, newResilientCachePolicy)
			ctx, client := t.Context(), connect(g, servers.Redis(t).Addr)
			defer client.Close()
			equal(t, "a miss", client.Get(ctx, "n").Err(), error(redis.Nil))

			// While the timeout is observed, go-redis goes on ignoring the program's deadline.
			soon, cancel := context.WithTimeout(ctx, 800*time.Millisecond)
			defer cancel()
			is(t, client.Eval(soon, slowIncrement, []string{"n"}).Err(), nil)

			set(short)
			is(t, client.BLPop(ctx, time.Second, "queue").Err(), redis.Nil)
			is(t, client.Eval(ctx, slowIncrement, []string{"n"}).Err(), resil.ErrTimeout)
			set(patient)
			equal(t, "increments", client.Get(ctx, "n").Val(), "2")

			set(short)
			pipeline := client.Pipeline()
			slow := pipeline.Eval(ctx, slowIncrement, []string{"n"})
			is(t, errOf(pipeline.Exec(ctx)), resil.ErrTimeout)
			is(t, slow.Err(), resil.ErrTimeout)
			set(patient)
			equal(t, "increments", client.Get(ctx, "n").Val(), "3")

			set(open)
			refused := pipeline.Get(ctx, "n")
			is(t, errOf(pipeline.Exec(ctx)), resil.ErrOpen)
			is(t, refused.Err(), resil.ErrOpen)
			is(t, client.Get(ctx, "n").Err(), resil.ErrOpen)
		})
	}
}

func TestRedisHandshakeIsNoCall(t *testing.T) {
	g, reg, _ := guard(t, newResilientCachePolicy)
	client := g.Client(redis.NewClient(&redis.Options{Addr: servers.Redis(t).Addr, DB: 1}))
	defer client.Close()
	is(t, client.Set(t.Context(), "text", "a", 0).Err(), nil)
	equal(t, "the server's own error", strings.HasPrefix(client.Incr(t.Context(), "text").Err().Error(), "ERR"), true)
	equal(t, "calls", calls(reg), 2)
}

func TestRedisKeepsTheProgramsTimeouts(t *testing.T) {
	t.Parallel()
	g, _, set := guard(t, newResilientCachePolicy)
	set(short)
	ctx, addr := t.Context(), servers.Redis(t).Addr
	client := g.Client(redis.NewClient(&redis.Options{Addr: addr}))
	defer client.Close()

	copied := client.WithTimeout(time.Minute)
	is(t, copied.Eval(ctx, slowIncrement, []string{"n"}).Err(), nil)
	is(t, copied.Watch(ctx, func(tx *redis.Tx) error { return tx.Eval(ctx, slowIncrement, []string{"n"}).Err() }), nil)

	// This is no version's default, but is below the longest of those. go-redis sends the command again if it runs out.
	chosen := g.Client(redis.NewClient(&redis.Options{Addr: addr, ReadTimeout: 4900 * time.Millisecond}))
	defer chosen.Close()
	is(t, chosen.Eval(ctx, slowIncrement, []string{"n"}).Err(), nil)

	is(t, client.Eval(ctx, slowIncrement, []string{"n"}).Err(), resil.ErrTimeout)
}

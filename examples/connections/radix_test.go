package connections

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/mediocregopher/radix/v4"
	"github.com/mediocregopher/radix/v4/resp/resp3"

	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resil"
)

// radixPool has one connection, which all its commands therefore share, and which radix does not ping.
func radixPool(t *testing.T, server *servers.Server, dialer radix.Dialer) (radix.Client, *resil.Registry, func(string)) {
	g, reg, set := guard(t, newResilientCountersPolicy)
	pool, err := g.Pool(radix.PoolConfig{Size: 1, PingInterval: -1, Dialer: dialer}).New(t.Context(), "tcp", server.Addr)
	is(t, err, nil)
	t.Cleanup(func() { _ = pool.Close() })
	return pool, reg, set
}

func TestRadixOnAHealthyDay(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	pool, reg, set := radixPool(t, servers.Redis(t), radix.Dialer{})
	for _, settings := range []string{fragile, patient + ", " + fragile} {
		set(settings)
		var text string
		var n int
		pipeline := radix.NewPipeline()
		pipeline.Append(radix.FlatCmd(nil, "MSET", "text", "a\r\nb", "n", 1))
		pipeline.Append(radix.Cmd(&text, "GET", "text"))
		is(t, pool.Do(ctx, pipeline), nil)
		equal(t, "the text", text, "a\r\nb")
		is(t, pool.Do(ctx, radix.NewEvalScript(`return redis.call("INCR", KEYS[1])`).Cmd(&n, []string{"n"})), nil)
		equal(t, "the count", n, 2)
		equal(t, "the server's own error", errors.As(pool.Do(ctx, radix.Cmd(nil, "INCR", "text")), new(resp3.SimpleError)), true)
		is(t, pool.Do(ctx, radix.NewPipeline()), nil)
	}
	equal(t, "round trips, of which one asks for the script", calls(reg), 7)
}

func TestRadixIsNeverRefusedInATransaction(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	pool, _, set := radixPool(t, servers.Redis(t), radix.Dialer{})
	var before, after int
	is(t, pool.Do(ctx, radix.Cmd(&before, "CLIENT", "ID")), nil)
	transaction := radix.WithConn("n", func(ctx context.Context, conn radix.Conn) error {
		if err := conn.Do(ctx, radix.Cmd(nil, "MULTI")); err != nil {
			return err
		}
		set(open)
		return errors.Join(conn.Do(ctx, radix.Cmd(nil, "INCR", "n")), conn.Do(ctx, radix.Cmd(nil, "EXEC")))
	})
	is(t, pool.Do(ctx, transaction), nil)
	is(t, pool.Do(ctx, transaction), resil.ErrOpen)
	is(t, pool.Do(ctx, radix.Cmd(nil, "GET", "n")), resil.ErrOpen)
	set(patient)
	is(t, pool.Do(ctx, radix.Cmd(&after, "CLIENT", "ID")), nil)
	equal(t, "the connection after the refusals", after, before)
}

func TestRadixBlockingCommandsHaveNoTimeout(t *testing.T) {
	t.Parallel()
	pool, _, set := radixPool(t, servers.Redis(t), radix.Dialer{})
	set(short)
	is(t, pool.Do(t.Context(), radix.Cmd(nil, "BLPOP", "queue", "0.6")), nil)
	is(t, pool.Do(t.Context(), radix.Cmd(nil, "blmove", "queue", "other", "LEFT", "LEFT", "0.6")), nil) // radix does not know that this blocks
}

func TestRadixCallersLeaveAFrozenServer(t *testing.T) {
	t.Parallel()
	ctx, network := t.Context(), new(freezer)
	pool, _, set := radixPool(t, servers.Redis(t), radix.Dialer{NetDialer: network})
	set(short + ", breaker: mode=closed")
	thaw := network.freeze(t)

	// radix itself would keep all but the first of these waiting.
	var first, second, third string
	pipeline := radix.NewPipeline()
	pipeline.Append(radix.Cmd(&second, "ECHO", "late"))
	pipeline.Append(radix.Cmd(nil, "NONSENSE"))
	is(t, pool.Do(ctx, radix.Cmd(&first, "ECHO", "late")), resil.ErrTimeout)
	is(t, pool.Do(ctx, pipeline), resil.ErrTimeout)
	is(t, pool.Do(ctx, radix.Cmd(&third, "ECHO", "late")), resil.ErrTimeout)

	set(patient)
	thaw()
	var fresh string
	pipeline.Reset()
	pipeline.Append(radix.Cmd(&fresh, "ECHO", "fresh"))
	is(t, pool.Do(ctx, pipeline), nil)
	equal(t, "the reply after the late ones", fresh, "fresh")
	equal(t, "what was written after its caller had left", first+second+third, "")
}

func TestRadixCallersLeaveAnEmptyPool(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), servers.Redis(t)
	pool, _, set := radixPool(t, server, radix.Dialer{})
	server.Kill()
	equal(t, "the connection is lost", pool.Do(ctx, radix.Cmd(nil, "PING")) != nil, true)
	set(short + ", breaker: mode=closed")
	is(t, pool.Do(ctx, radix.Cmd(nil, "PING")), resil.ErrTimeout)
	is(t, pool.Do(ctx, radix.WithConn("", func(ctx context.Context, conn radix.Conn) error { return conn.Do(ctx, radix.Cmd(nil, "PING")) })), resil.ErrTimeout)
	set(patient)
	server.Start()
	is(t, pool.Do(ctx, radix.Cmd(nil, "PING")), nil)
}

func TestRadixClusterStillReadsFromReplicas(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), servers.Redis(t, "--cluster-enabled", "yes", "--cluster-port", servers.FreePort(t), "--cluster-announce-ip", "127.0.0.1")
	node, err := radix.Dial(ctx, "tcp", server.Addr)
	is(t, err, nil)
	defer node.Close()
	is(t, node.Do(ctx, radix.Cmd(nil, "CLUSTER", "ADDSLOTSRANGE", "0", "16383")), nil)

	g, _, set := guard(t, newResilientCountersPolicy)
	cluster, err := g.Cluster(radix.ClusterConfig{}).New(ctx, []string{server.Addr})
	is(t, err, nil)
	defer cluster.Close()
	var info string
	is(t, cluster.Do(ctx, radix.Cmd(&info, "CLIENT", "INFO")), nil)
	equal(t, "the connection has sent READONLY", strings.Contains(info, " flags=r "), true)
	set(open)
	is(t, cluster.Do(ctx, radix.Cmd(nil, "GET", "n")), resil.ErrOpen)
}

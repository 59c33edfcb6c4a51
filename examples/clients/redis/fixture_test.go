package redisclient

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resil"
)

var large = clienttest.Payload(clienttest.MiB)

// fixture is a guarded client whose connections lose replies on cue.
type fixture struct {
	clienttest.Faults // of the round trips that name a key with keyPrefix
	raw               *redis.Client
	reg               *resil.Registry
	cache             Cache
}

const keyPrefix = "test:"

// onEachServer runs test on miniredis and, where the tests may start it, on Redis.
func onEachServer(t *testing.T, test func(*testing.T, *fixture)) {
	t.Run("miniredis", func(t *testing.T) { test(t, connect(t, miniredis.RunT(t).Addr())) })
	t.Run("redis", func(t *testing.T) { test(t, connect(t, servers.Redis(t).Addr)) })
}

func connect(t *testing.T, addr string) *fixture {
	t.Helper()
	f := &fixture{reg: clienttest.NewRegistry(t)}
	options := Options(addr)
	options.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return &lossyConn{Conn: conn, faults: &f.Faults}, nil
	}
	f.raw = redis.NewClient(options)
	t.Cleanup(func() { _ = f.raw.Close() })
	var err error
	f.cache, err = NewResilientCache(f.reg, f.raw)
	clienttest.Check(t, err)
	return f
}

// lossyConn breaks when a reply begins to arrive, so the command has run.
type lossyConn struct {
	net.Conn
	faults *clienttest.Faults
	asked  atomic.Bool
	broken atomic.Bool // for good, because go-redis ignores the error of its first peek at a reply
}

func (c *lossyConn) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(keyPrefix)) {
		c.asked.Store(true)
	}
	return c.Conn.Write(p)
}

func (c *lossyConn) Read(p []byte) (int, error) {
	if c.broken.Load() {
		return 0, io.EOF
	}
	n, err := c.Conn.Read(p)
	if n > 0 && c.asked.Swap(false) {
		if _, fault := c.faults.Arrive(context.Background()); fault == clienttest.Cut {
			c.broken.Store(true)
			return 0, io.EOF
		}
	}
	return n, err
}

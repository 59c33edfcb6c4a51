package redigoclient

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

// client wraps each connection that it takes from the pool.
type client struct {
	pool Pool
	wrap func(Conn) Conn
}

func (c client) get(ctx context.Context) (Conn, error) {
	conn, err := c.pool.GetContext(ctx)
	if err != nil {
		return nil, err
	}
	return c.wrap(conn.(Conn)), nil
}

func (c client) do(ctx context.Context, command string, args ...any) (any, error) {
	conn, err := c.get(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return redis.DoContext(conn, ctx, command, args...)
}

func Test(t *testing.T) {
	suite.Run(t, suite.Script[client]{
		Serve: func(t *testing.T) string { return servers.Redis(t).Addr },
		Dial: func(t *testing.T, addr string, own time.Duration) client {
			pool := &redis.Pool{MaxIdle: 8, DialContext: func(ctx context.Context) (redis.Conn, error) {
				return redis.DialContext(ctx, "tcp", addr, redis.DialReadTimeout(own))
			}}
			t.Cleanup(func() { _ = pool.Close() })
			return client{pool, func(conn Conn) Conn { return conn }}
		},
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain client) client {
			return client{suite.Must(NewResilientPool(reg, plain.pool)), func(conn Conn) Conn {
				return suite.Must(NewResilientGuardedConn(reg, conn, resil.Shared()))
			}}
		},
		Work: work,
		Held: func(ctx context.Context, c client) []string {
			return suite.Must(redis.Strings(c.do(ctx, "LRANGE", "notes", 0, -1)))
		},
		Write: func(ctx context.Context, c client, text string) error {
			return suite.Err(c.do(ctx, "RPUSH", "notes", text))
		},
		Read: func(ctx context.Context, c client) error { return suite.Err(c.do(ctx, "LLEN", "notes")) },
		Await: func(ctx context.Context, c client, _ string) error {
			suite.Must(c.do(ctx, "DEL", "notes"))
			return suite.Err(c.do(ctx, "BLPOP", "notes", 0))
		},
		Fault: suite.RedisFault("LLEN"),
	})
}

func work(ctx context.Context, c client, log *suite.Log) {
	log.OK("RPUSH", suite.Err(c.do(ctx, "RPUSH", "notes", "one")))
	log.Unseen("a miss", suite.Err(redis.String(c.do(ctx, "GET", "missing"))))
	log.Answer("WRONGTYPE", suite.Err(c.do(ctx, "INCR", "notes")))

	conn := suite.Must(c.get(ctx))
	log.OK("a pipeline", errors.Join(conn.Send("INCR", "n"), conn.Send("INCR", "n"), conn.Flush(), suite.Err(conn.Receive())))
	n, err := redis.Int(conn.ReceiveContext(ctx))
	log.OK("ReceiveContext", err, n)
	// It falls back on EVAL when it sees the library's own error.
	n, err = redis.Int(redis.NewScript(0, "return 7").DoContext(ctx, conn))
	log.OK("a script", err, n)
	log.OK("DoWithTimeout", errors.Join(suite.Err(redis.DoWithTimeout(conn, time.Minute, "PING")), conn.Close()))
}

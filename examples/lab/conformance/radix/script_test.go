package radixclient

import (
	"context"
	"testing"
	"time"

	"github.com/mediocregopher/radix/v4"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[Repository]{
		Serve: func(t *testing.T) string { return servers.Redis(t).Addr },
		Dial: func(t *testing.T, addr string, _ time.Duration) Repository {
			pool := suite.Must(radix.PoolConfig{Size: 2, PingInterval: -1}.New(t.Context(), "tcp", addr))
			t.Cleanup(func() { _ = pool.Close() })
			return NewRepository(pool)
		},
		Wrap: func(reg *resil.Registry, plain Repository) Repository {
			return suite.Must(NewResilientGuardedRepository(reg, plain))
		},
		Work:  work,
		Held:  func(ctx context.Context, r Repository) []string { return suite.Must(r.List(ctx, "notes")) },
		Write: func(ctx context.Context, r Repository, text string) error { return r.Add(ctx, "notes", text) },
		Read:  func(ctx context.Context, r Repository) error { return suite.Err(r.List(ctx, "notes")) },
		Fault: suite.RedisFault("LRANGE"),
	})
}

func work(ctx context.Context, r Repository, log *suite.Log) {
	log.OK("RPUSH", r.Add(ctx, "notes", "one"))
	missing, err := r.List(ctx, "missing")
	log.OK("a miss", err, missing)
	n, err := r.Next(ctx, "n")
	log.OK("INCR", err, n)
	log.Answer("WRONGTYPE", suite.Err(r.Next(ctx, "notes")))
}

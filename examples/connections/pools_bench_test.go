package connections

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/mediocregopher/radix/v4"

	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resilpgx"
	"github.com/resilgen/resilgen/runtime/resilradix"
)

func BenchmarkPgxpool(b *testing.B) {
	server := servers.Postgres(b)
	run := func(name string, call func(context.Context, *pgxpool.Pool) error) {
		b.Run(name, func(b *testing.B) {
			compare(b, newResilientPoolPolicy, func(g *resilpgx.Guard) caller {
				open := pgxpool.New
				if g != nil {
					open = g.New
				}
				pool, err := open(b.Context(), server.URL)
				is(b, err, nil)
				b.Cleanup(pool.Close)
				is(b, errOf(pool.Exec(b.Context(), createUsers)), nil)
				return func(ctx context.Context) error { return call(ctx, pool) }
			})
		})
	}
	run("rows=1", func(ctx context.Context, pool *pgxpool.Pool) error {
		return pool.QueryRow(ctx, "SELECT id, name FROM users LIMIT $1", 1).Scan(new(int), new(string))
	})
	run("transaction", func(ctx context.Context, pool *pgxpool.Pool) error {
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return errOf(tx.Exec(ctx, "SELECT $1::int", 1)) })
	})
}

func BenchmarkRadix(b *testing.B) {
	server := servers.Redis(b)
	compare(b, newResilientCountersPolicy, func(g *resilradix.Guard) caller {
		var config radix.PoolConfig
		if g != nil {
			config = g.Pool(config)
		}
		pool, err := config.New(b.Context(), "tcp", server.Addr)
		is(b, err, nil)
		b.Cleanup(func() { _ = pool.Close() })
		return func(ctx context.Context) error { return pool.Do(ctx, radix.Cmd(new(string), "GET", "key")) }
	})
}

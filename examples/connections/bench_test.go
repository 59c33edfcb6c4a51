package connections

import (
	"context"
	"database/sql"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc"

	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilgrpc"
	"github.com/resilgen/resilgen/runtime/resilhttp"
	"github.com/resilgen/resilgen/runtime/resilredis"
	"github.com/resilgen/resilgen/runtime/resilsql"
)

// compare makes the same call plain, observed and enforced by turns, so that the machine's
// moods fall on all alike. It reports how much slower the median guarded call is.
func compare[G any](b *testing.B, construct func(*resil.Registry, ...resil.Option) (*G, error), connect func(*G) func() error) {
	observed, _, _ := guard(b, construct)
	enforced, _, set := guard(b, construct)
	set(patient)
	variants := []func() error{connect(nil), connect(observed), connect(enforced)}
	times := make([][]time.Duration, len(variants))
	const turn = 20 // calls in a row
	for b.Loop() {
		for i, call := range variants {
			for range turn {
				start := time.Now()
				if err := call(); err != nil {
					b.Fatal(err)
				}
				times[i] = append(times[i], time.Since(start))
			}
		}
	}
	median := func(i int) float64 { return float64(slices.Sorted(slices.Values(times[i]))[len(times[i])/2]) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(0), "plain-ns")
	b.ReportMetric(100*(median(1)/median(0)-1), "observed-%")
	b.ReportMetric(100*(median(2)/median(0)-1), "enforced-%")
}

func BenchmarkPostgres(b *testing.B) {
	server := servers.Postgres(b)
	compare(b, newResilientPostgresPolicy, func(g *resilsql.Guard) func() error {
		db, err := sql.Open("pgx", server.URL)
		is(b, err, nil)
		if g != nil {
			db = g.Over(db)
		}
		b.Cleanup(func() { _ = db.Close() })
		is(b, errOf(db.Exec("CREATE TABLE IF NOT EXISTS users AS SELECT n AS id, md5(n::text) AS name FROM generate_series(1, 100) n")), nil)
		// A handler's context can be cancelled, which costs package sql and the driver something with or without a guard.
		return func() error {
			return db.QueryRowContext(b.Context(), "SELECT name FROM users WHERE id = $1", 7).Scan(new(string))
		}
	})
}

func BenchmarkHTTP(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") }))
	defer server.Close()
	compare(b, newResilientWebPolicy, func(g *resilhttp.Guard) func() error {
		client := &http.Client{Transport: new(http.Transport)}
		if g != nil {
			client = g.Client(client)
		}
		return func() error {
			resp, err := client.Get(server.URL)
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			return errOf(io.Copy(io.Discard, resp.Body))
		}
	})
}

func BenchmarkGRPC(b *testing.B) {
	compare(b, newResilientGrpcPolicy, func(g *resilgrpc.Guard) func() error {
		dial := grpc.NewClient
		if g != nil {
			dial = g.NewClient
		}
		client, ctx := dialSleeper(b, dial), context.Background()
		return func() error { return errOf(client.Check(ctx, after(""))) }
	})
}

func BenchmarkRedis(b *testing.B) {
	server := servers.Redis(b)
	compare(b, newResilientCachePolicy, func(g *resilredis.Guard) func() error {
		client, ctx := redis.NewClient(&redis.Options{Addr: server.Addr}), context.Background()
		if g != nil {
			client = g.Client(client)
		}
		b.Cleanup(func() { _ = client.Close() })
		is(b, client.Set(ctx, "key", "value", 0).Err(), nil)
		return func() error { return client.Get(ctx, "key").Err() }
	})
}

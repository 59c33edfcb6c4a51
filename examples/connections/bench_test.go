package connections

import (
	"context"
	"database/sql"
	"fmt"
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

// A caller makes one call, and reads all of the answer.
type caller func(ctx context.Context) error

// compare makes the same call in four ways by turns, so that the machine's moods fall on all alike: plain, plain under a
// bare timeout, observed and enforced. It reports how much slower the median call of each is than the plain one.
func compare[G any](b *testing.B, construct func(*resil.Registry, ...resil.Option) (*G, error), connect func(*G) caller) {
	observed, _, _ := guard(b, construct)
	enforced, _, set := guard(b, construct)
	set(patient)
	plain := connect(nil)
	variants := []struct {
		unit  string
		call  caller
		times []time.Duration
	}{{unit: "plain-ns", call: plain}, {unit: "bare-%", call: withTimeout(plain)}, {unit: "observed-%", call: connect(observed)}, {unit: "enforced-%", call: connect(enforced)}}
	const turn = 20    // calls in a row
	ctx := b.Context() // it can be cancelled, as a handler's can
	for b.Loop() {
		for i := range variants {
			for range turn {
				start := time.Now()
				err := variants[i].call(ctx)
				variants[i].times = append(variants[i].times, time.Since(start))
				is(b, err, nil)
			}
		}
	}
	median := func(times []time.Duration) float64 { return float64(slices.Sorted(slices.Values(times))[len(times)/2]) }
	base := median(variants[0].times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(base, variants[0].unit)
	for _, v := range variants[1:] {
		b.ReportMetric(100*(median(v.times)/base-1), v.unit)
	}
}

func withTimeout(call caller) caller {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		return call(ctx)
	}
}

func BenchmarkPostgres(b *testing.B) {
	server := servers.Postgres(b)
	for _, count := range []int{1, 30, 2000} {
		b.Run(fmt.Sprint("rows=", count), func(b *testing.B) {
			compare(b, newResilientPostgresPolicy, func(g *resilsql.Guard) caller {
				db, err := sql.Open("pgx", server.URL)
				is(b, err, nil)
				if g != nil {
					db = g.Over(db)
				}
				b.Cleanup(func() { _ = db.Close() })
				is(b, errOf(db.Exec("CREATE TABLE IF NOT EXISTS users AS SELECT n AS id, md5(n::text) AS name FROM generate_series(1, 2000) n")), nil)
				return func(ctx context.Context) error { return readUsers(ctx, db, count) }
			})
		})
	}
}

func readUsers(ctx context.Context, db *sql.DB, count int) error {
	rows, err := db.QueryContext(ctx, "SELECT id, name FROM users LIMIT $1", count)
	if err != nil {
		return err
	}
	defer rows.Close()
	var id int
	var name string
	for rows.Next() {
		if err := rows.Scan(&id, &name); err != nil {
			return err
		}
	}
	return rows.Err()
}

func BenchmarkHTTP(b *testing.B) {
	for _, size := range []int{2, 16 << 10, 1 << 20} {
		b.Run(fmt.Sprint("bytes=", size), func(b *testing.B) {
			body := make([]byte, size)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }))
			defer server.Close()
			transport := new(http.Transport)
			compare(b, newResilientWebPolicy, func(g *resilhttp.Guard) caller {
				client := &http.Client{Transport: transport}
				if g != nil {
					client = g.Client(client)
				}
				return func(ctx context.Context) error { return download(ctx, client, server.URL) }
			})
		})
	}
}

func download(ctx context.Context, client *http.Client, url string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return errOf(io.Copy(io.Discard, resp.Body))
}

func BenchmarkGRPC(b *testing.B) {
	compare(b, newResilientGrpcPolicy, func(g *resilgrpc.Guard) caller {
		dial := grpc.NewClient
		if g != nil {
			dial = g.NewClient
		}
		client := dialSleeper(b, dial)
		return func(ctx context.Context) error { return errOf(client.Check(ctx, after(""))) }
	})
}

func BenchmarkRedis(b *testing.B) {
	server := servers.Redis(b)
	compare(b, newResilientCachePolicy, func(g *resilredis.Guard) caller {
		client := redis.NewClient(&redis.Options{Addr: server.Addr})
		if g != nil {
			client = g.Client(client)
		}
		b.Cleanup(func() { _ = client.Close() })
		is(b, client.Set(b.Context(), "key", "value", 0).Err(), nil)
		return func(ctx context.Context) error { return client.Get(ctx, "key").Err() }
	})
}

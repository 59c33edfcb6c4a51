package connections

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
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

const (
	turn = 20 // calls in a row
	// copies is the number of clients of each variant. One can be 1% slower than its twin, by where it lies in memory.
	copies = 8
)

// A variant is one way to make a call.
type variant struct {
	unit    string
	clients []caller
	turns   []float64 // the median time of a call in each
}

func (v *variant) takeTurn(b *testing.B) {
	ctx := b.Context() // it can be cancelled, as a handler's can
	call := v.clients[len(v.turns)%copies]
	times := make([]float64, turn)
	for i := range times {
		start := time.Now()
		err := call(ctx)
		times[i] = float64(time.Since(start))
		if err != nil {
			b.Fatal(err)
		}
	}
	v.turns = append(v.turns, median(times))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// compare makes the same call in five ways by turns: plain, plain again to show the noise, under a bare timeout, observed
// and enforced. It sets each turn against the plain one of its round, so that the machine's moods fall on both alike, and reports the median.
func compare[G any](b *testing.B, construct func(*resil.Registry, ...resil.Option) (*G, error), connect func(*G) caller) {
	plain, twin, bare := &variant{unit: "plain-ns"}, &variant{unit: "twin-%"}, &variant{unit: "bare-%"}
	observed, enforced := &variant{unit: "observed-%"}, &variant{unit: "enforced-%"}
	for range copies {
		observing, _, _ := guard(b, construct)
		enforcing, _, set := guard(b, construct)
		set(patient)
		plain.clients = append(plain.clients, connect(nil))
		twin.clients = append(twin.clients, connect(nil))
		bare.clients = append(bare.clients, withTimeout(connect(nil)))
		observed.clients = append(observed.clients, connect(observing))
		enforced.clients = append(enforced.clients, connect(enforcing))
	}
	variants := []*variant{plain, twin, bare, observed, enforced}
	for b.Loop() {
		for _, i := range rand.Perm(len(variants)) { // in a fixed order, the collector would fall into step with one
			variants[i].takeTurn(b)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(plain.turns), plain.unit)
	for _, v := range variants[1:] {
		slower := make([]float64, len(v.turns))
		for i := range slower {
			slower[i] = 100 * (v.turns[i]/plain.turns[i] - 1)
		}
		b.ReportMetric(median(slower), v.unit)
	}
}

func withTimeout(call caller) caller {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		return call(ctx)
	}
}

const createUsers = "CREATE TABLE IF NOT EXISTS users AS SELECT n AS id, md5(n::text) AS name FROM generate_series(1, 2000) n"

func BenchmarkPostgres(b *testing.B) {
	server := servers.Postgres(b)
	run := func(name string, call func(context.Context, *sql.DB) error) {
		b.Run(name, func(b *testing.B) {
			compare(b, newResilientPostgresPolicy, func(g *resilsql.Guard) caller {
				db, err := sql.Open("pgx", server.URL)
				is(b, err, nil)
				if g != nil {
					db = g.Over(db)
				}
				b.Cleanup(func() { _ = db.Close() })
				is(b, errOf(db.Exec(createUsers)), nil)
				return func(ctx context.Context) error { return call(ctx, db) }
			})
		})
	}
	for _, count := range []int{1, 30, 2000} {
		run(fmt.Sprint("rows=", count), func(ctx context.Context, db *sql.DB) error { return readUsers(ctx, db, count) })
	}
	run("transaction", func(ctx context.Context, db *sql.DB) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		return errors.Join(errOf(tx.ExecContext(ctx, "SELECT $1::int", 1)), tx.Commit())
	})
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

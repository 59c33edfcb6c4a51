package connections

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resil"
)

// guardedPool is a pool of one connection, which it has made already.
type guardedPool struct {
	*pgxpool.Pool
	reg *resil.Registry
	set func(settings string)
}

func newGuardedPool(t *testing.T, server *servers.Server, configure func(*pgxpool.Config)) guardedPool {
	g, reg, set := guard(t, newResilientPoolPolicy)
	config, err := pgxpool.ParseConfig(server.URL)
	is(t, err, nil)
	config.MaxConns = 1
	if configure != nil {
		configure(config)
	}
	pool, err := g.NewWithConfig(t.Context(), config)
	is(t, err, nil)
	t.Cleanup(pool.Close)
	is(t, pool.Ping(t.Context()), nil)
	return guardedPool{pool, reg, set}
}

func TestPgxpool(t *testing.T) {
	t.Parallel()
	server := servers.Postgres(t)
	for name, test := range map[string]func(*testing.T, *servers.Server){
		"a refusal costs no connection, and never comes in a transaction": refusesOnlyAtTheDoor,
		"a timeout ends a statement that hangs":                           cutsWhatHangs,
		"what waits by design has no timeout":                             leavesWhatWaits,
		"the program's statement_timeout is not shortened":                keepsStatementTimeout,
		"a slow reader is not the server's fault":                         excusesSlowReaders,
		"callers leave a frozen server":                                   leavesAFrozenServer,
		"the program's tracer sees what it saw before":                    keepsTheTracer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server)
		})
	}
}

func refusesOnlyAtTheDoor(t *testing.T, server *servers.Server) {
	ctx, pool := t.Context(), newGuardedPool(t, server, nil)
	tx, err := pool.Begin(ctx)
	is(t, err, nil)
	pool.set(open)
	is(t, errOf(tx.Exec(ctx, "SELECT $1::int", 1)), nil)
	is(t, tx.Commit(ctx), nil)

	is(t, errOf(pool.Begin(ctx)), resil.ErrOpen)
	is(t, pool.QueryRow(ctx, "SELECT 1").Scan(nil), resil.ErrOpen)
	is(t, pool.Ping(ctx), resil.ErrOpen)
	pool.set(patient)
	is(t, pool.QueryRow(ctx, "SELECT 1 WHERE false").Scan(nil), pgx.ErrNoRows)
	equal(t, "connections made", pool.Stat().NewConnsCount(), 1)
}

func cutsWhatHangs(t *testing.T, server *servers.Server) {
	ctx, pool := t.Context(), newGuardedPool(t, server, nil)
	batch := new(pgx.Batch)
	batch.Queue("SELECT pg_sleep(600)")
	for _, hang := range []func() error{
		func() error { return errOf(pool.Exec(ctx, "SELECT pg_sleep($1)", 600)) },
		func() error { return pool.SendBatch(ctx, batch).Close() },
		func() error { // the first rows come at once
			rows, _ := pool.Query(ctx, "SELECT repeat('x', 20000), pg_sleep(600 * (n / 3)) FROM generate_series(1, 3) n")
			return errOf(pgx.ForEachRow(rows, []any{nil, nil}, func() error { return nil }))
		},
	} {
		pool.set(short + ", breaker: mode=closed")
		err := hang()
		is(t, err, resil.ErrTimeout)
		equal(t, "it reads as cancelled", errors.Is(err, context.Canceled), false)
		pool.set(patient)
		is(t, errOf(pool.Exec(ctx, "SELECT 1")), nil)
	}
	pool.set(short + ", " + fragile + " wait=0s")
	for !errors.Is(errOf(pool.Exec(ctx, "SELECT pg_sleep(600)")), resil.ErrOpen) {
		if calls(pool.reg) > 100 {
			t.Fatal("timeouts do not open the breaker")
		}
	}
}

func leavesWhatWaits(t *testing.T, server *servers.Server) {
	ctx, pool := t.Context(), newGuardedPool(t, server, nil)
	conn, err := pool.Acquire(ctx)
	is(t, err, nil)
	defer conn.Release()
	tx, err := conn.Begin(ctx)
	is(t, err, nil)
	is(t, errOf(tx.Prepare(ctx, "lock", "SELECT pg_advisory_xact_lock(1), pg_sleep(0.5)")), nil)

	pool.set(short)
	minute, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	is(t, errOf(tx.Exec(minute, "SELECT pg_sleep(0.5)")), nil)
	is(t, errOf(tx.Exec(ctx, "CREATE TEMPORARY TABLE slow AS SELECT 1 AS n FROM pg_sleep(0.5)")), nil)
	is(t, errOf(tx.Exec(ctx, "INSERT INTO slow SELECT 2 FROM pg_sleep(0.5)")), nil)
	is(t, tx.Commit(ctx), nil)
	is(t, errOf(conn.Exec(ctx, "lock")), nil)
	is(t, errOf(conn.CopyFrom(ctx, pgx.Identifier{"slow"}, []string{"n"}, pgx.CopyFromSlice(1, func(int) ([]any, error) {
		time.Sleep(500 * time.Millisecond)
		return []any{3}, nil
	}))), nil)

	soon, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	_, err = conn.Conn().WaitForNotification(soon)
	equal(t, "the wait ends at its own deadline", pgconn.Timeout(err) && !errors.Is(err, resil.ErrTimeout), true)
	is(t, errOf(conn.Exec(ctx, "SELECT pg_sleep(600)")), resil.ErrTimeout)
}

func keepsStatementTimeout(t *testing.T, server *servers.Server) {
	for _, minute := range []string{"60000", "1 min"} {
		pool := newGuardedPool(t, server, func(config *pgxpool.Config) {
			config.ConnConfig.RuntimeParams["statement_timeout"] = minute
			config.ConnConfig.ConnectTimeout = time.Minute
		})
		pool.set(short)
		is(t, errOf(pool.Exec(t.Context(), "SELECT pg_sleep(0.5)")), nil)
	}
}

func excusesSlowReaders(t *testing.T, server *servers.Server) {
	ctx, pool := t.Context(), newGuardedPool(t, server, nil)
	rows, err := pool.Query(ctx, "SELECT generate_series(1, 3)")
	is(t, err, nil)
	defer rows.Close()
	equal(t, "the first row", rows.Next(), true)

	// These callers queue behind the reader for longer than the timeout, and then give up.
	pool.set(short + ", " + fragile + " wait=0s")
	queued := make(chan error)
	openEnded, hangUp := context.WithCancel(ctx)
	go func() { queued <- errOf(pool.Exec(openEnded, "SELECT 1")) }()
	second, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	equal(t, "the error of one who has a deadline", errOf(pool.Exec(second, "SELECT 1")), context.DeadlineExceeded)
	hangUp()
	is(t, <-queued, context.Canceled)
	rows.Close()
	is(t, rows.Err(), nil)
	pool.set(patient + ", " + fragile + " wait=0s")
	is(t, errOf(pool.Exec(ctx, "SELECT 1")), nil)
}

func leavesAFrozenServer(t *testing.T, server *servers.Server) {
	ctx, network := t.Context(), new(freezer)
	pool := newGuardedPool(t, server, func(config *pgxpool.Config) { config.ConnConfig.DialFunc = network.DialContext })
	pool.set(short + ", breaker: mode=closed")
	thaw := network.freeze(t)
	const callers = 5 // of whom four have no connection
	results := make(chan error)
	for range callers {
		go func() { results <- errOf(pool.Exec(ctx, "SELECT 1")) }()
	}
	for range callers {
		is(t, <-results, resil.ErrTimeout)
	}
	pool.set(patient)
	thaw()
	is(t, errOf(pool.Exec(ctx, "SELECT 1")), nil)
}

// recorder is a tracer of queries and of the pool, which marks its contexts.
type recorder struct {
	mu     sync.Mutex
	events []string
}

func (r *recorder) start(ctx context.Context, what string) context.Context {
	return context.WithValue(ctx, r, what)
}

func (r *recorder) end(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	what, _ := ctx.Value(r).(string)
	r.events = append(r.events, what)
}

func (r *recorder) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	return r.start(ctx, data.SQL)
}
func (r *recorder) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	r.end(ctx)
}
func (r *recorder) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	return r.start(ctx, "acquire")
}
func (r *recorder) TraceAcquireEnd(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireEndData) {
	r.end(ctx)
}
func (r *recorder) TraceRelease(*pgxpool.Pool, pgxpool.TraceReleaseData) {
	r.end(r.start(context.Background(), "release"))
}

func keepsTheTracer(t *testing.T, server *servers.Server) {
	tracer := new(recorder)
	pool := newGuardedPool(t, server, func(config *pgxpool.Config) {
		config.ConnConfig.Tracer = tracer
		config.BeforeConnect = func(_ context.Context, to *pgx.ConnConfig) error {
			equal(t, "the tracer that the hook sees", to.Tracer, pgx.QueryTracer(tracer))
			return nil
		}
	})
	is(t, errOf(pool.Exec(t.Context(), "SELECT 1")), nil)
	if want := []string{"acquire", "release", "acquire", "SELECT 1", "release"}; !slices.Equal(tracer.events, want) {
		t.Errorf("the tracer saw %q, want %q", tracer.events, want)
	}

	// A pool that is made from a guarded one's configuration has the tracer once too.
	g, reg, _ := guard(t, newResilientPoolPolicy)
	copied, err := g.NewWithConfig(t.Context(), pool.Config())
	is(t, err, nil)
	defer copied.Close()
	before := calls(pool.reg)
	is(t, copied.Ping(t.Context()), nil)
	equal(t, "events", len(tracer.events), 7)
	equal(t, "calls of the second guard", calls(reg), 1)
	is(t, errOf(copied.Exec(t.Context(), "SELECT 1")), nil)
	equal(t, "calls of the first guard", calls(pool.reg), before)
}

func TestPgxpoolRestarts(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), servers.Postgres(t)
	pool := newGuardedPool(t, server, nil)
	pool.set("breaker: wait=1m") // a busy machine may be slow to restart it
	is(t, errOf(pool.Exec(ctx, "CREATE TABLE orders (n int)")), nil)

	server.Kill()
	const writes = 200
	results := make(chan error)
	for range writes {
		go func() { results <- errOf(pool.Exec(ctx, "INSERT INTO orders VALUES (1)")) }()
		time.Sleep(10 * time.Millisecond)
	}
	server.Start()
	var written, rows int
	for range writes {
		if <-results == nil {
			written++
		}
	}
	is(t, pool.QueryRow(ctx, "SELECT count(*) FROM orders").Scan(&rows), nil)
	equal(t, "rows", rows, written)
	// Only the first failures and the probes are lost, where a plain pool loses them all.
	equal(t, "most writes were held until it was back", written > writes/2, true)
}

package pgxclient

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[Pool]{
		Serve: func(t *testing.T) string { return servers.Postgres(t).Addr },
		Dial: func(t *testing.T, addr string, _ time.Duration) Pool {
			pool := suite.Must(pgxpool.New(context.Background(), "postgres://postgres@"+addr+"/postgres?sslmode=disable"))
			t.Cleanup(pool.Close)
			return pool
		},
		Wrap: func(reg *resil.Registry, plain Pool) Pool { return suite.Must(NewResilientPool(reg, plain)) },
		Work: work,
		Held: func(ctx context.Context, db Pool) []string { return suite.Must(texts(ctx, db)) },
		Write: func(ctx context.Context, db Pool, text string) error {
			var id int
			return db.QueryRow(ctx, "INSERT INTO notes VALUES (0, $1) RETURNING id", text).Scan(&id)
		},
		Read:  func(ctx context.Context, db Pool) error { return suite.Err(texts(ctx, db)) },
		Fault: suite.PostgresFault,
		Open: func(ctx context.Context, db Pool) func() error {
			rows := suite.Must(db.Query(ctx, "SELECT generate_series(1, 100000)"))
			return func() error { return suite.Err(pgx.CollectRows(rows, pgx.RowTo[int])) }
		},
	})
}

// texts is pgx's own idiom, which leaves the error to the rows.
func texts(ctx context.Context, db Pool) ([]string, error) {
	rows, _ := db.Query(ctx, "SELECT text FROM notes WHERE id < 100 ORDER BY id")
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

func work(ctx context.Context, db Pool, log *suite.Log) {
	tag, err := db.Exec(ctx, "CREATE TABLE notes (id int, text text); CREATE UNIQUE INDEX ON notes (id) WHERE id > 0; INSERT INTO notes VALUES (1, 'one')")
	log.OK("Exec", err, tag)
	log.Answer("a duplicate", suite.Err(db.Exec(ctx, "INSERT INTO notes VALUES (1, 'again')")))

	var text string
	log.OK("QueryRow", db.QueryRow(ctx, "INSERT INTO notes VALUES (2, 'two') RETURNING text").Scan(&text), &text)
	log.Answer("no row", db.QueryRow(ctx, "SELECT text FROM notes WHERE id = 9").Scan(&text))

	copied, err := db.CopyFrom(ctx, pgx.Identifier{"notes"}, []string{"id", "text"},
		pgx.CopyFromSlice(50000, func(i int) ([]any, error) { return []any{100 + i, "copied"}, nil }))
	log.OK("CopyFrom", err, copied)
	rows, _ := db.Query(ctx, "SELECT id FROM notes")
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int])
	log.OK("Query", err, len(ids), rows.CommandTag())
	rows, _ = db.Query(ctx, "SELECT 1 / (100 - id) FROM notes")
	log.Answer("an error among the rows", suite.Err(pgx.CollectRows(rows, pgx.RowTo[int])))

	var batch pgx.Batch
	batch.Queue("INSERT INTO notes VALUES (3, 'batched')")
	batch.Queue("SELECT text FROM notes WHERE id = 3").QueryRow(func(row pgx.Row) error { return row.Scan(&text) })
	log.OK("SendBatch", db.SendBatch(ctx, &batch).Close(), &text)

	log.OK("a transaction", pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return suite.Err(tx.Exec(ctx, "INSERT INTO notes VALUES (4, 'committed')")) }))
	conn, err := db.Acquire(ctx)
	log.OK("Acquire", err)
	log.OK("a connection", conn.Ping(ctx))
	conn.Release()
	log.Note("connections in use", db.Stat().AcquiredConns())
}

func TestReadOnlyServerIsTransient(t *testing.T) {
	pool := suite.Must(pgxpool.New(t.Context(), servers.Postgres(t, "-c", "default_transaction_read_only=on").URL))
	defer pool.Close()
	if _, err := pool.Exec(t.Context(), "CREATE TABLE notes ()"); !resil.Transient(err) {
		t.Errorf("%v is not transient", err)
	}
}

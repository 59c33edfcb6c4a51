package sqlxclient

import (
	"context"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[DB]{
		Serve: func(t *testing.T) string { return servers.Postgres(t).Addr },
		Dial: func(t *testing.T, addr string, _ time.Duration) DB {
			db := suite.Must(sqlx.Open("pgx", "postgres://postgres@"+addr+"/postgres?sslmode=disable"))
			t.Cleanup(func() { _ = db.Close() })
			return db
		},
		Wrap: func(reg *resil.Registry, plain DB) DB { return suite.Must(NewResilientDB(reg, plain)) },
		Work: work,
		Held: func(ctx context.Context, db DB) (texts []string) {
			suite.Check(db.SelectContext(ctx, &texts, "SELECT text FROM notes ORDER BY id"))
			return texts
		},
		Write: func(ctx context.Context, db DB, text string) error {
			return suite.Err(db.NamedExecContext(ctx, "INSERT INTO notes (text) VALUES (:text)", note{Text: text}))
		},
		Read:  func(ctx context.Context, db DB) error { return db.GetContext(ctx, new(int), "SELECT 1") },
		Fault: suite.PostgresFault,
		Open: func(ctx context.Context, db DB) func() error {
			rows := suite.Must(db.QueryxContext(ctx, "SELECT generate_series(1, 100000)"))
			return func() error {
				defer rows.Close()
				for rows.Next() {
				}
				return rows.Err()
			}
		},
	})
}

type note struct {
	ID   int
	Text string
}

func work(ctx context.Context, db DB, log *suite.Log) {
	log.OK("ExecContext", suite.Err(db.ExecContext(ctx, "CREATE TABLE notes (id serial PRIMARY KEY, text text)")))
	log.OK("NamedExecContext", suite.Err(db.NamedExecContext(ctx, "INSERT INTO notes (text) VALUES (:text)", []note{{Text: "one"}, {Text: "two"}})))
	log.Answer("a duplicate", suite.Err(db.ExecContext(ctx, "INSERT INTO notes VALUES (1, 'again')")))

	var one note
	log.OK("GetContext", db.GetContext(ctx, &one, "SELECT * FROM notes WHERE id = 1"), &one)
	log.Answer("no row", db.GetContext(ctx, &one, "SELECT * FROM notes WHERE false"))
	log.OK("QueryRowxContext", db.QueryRowxContext(ctx, "SELECT * FROM notes WHERE id = 2").StructScan(&one), &one)

	rows, err := db.QueryxContext(ctx, "SELECT * FROM notes ORDER BY id")
	log.OK("QueryxContext", err)
	for rows.Next() {
		log.OK("a row", rows.StructScan(&one), &one)
	}
	log.OK("the end of the rows", rows.Err())

	tx, err := db.BeginTxx(ctx, nil)
	log.OK("BeginTxx", err)
	tx.MustExecContext(ctx, "INSERT INTO notes (text) VALUES ('committed')")
	log.OK("Commit", tx.Commit())
	log.Note("connections in use", db.Stats().InUse)
}

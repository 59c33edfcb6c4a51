package sqlclient

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"database/sql"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[DB]{
		Serve: func(t *testing.T) string { return servers.Postgres(t).Addr },
		Dial: func(t *testing.T, addr string, _ time.Duration) DB {
			return open(t, "pgx", "postgres://postgres@"+addr+"/postgres?sslmode=disable")
		},
		Wrap: func(reg *resil.Registry, plain DB) DB { return suite.Must(NewResilientDB(reg, plain)) },
		Work: work,
		Held: func(ctx context.Context, db DB) []string { return suite.Must(texts(ctx, db)) },
		Write: func(ctx context.Context, db DB, text string) error {
			return suite.Err(db.ExecContext(ctx, "INSERT INTO notes (text) VALUES ($1)", text))
		},
		Read:  func(ctx context.Context, db DB) error { return db.QueryRowContext(ctx, "SELECT 1").Scan(new(int)) },
		Fault: suite.PostgresFault,
		Open: func(ctx context.Context, db DB) func() error {
			rows := suite.Must(db.QueryContext(ctx, "SELECT generate_series(1, 100000)"))
			return func() error {
				defer rows.Close()
				for rows.Next() {
				}
				return rows.Err()
			}
		},
	})
}

func open(t *testing.T, driver, source string) *sql.DB {
	db := suite.Must(sql.Open(driver, source))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func texts(ctx context.Context, db DB) (texts []string, _ error) {
	rows, err := db.QueryContext(ctx, "SELECT text FROM notes ORDER BY id")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		suite.Check(rows.Scan(&text))
		texts = append(texts, text)
	}
	return texts, rows.Err()
}

func work(ctx context.Context, db DB, log *suite.Log) {
	log.OK("ExecContext", suite.Err(db.ExecContext(ctx, "CREATE TABLE notes (id serial PRIMARY KEY, text text NOT NULL)")))
	log.Answer("a null", suite.Err(db.ExecContext(ctx, "INSERT INTO notes (text) VALUES (NULL)")))

	var id int
	log.OK("QueryRowContext", db.QueryRowContext(ctx, "INSERT INTO notes (text) VALUES ('one') RETURNING id").Scan(&id), &id)
	log.Unseen("no row", db.QueryRowContext(ctx, "SELECT id FROM notes WHERE false").Scan(&id))

	tx, err := db.BeginTx(ctx, nil)
	log.OK("BeginTx", err)
	log.OK("in the transaction", suite.Err(tx.ExecContext(ctx, "INSERT INTO notes (text) SELECT 'many' FROM generate_series(1, 5000)")))
	log.OK("Commit", tx.Commit())

	statement, err := db.PrepareContext(ctx, "SELECT count(*) FROM notes")
	log.OK("PrepareContext", err)
	log.OK("the statement", errors.Join(statement.QueryRowContext(ctx).Scan(&id), statement.Close()), &id)
	all, err := texts(ctx, db)
	log.OK("QueryContext", err, len(all))
	log.Note("connections in use", db.Stats().InUse)
}

// failing is a database whose statements fail with err.
type failing struct {
	DB
	err error
}

func (f failing) ExecContext(context.Context, string, ...any) (sql.Result, error) { return nil, f.err }

func TestOtherDriversConstraintsAreAnswers(t *testing.T) {
	lite := open(t, "sqlite", filepath.Join(t.TempDir(), "db"))
	suite.Must(lite.ExecContext(t.Context(), "CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO notes VALUES (1)"))
	for name, db := range map[string]DB{
		"SQLite":            lite,
		"MySQL's duplicate": failing{err: &mysql.MySQLError{Number: 1062, SQLState: [5]byte([]byte("23000"))}},
		"MySQL's CHECK":     failing{err: &mysql.MySQLError{Number: 3819, SQLState: [5]byte([]byte("HY000"))}},
	} {
		reg := resil.NewRegistry()
		_, err := suite.Must(NewResilientDB(reg, db)).ExecContext(t.Context(), "INSERT INTO notes VALUES (1)")
		if got := suite.Outcomes(reg); got["expected"] != 1 {
			t.Errorf("%s: %v was counted as %v", name, err, got)
		}
	}
}

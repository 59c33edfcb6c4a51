package connections

import (
	"database/sql"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/resilgen/resilgen/examples/lab/servers"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilsql"
)

func TestPostgres(t *testing.T) {
	t.Parallel()
	g, _, set := guard(t, newResilientPostgresPolicy)
	db, err := g.Opened(sql.Open("pgx", servers.Postgres(t).URL))
	is(t, err, nil)
	defer db.Close()
	_, ownDriver := db.Driver().(*stdlib.Driver)
	equal(t, "the driver is pgx's", ownDriver, true)

	// The first statement dials, and has an argument that only pgx accepts.
	var count int
	is(t, db.QueryRow("SELECT cardinality($1::int[])", []int{1, 2, 3}).Scan(&count), nil)
	equal(t, "elements", count, 3)

	set(short)
	is(t, errOf(db.Exec("CREATE TABLE slow AS SELECT 1 AS n FROM pg_sleep(0.6)")), nil)
	is(t, errOf(db.Exec("SELECT pg_sleep(60)")), resil.ErrTimeout)
	is(t, db.QueryRow("SELECT pg_sleep(60)").Scan(new(string)), resil.ErrTimeout)

	set(patient)
	is(t, errOf(db.Exec("ALTER TABLE slow ADD UNIQUE (n)")), nil)
	equal(t, "a broken constraint", resilsql.Invalid(errOf(db.Exec("INSERT INTO slow VALUES (1)"))), true)
	tx, err := db.Begin()
	is(t, err, nil)
	set(open)
	is(t, errOf(db.Exec("SELECT 1")), resil.ErrOpen)
	is(t, errOf(tx.Exec("INSERT INTO slow VALUES ($1)", 2)), nil)
	is(t, tx.Commit(), nil)
	set(patient)
	is(t, db.QueryRow("SELECT count(*) FROM slow").Scan(&count), nil)
	equal(t, "rows", count, 2)
}

func TestPostgresRestarts(t *testing.T) {
	t.Parallel()
	g, _, set := guard(t, newResilientPostgresPolicy)
	set("breaker: wait=1m") // a busy machine may be slow to restart it
	server := servers.Postgres(t)
	db, err := g.Open("pgx", server.URL)
	is(t, err, nil)
	defer db.Close()
	db.SetMaxIdleConns(0)
	is(t, errOf(db.Exec("CREATE TABLE orders (n int)")), nil)

	server.Kill()
	equal(t, "a ping fails at once", db.Ping() != nil, true)
	const writes = 10
	results := make(chan error)
	for range writes {
		go func() { results <- errOf(db.Exec("INSERT INTO orders VALUES (1)")) }()
	}
	server.Start()
	for range writes {
		is(t, <-results, nil)
	}
	var count int
	is(t, db.QueryRow("SELECT count(*) FROM orders").Scan(&count), nil)
	equal(t, "rows", count, writes)
}

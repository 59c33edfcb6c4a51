package resilsql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/sqltext"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Connection lists what is sent to a database. An annotated interface that embeds
// it gets a constructor of a [Guard] in place of a wrapper. Nothing implements it.
type Connection interface {
	Query(ctx context.Context, server string) error
	Exec(ctx context.Context, server string) error
	Prepare(ctx context.Context, server string) error
	Begin(ctx context.Context, server string) error
	// Complete is a commit, a rollback, or the closing of a prepared statement.
	Complete(ctx context.Context, server string) error
	Ping(ctx context.Context, server string) error
}

// Methods are the policies of a [Connection]. Generated code fills them in.
type Methods struct{ Query, Exec, Prepare, Begin, Complete, Ping resilimpl.Method }

// A Guard opens databases whose every statement runs under its policies. Each
// data source has its own breaker. It is safe for concurrent use.
//
// It leaves SQLite and DuckDB alone, since they run inside the process.
type Guard struct{ methods Methods }

// NewGuard is called by generated code.
func NewGuard(methods Methods) *Guard { return &Guard{methods} }

// Open is [sql.Open].
func (g *Guard) Open(driverName, dataSource string) (*sql.DB, error) {
	// Package sql gives a driver out only through a database.
	plain, err := sql.Open(driverName, dataSource)
	if err != nil || inProcess(plain.Driver()) {
		return plain, err
	}
	return g.over(plain, driverName+" "+dataSource, sqltext.TimeoutIn(dataSource)), nil
}

// OpenDB is [sql.OpenDB].
func (g *Guard) OpenDB(next driver.Connector) *sql.DB { return g.Over(sql.OpenDB(next)) }

// Over returns a guarded database that takes its connections from db, for a
// library that has just opened one. Use only the result from then on, and give
// it the limits of the pool. Closing it closes db.
func (g *Guard) Over(db *sql.DB) *sql.DB {
	if db == nil || inProcess(db.Driver()) {
		return db
	}
	return g.over(db, fmt.Sprintf("%p", db), 0)
}

// Opened is [Guard.Over] for the results of a function like [sql.Open].
func (g *Guard) Opened(db *sql.DB, err error) (*sql.DB, error) {
	if err != nil {
		return db, err
	}
	return g.Over(db), nil
}

func (g *Guard) over(db *sql.DB, server string, patience time.Duration) *sql.DB {
	db.SetMaxIdleConns(0) // a connection that is given back has been closed
	return sql.OpenDB(&connector{methods: &g.methods, source: db, server: resilimpl.KeyOf(server), patience: patience})
}

func inProcess(d driver.Driver) bool {
	return strings.Contains(packageOf(d), "sqlite") || strings.Contains(packageOf(d), "duckdb")
}

// packageOf returns the import path of a value's type, or of what it points at.
func packageOf(v any) string {
	t := reflect.TypeOf(v)
	if t == nil {
		return ""
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath()
}

// connector makes the connections of one guarded database.
type connector struct {
	methods  *Methods
	source   *sql.DB
	server   resilimpl.Key
	patience time.Duration // the limit on a statement in its data source
}

var _ io.Closer = (*connector)(nil)

// Connect leaves the dialling to the first statement. Package sql connects for
// its waiters one at a time, so a dial that hung here would stop them all.
func (c *connector) Connect(context.Context) (driver.Conn, error) { return &conn{connector: c}, nil }

// Driver returns the real driver, which libraries tell dialects by.
func (c *connector) Driver() driver.Driver { return c.source.Driver() }

func (c *connector) Close() error { return c.source.Close() }

// session is one of the driver's own connections.
type session struct {
	driver.Conn
	abilities
	// work is done on the session's goroutine, whose stack has grown to fit the driver already.
	work   chan func()
	closed chan struct{}
}

// dial borrows a new connection from the source. Raw lends it only for as long
// as its function runs, so that stays on a goroutine until the session is closed.
func dial(ctx context.Context, c *connector) (*session, error) {
	lender, err := c.source.Conn(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{work: make(chan func(), 1), closed: make(chan struct{})}
	lent := make(chan driver.Conn)
	go func() {
		defer close(s.closed)
		_ = lender.Raw(func(raw any) error { // it returns the error below
			lent <- raw.(driver.Conn)
			for job := range s.work {
				job()
			}
			return driver.ErrBadConn // which has the source close it
		})
	}()
	s.Conn = <-lent
	s.abilities = abilitiesOf(s.Conn)
	return s, nil
}

// Close is called once.
func (s *session) Close() error {
	close(s.work)
	<-s.closed
	return nil
}

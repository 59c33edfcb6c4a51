//go:build go1.26

package resilsql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilsql"
)

// server is a driver that ignores its contexts, except between rows. A statement
// takes as long as its last word says, and so does each row of a query.
type server struct {
	dialTakes, commitTakes time.Duration
	dialError, resetError  error
	old                    bool // its connections have none of the optional interfaces

	mu     sync.Mutex
	events []string
}

func (s *server) note(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, fmt.Sprintf(format, args...))
}

func (s *server) saw() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.events, "; ")
}

func (s *server) Driver() driver.Driver            { return s }
func (s *server) Open(string) (driver.Conn, error) { return s.Connect(context.Background()) }

func (s *server) Connect(context.Context) (driver.Conn, error) {
	time.Sleep(s.dialTakes)
	if s.dialError != nil {
		return nil, s.dialError
	}
	s.note("dial")
	if s.old {
		return oldConn{s}, nil
	}
	return newConn{oldConn{s}}, nil
}

func takes(query string) time.Duration {
	d, _ := time.ParseDuration(query[strings.LastIndex(query, " ")+1:]) // most take none
	return d
}

type oldConn struct{ s *server }

func (c oldConn) Begin() (driver.Tx, error) { return c, nil }

func (c oldConn) Close() error {
	c.s.note("close")
	return nil
}

func (c oldConn) Prepare(query string) (driver.Stmt, error) {
	c.s.note("prepare")
	return statement{c.s, query}, nil
}

func (c oldConn) Commit() error {
	time.Sleep(c.s.commitTakes)
	c.s.note("commit")
	return nil
}

func (c oldConn) Rollback() error {
	c.s.note("rollback")
	return nil
}

type newConn struct{ oldConn }

// point is an argument that only this driver accepts.
type point struct{ x int }

func (newConn) CheckNamedValue(arg *driver.NamedValue) error {
	if _, ok := arg.Value.(point); ok {
		return nil
	}
	return driver.ErrSkip
}

func (c newConn) ResetSession(context.Context) error { return c.s.resetError }

func (c newConn) ExecContext(_ context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if strings.HasPrefix(query, "skip") {
		return nil, driver.ErrSkip
	}
	var values []driver.Value
	for _, arg := range args {
		values = append(values, arg.Value)
	}
	return statement{c.s, query}.Exec(values)
}

func (c newConn) QueryContext(ctx context.Context, query string, _ []driver.NamedValue) (driver.Rows, error) {
	return &fiveRows{ctx: ctx, each: takes(query)}, nil
}

type statement struct {
	s     *server
	query string
}

func (statement) Close() error  { return nil }
func (statement) NumInput() int { return -1 }

var errDisk = errors.New("the disk has failed")

func (s statement) Exec(args []driver.Value) (driver.Result, error) {
	time.Sleep(takes(s.query))
	if s.query == "fail" {
		return nil, errDisk
	}
	s.s.note("%s %#v", s.query, args)
	return driver.RowsAffected(1), nil
}

func (s statement) Query([]driver.Value) (driver.Rows, error) {
	return &fiveRows{ctx: context.Background()}, nil
}

type fiveRows struct {
	ctx  context.Context
	each time.Duration
	read int64
}

func (*fiveRows) Columns() []string                     { return []string{"n"} }
func (*fiveRows) Close() error                          { return nil }
func (*fiveRows) ColumnTypeDatabaseTypeName(int) string { return "BIGINT" }

func (r *fiveRows) Next(dest []driver.Value) error {
	if r.read == 5 {
		return io.EOF
	}
	select {
	case <-time.After(r.each):
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
	r.read++
	dest[0] = r.read
	return nil
}

// scene is a guarded database on the fake clock.
type scene struct {
	*testing.T
	*sql.DB
	guard *resilsql.Guard
	reg   *resil.Registry
}

func play(t *testing.T, name string, s *server, directives []string, body func(scene)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			reg, m := policytest.Connection(directives...)
			guard := resilsql.NewGuard(resilsql.Methods{Query: m, Exec: m, Prepare: m, Begin: m, Complete: m, Ping: m})
			db := guard.OpenDB(s)
			body(scene{t, db, guard, reg})
			time.Sleep(24 * time.Hour) // for the calls that were left in the driver
			_ = db.Close()
		})
	})
}

func (s scene) stats() resil.MethodSnapshot { return s.reg.Snapshot().Methods[0] }

func (s scene) equal(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// ends checks how long do takes, and what its error matches.
func (s scene) ends(after time.Duration, want error, do func() error) {
	s.Helper()
	start := time.Now()
	if err := do(); !errors.Is(err, want) || time.Since(start) != after {
		s.Errorf("got %v after %v, want %v after %v", err, time.Since(start), want, after)
	}
}

type execer interface {
	Exec(query string, args ...any) (sql.Result, error)
}

func exec(on execer, query string, args ...any) func() error {
	return func() error {
		_, err := on.Exec(query, args...)
		return err
	}
}

func (s scene) read(query string, pause time.Duration) func() error {
	return func() error {
		rows, err := s.Query(query)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			time.Sleep(pause)
		}
		return rows.Err()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

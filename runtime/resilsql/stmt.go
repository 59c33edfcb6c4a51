package resilsql

import (
	"context"
	"database/sql/driver"

	"github.com/resilgen/resilgen/runtime/internal/sqltext"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// stmt is a prepared statement on a guarded connection.
type stmt struct {
	conn    *conn
	query   string
	untimed bool

	next    driver.Stmt
	session *session // the one that next belongs to
}

var _ interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
	driver.NamedValueChecker
} = (*stmt)(nil)

// convertingStmt has the one optional method whose absence cannot be imitated.
type convertingStmt struct{ *stmt }

func (s convertingStmt) ColumnConverter(i int) driver.ValueConverter {
	return s.next.(columnConverter).ColumnConverter(i)
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *conn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	s := &stmt{conn: c, query: query, untimed: sqltext.WaitsByDesign(query)}
	if err := c.send(ctx, c.methods.Prepare, resilimpl.Exchange{Untimed: s.untimed}, s.prepare); err != nil {
		return nil, err
	}
	if _, converts := s.next.(columnConverter); converts {
		return convertingStmt{s}, nil
	}
	return s, nil
}

// prepare does nothing if the statement is prepared in the present session.
func (s *stmt) prepare(ctx context.Context, w *resilimpl.Watch) error {
	session := s.conn.session
	if s.session == session {
		return nil
	}
	prepared, err := await(ctx, s.conn, s.conn.mustDetach(w), prepareOn, statement{conn: session.Conn, text: s.query})
	if err == nil {
		s.next, s.session = prepared, session
	}
	return err
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (result driver.Result, err error) {
	err = s.conn.send(ctx, s.conn.methods.Exec, resilimpl.Exchange{Untimed: s.untimed}, func(ctx context.Context, w *resilimpl.Watch) (err error) {
		if err := s.prepare(ctx, w); err != nil {
			return err
		}
		args, detach := detachable(args, s.conn.mustDetach(w))
		result, err = await(ctx, s.conn, detach, execPrepared, boundStmt{s.next, args})
		return err
	})
	return result, err
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (result driver.Rows, err error) {
	r := s.conn.newRows()
	err = s.conn.send(ctx, s.conn.methods.Query, r.exchange(s.untimed), func(ctx context.Context, w *resilimpl.Watch) error {
		if err := s.prepare(ctx, w); err != nil {
			return err
		}
		args, detach := detachable(args, s.conn.mustDetach(w))
		opened, err := await(ctx, s.conn, detach, queryPrepared, boundStmt{s.next, args})
		if err == nil {
			result = r.open(cursor{next: opened}, w)
		}
		return err
	})
	return result, err
}

func (s *stmt) Close() error {
	c := s.conn
	if c.lost || s.session != c.session {
		return nil // it goes with its session
	}
	// Package sql also closes statements on a connection that is in the pool, and that is no new use of it.
	held, needsReset := c.held, c.needsReset
	c.needsReset = false
	defer func() { c.held, c.needsReset = held, needsReset }()
	return c.complete(s.next.Close)
}

func (s *stmt) NumInput() int {
	if s.conn.lost {
		return -1
	}
	return s.next.NumInput()
}

func (s *stmt) CheckNamedValue(arg *driver.NamedValue) error {
	if checker, ok := s.next.(driver.NamedValueChecker); ok && !s.conn.lost {
		return checker.CheckNamedValue(arg)
	}
	return s.conn.CheckNamedValue(arg)
}

// Exec and Query are never called, since the statement has their forms with a context.
func (s *stmt) Exec([]driver.Value) (driver.Result, error) { return nil, driver.ErrSkip }
func (s *stmt) Query([]driver.Value) (driver.Rows, error)  { return nil, driver.ErrSkip }

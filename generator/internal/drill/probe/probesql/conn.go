package probesql

import (
	"context"
	"database/sql/driver"
	"sync/atomic"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// conn has all the optional interfaces. Where the driver lacks one, it does what package sql would.
type conn struct {
	driver.Conn
	transaction uint64 // the number of the one that is open, or zero
}

var transactions atomic.Uint64

// send makes one attempt at a statement.
func send[T any](c *conn, statement string, args []driver.NamedValue, call func() (T, error)) (none T, _ error) {
	var values []any
	for _, arg := range args {
		values = append(values, arg.Value)
	}
	attempt := probe.Send(probe.SQL(statement, values, c.transaction), statement, values)
	if attempt.Err != nil {
		return none, attempt.Err
	}
	result, err := call()
	// Some drivers run a statement only when its first row is read.
	if rows, ok := any(result).(driver.Rows); ok && err == nil && attempt.WillBeLost() {
		_ = rows.Next(make([]driver.Value, len(rows.Columns())))
	}
	if lost := attempt.End(err, result); lost != nil {
		return none, lost
	}
	return result, err
}

func plain(args []driver.NamedValue) (values []driver.Value) {
	for _, arg := range args {
		values = append(values, arg.Value)
	}
	return values
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	switch next := c.Conn.(type) {
	case driver.ExecerContext:
		return send(c, query, args, func() (driver.Result, error) { return next.ExecContext(ctx, query, args) })
	case driver.Execer: //nolint:staticcheck // it is all that this driver has
		return send(c, query, args, func() (driver.Result, error) { return next.Exec(query, plain(args)) })
	}
	return nil, driver.ErrSkip
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	switch next := c.Conn.(type) {
	case driver.QueryerContext:
		return send(c, query, args, func() (driver.Rows, error) { return next.QueryContext(ctx, query, args) })
	case driver.Queryer: //nolint:staticcheck // it is all that this driver has
		return send(c, query, args, func() (driver.Rows, error) { return next.Query(query, plain(args)) })
	}
	return nil, driver.ErrSkip
}

func (c *conn) PrepareContext(ctx context.Context, query string) (prepared driver.Stmt, err error) {
	if next, ok := c.Conn.(driver.ConnPrepareContext); ok {
		prepared, err = next.PrepareContext(ctx, query)
	} else {
		prepared, err = c.Prepare(query)
	}
	if err != nil {
		return nil, err
	}
	return stmt{prepared, c, query}, nil
}

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	begun, err := send(c, "BEGIN", nil, func() (driver.Tx, error) {
		if next, ok := c.Conn.(driver.ConnBeginTx); ok {
			return next.BeginTx(ctx, options)
		}
		return c.Begin()
	})
	if err != nil {
		return nil, err
	}
	c.transaction = transactions.Add(1)
	return tx{begun, c}, nil
}

func (c *conn) Ping(ctx context.Context) error {
	_, err := send(c, "PING", nil, func() (any, error) {
		if next, ok := c.Conn.(driver.Pinger); ok {
			return nil, next.Ping(ctx)
		}
		return nil, nil
	})
	return err
}

func (c *conn) ResetSession(ctx context.Context) error {
	if next, ok := c.Conn.(driver.SessionResetter); ok {
		return next.ResetSession(ctx)
	}
	return nil
}

func (c *conn) IsValid() bool {
	next, ok := c.Conn.(driver.Validator)
	return !ok || next.IsValid()
}

func (c *conn) CheckNamedValue(value *driver.NamedValue) error {
	if next, ok := c.Conn.(driver.NamedValueChecker); ok {
		return next.CheckNamedValue(value)
	}
	return driver.ErrSkip
}

type stmt struct {
	driver.Stmt
	conn  *conn
	query string
}

func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return send(s.conn, s.query, args, func() (driver.Result, error) {
		if next, ok := s.Stmt.(driver.StmtExecContext); ok {
			return next.ExecContext(ctx, args)
		}
		return s.Exec(plain(args))
	})
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return send(s.conn, s.query, args, func() (driver.Rows, error) {
		if next, ok := s.Stmt.(driver.StmtQueryContext); ok {
			return next.QueryContext(ctx, args)
		}
		return s.Query(plain(args))
	})
}

func (s stmt) CheckNamedValue(value *driver.NamedValue) error {
	if next, ok := s.Stmt.(driver.NamedValueChecker); ok {
		return next.CheckNamedValue(value)
	}
	return s.conn.CheckNamedValue(value)
}

type tx struct {
	driver.Tx
	conn *conn
}

func (t tx) Commit() error {
	sent := false
	_, err := send(t.conn, "COMMIT", nil, func() (any, error) {
		sent = true
		return nil, t.Tx.Commit()
	})
	if !sent {
		_ = t.Tx.Rollback() // as the server would, once the connection has broken
	}
	t.conn.transaction = 0
	return err
}

func (t tx) Rollback() error {
	t.conn.transaction = 0
	return t.Tx.Rollback()
}

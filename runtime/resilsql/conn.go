package resilsql

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/internal/sqltext"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// conn is a guarded connection. It has every optional interface, and where the
// driver's lacks one it does what package sql would have done. That package
// makes one call at a time on a connection, its statements and its rows.
type conn struct {
	*connector
	session *session // nil until the first statement has dialled

	needsReset bool
	// held says that it has been used since it left the pool, as in a transaction. The server
	// may have locks for it then, so what follows is never refused, and never dials again.
	held bool
	lost bool // a call was left in the driver, and closes the session when it returns
	bad  bool // it must not go back into the pool

	tx    *tx   // nil outside a transaction
	spare *rows // closed ones, for the next query
}

var _ interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
	driver.NamedValueChecker
} = (*conn)(nil)

// send makes one guarded request, after dialling if that is needed.
func (c *conn) send(ctx context.Context, m resilimpl.Method, x resilimpl.Exchange, do func(context.Context, *resilimpl.Watch) error) error {
	if c.lost {
		return driver.ErrBadConn
	}
	x.Server, x.Patience, x.UnderWay, x.Scarce = c.server, c.patience, c.held, true
	if c.tx != nil {
		c.tx.untimed = c.tx.untimed || x.Untimed // a migration goes on to move its data
		x.Untimed = c.tx.untimed
		if deadline, ok := c.tx.ctx.Deadline(); ok {
			x.Patience = max(x.Patience, time.Until(deadline))
		}
	}
	return resilimpl.Send(ctx, m, x, func(ctx context.Context, w *resilimpl.Watch) error {
		if err := c.ready(ctx, w); err != nil {
			return resilimpl.WithDetail(err, errinfo.ErrNoConnection)
		}
		err := do(ctx, w)
		c.held = true
		if w.Enforced() && ctx.Err() != nil && errors.Is(err, driver.ErrBadConn) {
			// If that is what the driver makes of a cut, package sql would send the statement again.
			c.bad = true
			return ctx.Err()
		}
		return err
	})
}

// ready gives the connection a session that is fit for use. A reset may be a
// round trip, so it has been put off until now, when the guard sees it.
func (c *conn) ready(ctx context.Context, w *resilimpl.Watch) error {
	if c.lost {
		return driver.ErrBadConn
	}
	if c.needsReset && c.session != nil && c.session.resetter != nil {
		_, err := await(ctx, c, c.mustDetach(w), resetOn, c.session.resetter)
		if c.lost {
			return err
		}
		if errors.Is(err, driver.ErrBadConn) { // package sql ignores any other
			_ = c.session.Close() // it has no error
			c.session = nil
		}
	}
	c.needsReset = false
	if c.session != nil {
		return nil
	}
	dialled, err := await(ctx, c, w.Enforced(), dial, c.connector)
	c.session = dialled
	return err
}

type none struct{}

// mustDetach reports whether the caller could not otherwise leave a call that is given w's context.
func (c *conn) mustDetach(w *resilimpl.Watch) bool { return w.Enforced() && !c.session.obeysContext }

// await returns what do does with arg. If detach is set and ctx ends first, it gives the connection
// up, since a driver may ignore its context. A closure in place of the two would be allocated either way.
func await[A, T any](ctx context.Context, c *conn, detach bool, do func(context.Context, A) (T, error), arg A) (T, error) {
	if detach {
		return awaitDetached(ctx, c, func() (T, error) { return do(ctx, arg) })
	}
	return do(ctx, arg)
}

func awaitDetached[T any](ctx context.Context, c *conn, do func() (T, error)) (zero T, _ error) {
	if ctx.Err() != nil {
		return zero, ctx.Err()
	}
	var value T
	var err error
	done := make(chan any, 1) // what it panicked with, or nil
	job := func() {
		defer func() { done <- recover() }()
		value, err = do()
	}
	if c.session == nil {
		go job()
	} else {
		c.session.work <- job
	}
	select {
	case panicked := <-done:
		if panicked != nil {
			panic(panicked)
		}
		return value, err
	case <-ctx.Done():
	}
	c.lost = true
	go func(abandoned *session) {
		if <-done == nil && err == nil {
			if result, ok := any(value).(io.Closer); ok {
				_ = result.Close() // nobody is left to tell
			}
		}
		if abandoned != nil {
			_ = abandoned.Close()
		}
	}(c.session)
	return zero, ctx.Err()
}

func (c *conn) Close() error {
	if c.lost || c.session == nil {
		return nil
	}
	c.lost = true
	return c.session.Close()
}

// IsValid is called whenever the connection goes back into the pool.
func (c *conn) IsValid() bool {
	c.held = false
	if c.lost || c.bad {
		return false
	}
	return c.session == nil || c.session.validator == nil || c.session.validator.IsValid()
}

func (c *conn) ResetSession(context.Context) error {
	c.needsReset = true
	return nil
}

func (c *conn) Ping(ctx context.Context) error {
	return c.send(ctx, c.methods.Ping, resilimpl.Exchange{Ping: true}, func(ctx context.Context, w *resilimpl.Watch) error {
		pinger, ok := c.session.Conn.(driver.Pinger)
		if !ok {
			return nil
		}
		_, err := await(ctx, c, c.mustDetach(w), pingOn, pinger)
		return err
	})
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (result driver.Result, err error) {
	if c.session != nil && !c.session.canExec {
		return nil, driver.ErrSkip
	}
	unchecked := c.session == nil
	err = c.send(ctx, c.methods.Exec, resilimpl.Exchange{Untimed: sqltext.WaitsByDesign(query)}, func(ctx context.Context, w *resilimpl.Watch) (err error) {
		next := c.session.Conn
		if unchecked && !c.session.canExec {
			return nil
		}
		args, detach, err := fit(next, args, unchecked, c.mustDetach(w))
		if err == nil {
			result, err = await(ctx, c, detach, execOn, statement{next, query, args})
		}
		return err
	})
	if err == nil && !c.session.canExec {
		return nil, driver.ErrSkip
	}
	return result, err
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (result driver.Rows, err error) {
	if c.session != nil && !c.session.canQuery {
		return nil, driver.ErrSkip
	}
	unchecked, r := c.session == nil, c.newRows()
	err = c.send(ctx, c.methods.Query, r.exchange(sqltext.WaitsByDesign(query)), func(ctx context.Context, w *resilimpl.Watch) error {
		next := c.session.Conn
		if unchecked && !c.session.canQuery {
			return nil
		}
		args, detach, err := fit(next, args, unchecked, c.mustDetach(w))
		if err != nil {
			return err
		}
		opened, err := await(ctx, c, detach, queryOn, statement{next, query, args})
		if err == nil {
			result = r.open(opened, w)
		}
		return err
	})
	if err == nil && !c.session.canQuery {
		return nil, driver.ErrSkip
	}
	return result, err
}

// CheckNamedValue takes any argument before the dial. [fit] checks it afterwards.
func (c *conn) CheckNamedValue(arg *driver.NamedValue) error {
	if c.session == nil || c.lost {
		return nil
	}
	if c.session.checker != nil {
		return c.session.checker.CheckNamedValue(arg)
	}
	return driver.ErrSkip
}

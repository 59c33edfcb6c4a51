package resilsql

import (
	"context"
	"database/sql/driver"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// tx is a transaction on a guarded connection.
type tx struct {
	conn    *conn
	next    driver.Tx
	ctx     context.Context  // the program's
	watch   *resilimpl.Watch // owns the driver's context, which has to last until the end
	untimed bool
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(caller context.Context, options driver.TxOptions) (driver.Tx, error) {
	begun := &tx{conn: c, ctx: caller}
	err := c.send(caller, c.methods.Begin, resilimpl.Exchange{Lasting: true}, func(ctx context.Context, w *resilimpl.Watch) (err error) {
		begun.next, err = await(ctx, c, c.mustDetach(w), beginOn, beginning{c.session.Conn, options})
		if err == nil {
			begun.watch = w
			w.Keep()
		}
		return err
	})
	if err != nil {
		// A fault that a test has injected may come after the driver's success.
		c.bad = c.bad || begun.next != nil
		return nil, err
	}
	c.tx = begun
	return begun, nil
}

func (t *tx) Commit() error { return t.end(t.next.Commit) }

func (t *tx) Rollback() error {
	c := t.conn
	if c.lost {
		_ = t.end(t.next.Rollback) // it sends nothing
		return nil                 // the server rolls back when the session closes
	}
	// Package sql drops a connection whose transaction was cancelled, unless the driver can vouch for it.
	c.bad = c.bad || t.ctx.Err() != nil && (c.session.resetter == nil || c.session.validator == nil)
	return t.end(t.next.Rollback)
}

func (t *tx) end(finish func() error) error {
	defer t.watch.End()
	err := t.conn.complete(finish)
	t.conn.tx = nil
	return err
}

// complete sends something that has no context, and that the connection cannot be used without.
func (c *conn) complete(finish func() error) error {
	c.held = true
	finished := false
	err := c.send(context.Background(), c.methods.Complete, resilimpl.Exchange{}, func(ctx context.Context, w *resilimpl.Watch) error {
		_, err := await(ctx, c, w.Enforced(), finishWith, finish)
		finished = true
		return err
	})
	c.bad = c.bad || !finished
	return err
}

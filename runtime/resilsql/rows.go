package resilsql

import (
	"database/sql/driver"
	"io"
	"reflect"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// cursor is what the driver has opened for a query.
type cursor struct {
	next driver.Rows
	stmt driver.Stmt // if one was prepared for this query alone
}

func (c cursor) Close() error {
	err := c.next.Close()
	if c.stmt != nil {
		_ = c.stmt.Close() // package sql drops this error too
	}
	return err
}

// rows times each wait for a row. A wait that is too long ends the query's context.
type rows struct {
	cursor
	conn  *conn
	watch *resilimpl.Watch
	room  resilimpl.Watch
}

var _ interface {
	driver.RowsNextResultSet
	driver.RowsColumnTypeScanType
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypeNullable
	driver.RowsColumnTypePrecisionScale
} = (*rows)(nil)

func (c *conn) newRows() *rows {
	r := c.spare
	if r == nil {
		r = new(rows)
	}
	*r, c.spare = rows{conn: c}, nil
	return r
}

// exchange describes the query that r is for.
func (r *rows) exchange(untimed bool) resilimpl.Exchange {
	return resilimpl.Exchange{Lasting: true, Room: &r.room, Untimed: untimed}
}

// open gives r what the driver has opened, under w.
func (r *rows) open(opened cursor, w *resilimpl.Watch) *rows {
	r.cursor, r.watch = opened, w
	w.Keep()
	return r
}

func (r *rows) Next(dest []driver.Value) error {
	if r.conn.lost { // by another statement of the transaction
		return driver.ErrBadConn
	}
	resumed := r.watch.BeginRow()
	err := r.next.Next(dest)
	r.watch.EndRow(resumed)
	return r.explain(err)
}

func (r *rows) explain(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // drivers end their rows with a bare io.EOF
		return err
	}
	return r.watch.Explain(err)
}

// Close is not timed, because a driver reads the rest of the rows in it, unseen.
func (r *rows) Close() error {
	defer r.watch.End()
	if r.conn.lost {
		return nil
	}
	if r.room.Reusable() {
		r.conn.spare = r
	}
	return r.cursor.Close()
}

func (r *rows) Columns() []string { return r.next.Columns() }

func (r *rows) HasNextResultSet() bool {
	sets, ok := r.next.(driver.RowsNextResultSet)
	return ok && sets.HasNextResultSet()
}

func (r *rows) NextResultSet() error {
	sets, ok := r.next.(driver.RowsNextResultSet)
	switch {
	case !ok:
		return io.EOF
	case r.conn.lost:
		return driver.ErrBadConn
	}
	r.watch.Resume()
	defer r.watch.Pause()
	return r.explain(sets.NextResultSet())
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	if typed, ok := r.next.(driver.RowsColumnTypeScanType); ok {
		return typed.ColumnTypeScanType(i)
	}
	return reflect.TypeFor[any]()
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	if typed, ok := r.next.(driver.RowsColumnTypeDatabaseTypeName); ok {
		return typed.ColumnTypeDatabaseTypeName(i)
	}
	return ""
}

func (r *rows) ColumnTypeLength(i int) (length int64, known bool) {
	if typed, ok := r.next.(driver.RowsColumnTypeLength); ok {
		return typed.ColumnTypeLength(i)
	}
	return 0, false
}

func (r *rows) ColumnTypeNullable(i int) (nullable, known bool) {
	if typed, ok := r.next.(driver.RowsColumnTypeNullable); ok {
		return typed.ColumnTypeNullable(i)
	}
	return false, false
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, known bool) {
	if typed, ok := r.next.(driver.RowsColumnTypePrecisionScale); ok {
		return typed.ColumnTypePrecisionScale(i)
	}
	return 0, 0, false
}

package resilsql

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
)

// This file calls a driver by whichever of the optional interfaces it has, in the order that package sql tries them.

// The interfaces that package driver has deprecated, and that old drivers still have.
type (
	execer interface {
		Exec(query string, args []driver.Value) (driver.Result, error)
	}
	queryer interface {
		Query(query string, args []driver.Value) (driver.Rows, error)
	}
	columnConverter interface {
		ColumnConverter(i int) driver.ValueConverter
	}
)

// These are the arguments of the functions below, each as the one value that [await] passes on.
type (
	statement struct {
		conn driver.Conn
		text string
		args []driver.NamedValue
	}
	boundStmt struct {
		stmt driver.Stmt
		args []driver.NamedValue
	}
	beginning struct {
		conn    driver.Conn
		options driver.TxOptions
	}
)

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// abilities are what each statement needs to know of a driver's connection. An interface that it lacks is nil.
type abilities struct {
	resetter  driver.SessionResetter
	validator driver.Validator
	checker   driver.NamedValueChecker

	canExec, canQuery bool // without preparing
	obeysContext      bool
}

// obedient are the drivers that return as soon as a statement's context ends, whatever the server does.
var obedient = []string{"github.com/jackc/pgx/v5/stdlib", "github.com/go-sql-driver/mysql"}

func abilitiesOf(c driver.Conn) (a abilities) {
	a.resetter, _ = c.(driver.SessionResetter)
	a.validator, _ = c.(driver.Validator)
	a.checker, _ = c.(driver.NamedValueChecker)
	a.canExec = is[driver.ExecerContext](c) || is[execer](c)
	a.canQuery = is[driver.QueryerContext](c) || is[queryer](c)
	a.obeysContext = slices.Contains(obedient, packageOf(c))
	return a
}

// execOn prepares the statement if the driver asks for that, so that it all stays one call.
func execOn(ctx context.Context, s statement) (result driver.Result, err error) {
	if direct, ok := s.conn.(driver.ExecerContext); ok {
		result, err = direct.ExecContext(ctx, s.text, s.args)
	} else {
		result, err = withValues(s.args, func(values []driver.Value) (driver.Result, error) { return s.conn.(execer).Exec(s.text, values) })
	}
	if !errors.Is(err, driver.ErrSkip) {
		return result, err
	}
	bound, err := prepareFor(ctx, s)
	if err != nil {
		return nil, err
	}
	defer bound.stmt.Close()
	return execPrepared(ctx, bound)
}

// queryOn is [execOn] for a query.
func queryOn(ctx context.Context, s statement) (r cursor, err error) {
	if direct, ok := s.conn.(driver.QueryerContext); ok {
		r.next, err = direct.QueryContext(ctx, s.text, s.args)
	} else {
		r.next, err = withValues(s.args, func(values []driver.Value) (driver.Rows, error) { return s.conn.(queryer).Query(s.text, values) })
	}
	if !errors.Is(err, driver.ErrSkip) {
		return r, err
	}
	bound, err := prepareFor(ctx, s)
	if err != nil {
		return cursor{}, err
	}
	r.stmt = bound.stmt
	r.next, err = queryPrepared(ctx, bound)
	if err != nil {
		_ = r.stmt.Close() // the query's error says more
	}
	return r, err
}

// prepareFor returns a statement, and the arguments as it wants them.
func prepareFor(ctx context.Context, s statement) (boundStmt, error) {
	prepared, err := prepareOn(ctx, s)
	if err != nil {
		return boundStmt{}, err
	}
	args := s.args
	if is[driver.NamedValueChecker](prepared) || is[columnConverter](prepared) {
		args, err = check(s.conn, prepared, args)
	}
	if want := prepared.NumInput(); err == nil && want >= 0 && want != len(args) {
		err = fmt.Errorf("sql: expected %d arguments, got %d", want, len(args))
	}
	if err != nil {
		_ = prepared.Close() // the arguments' error says more
		return boundStmt{}, err
	}
	return boundStmt{prepared, args}, nil
}

func prepareOn(ctx context.Context, s statement) (driver.Stmt, error) {
	if preparer, ok := s.conn.(driver.ConnPrepareContext); ok {
		return preparer.PrepareContext(ctx, s.text)
	}
	return s.conn.Prepare(s.text)
}

func execPrepared(ctx context.Context, b boundStmt) (driver.Result, error) {
	if direct, ok := b.stmt.(driver.StmtExecContext); ok {
		return direct.ExecContext(ctx, b.args)
	}
	return withValues(b.args, b.stmt.Exec) //nolint:staticcheck // it is all that this driver has
}

func queryPrepared(ctx context.Context, b boundStmt) (driver.Rows, error) {
	if direct, ok := b.stmt.(driver.StmtQueryContext); ok {
		return direct.QueryContext(ctx, b.args)
	}
	return withValues(b.args, b.stmt.Query) //nolint:staticcheck // it is all that this driver has
}

func beginOn(ctx context.Context, b beginning) (driver.Tx, error) {
	if beginner, ok := b.conn.(driver.ConnBeginTx); ok {
		return beginner.BeginTx(ctx, b.options)
	}
	if b.options != (driver.TxOptions{}) {
		return nil, errors.New("sql: the driver supports neither isolation levels nor read-only transactions")
	}
	return b.conn.Begin() //nolint:staticcheck // it is all that this driver has
}

func resetOn(ctx context.Context, c driver.SessionResetter) (none, error) {
	return none{}, c.ResetSession(ctx)
}

func pingOn(ctx context.Context, c driver.Pinger) (none, error) { return none{}, c.Ping(ctx) }

func finishWith(_ context.Context, finish func() error) (none, error) { return none{}, finish() }

// withValues calls a method that takes arguments without names.
func withValues[T any](args []driver.NamedValue, call func([]driver.Value) (T, error)) (zero T, _ error) {
	values := make([]driver.Value, len(args))
	for i, arg := range args {
		if arg.Name != "" {
			return zero, errors.New("sql: the driver does not support named parameters")
		}
		values[i] = arg.Value
	}
	return call(values)
}

// fit readies a statement's arguments for the driver. They are unchecked if they came before the dial.
func fit(c driver.Conn, args []driver.NamedValue, unchecked, wanted bool) (_ []driver.NamedValue, detach bool, err error) {
	if unchecked {
		args, err = check(c, nil, args)
	}
	args, detach = detachable(args, wanted)
	return args, detach, err
}

// check converts arguments by the rules of [driver.NamedValueChecker]. The statement may be nil.
func check(c driver.Conn, s driver.Stmt, args []driver.NamedValue) (checked []driver.NamedValue, _ error) {
	checker, ok := s.(driver.NamedValueChecker)
	if !ok {
		checker, _ = c.(driver.NamedValueChecker)
	}
	for _, arg := range args {
		arg.Ordinal = len(checked) + 1
		err := driver.ErrSkip
		if checker != nil {
			err = checker.CheckNamedValue(&arg)
		}
		if errors.Is(err, driver.ErrSkip) {
			arg.Value, err = converterOf(s, len(checked)).ConvertValue(arg.Value)
		}
		switch {
		case errors.Is(err, driver.ErrRemoveArgument):
		case err != nil:
			return nil, fmt.Errorf("sql: converting argument $%d type: %w", arg.Ordinal, err)
		default:
			checked = append(checked, arg)
		}
	}
	return checked, nil
}

func converterOf(s driver.Stmt, i int) driver.ValueConverter {
	if columns, ok := s.(columnConverter); ok && i < s.NumInput() {
		return columns.ColumnConverter(i)
	}
	return driver.DefaultParameterConverter
}

// detachable reports whether the caller may leave while the driver has the arguments, and copies
// the bytes that it could then change. Arguments of the driver's own types cannot be copied.
func detachable(args []driver.NamedValue, wanted bool) (_ []driver.NamedValue, detach bool) {
	if !wanted || slices.ContainsFunc(args, func(arg driver.NamedValue) bool { return !isPlain(arg.Value) }) {
		return args, false
	}
	for i, arg := range args {
		if content, ok := arg.Value.([]byte); ok {
			args[i].Value = bytes.Clone(content)
		}
	}
	return args, true
}

func isPlain(value any) bool {
	switch value.(type) {
	case int, int8, int16, int32, uint, uint8, uint16, uint32, uint64, float32:
		return true
	}
	return driver.IsValue(value)
}

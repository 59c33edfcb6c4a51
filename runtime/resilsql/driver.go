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

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func canExec(c driver.Conn) bool  { return is[driver.ExecerContext](c) || is[execer](c) }
func canQuery(c driver.Conn) bool { return is[driver.QueryerContext](c) || is[queryer](c) }

// execOn prepares the statement if the driver asks for that, so that it all stays one call.
func execOn(ctx context.Context, c driver.Conn, query string, args []driver.NamedValue) (result driver.Result, err error) {
	if direct, ok := c.(driver.ExecerContext); ok {
		result, err = direct.ExecContext(ctx, query, args)
	} else {
		result, err = withValues(args, func(values []driver.Value) (driver.Result, error) { return c.(execer).Exec(query, values) })
	}
	if !errors.Is(err, driver.ErrSkip) {
		return result, err
	}
	prepared, args, err := prepareFor(ctx, c, query, args)
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	return execPrepared(ctx, prepared, args)
}

// queryOn is [execOn] for a query.
func queryOn(ctx context.Context, c driver.Conn, query string, args []driver.NamedValue) (_ *rows, err error) {
	r := new(rows)
	if direct, ok := c.(driver.QueryerContext); ok {
		r.next, err = direct.QueryContext(ctx, query, args)
	} else {
		r.next, err = withValues(args, func(values []driver.Value) (driver.Rows, error) { return c.(queryer).Query(query, values) })
	}
	if !errors.Is(err, driver.ErrSkip) {
		return r, err
	}
	r.stmt, args, err = prepareFor(ctx, c, query, args)
	if err != nil {
		return nil, err
	}
	r.next, err = queryPrepared(ctx, r.stmt, args)
	if err != nil {
		_ = r.stmt.Close() // the query's error says more
	}
	return r, err
}

// prepareFor returns a statement, and the arguments as it wants them.
func prepareFor(ctx context.Context, c driver.Conn, query string, args []driver.NamedValue) (driver.Stmt, []driver.NamedValue, error) {
	prepared, err := prepareOn(ctx, c, query)
	if err != nil {
		return nil, nil, err
	}
	if is[driver.NamedValueChecker](prepared) || is[columnConverter](prepared) {
		args, err = check(c, prepared, args)
	}
	if want := prepared.NumInput(); err == nil && want >= 0 && want != len(args) {
		err = fmt.Errorf("sql: expected %d arguments, got %d", want, len(args))
	}
	if err != nil {
		_ = prepared.Close() // the arguments' error says more
		return nil, nil, err
	}
	return prepared, args, nil
}

func prepareOn(ctx context.Context, c driver.Conn, query string) (driver.Stmt, error) {
	if preparer, ok := c.(driver.ConnPrepareContext); ok {
		return preparer.PrepareContext(ctx, query)
	}
	return c.Prepare(query)
}

func execPrepared(ctx context.Context, s driver.Stmt, args []driver.NamedValue) (driver.Result, error) {
	if direct, ok := s.(driver.StmtExecContext); ok {
		return direct.ExecContext(ctx, args)
	}
	return withValues(args, s.Exec) //nolint:staticcheck // it is all that this driver has
}

func queryPrepared(ctx context.Context, s driver.Stmt, args []driver.NamedValue) (driver.Rows, error) {
	if direct, ok := s.(driver.StmtQueryContext); ok {
		return direct.QueryContext(ctx, args)
	}
	return withValues(args, s.Query) //nolint:staticcheck // it is all that this driver has
}

func beginOn(ctx context.Context, c driver.Conn, options driver.TxOptions) (driver.Tx, error) {
	if beginner, ok := c.(driver.ConnBeginTx); ok {
		return beginner.BeginTx(ctx, options)
	}
	if options != (driver.TxOptions{}) {
		return nil, errors.New("sql: the driver supports neither isolation levels nor read-only transactions")
	}
	return c.Begin() //nolint:staticcheck // it is all that this driver has
}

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

package probe

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
)

func isNil(value any) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Map, reflect.Func}, v.Kind()) && v.IsNil()
}

// discard ends a result as a broken connection would, so that what it holds does not look like a hang.
func discard(result any) {
	if isNil(result) {
		return
	}
	switch result := result.(type) {
	case *http.Response:
		discard(result.Body)
	case interface{ Rollback() error }:
		_ = result.Rollback()
	case interface{ Rollback(context.Context) error }:
		_ = result.Rollback(context.Background())
	case io.Closer:
		_ = result.Close()
	case interface{ Close() }:
		result.Close()
	case interface{ Scan(...any) error }:
		_ = result.Scan() // a row has no other way to free its connection
	}
}

// identity returns the ID field of the first result that has one, or "".
func identity(results []any) string {
	for _, result := range results {
		v := reflect.Indirect(reflect.ValueOf(result))
		if v.Kind() != reflect.Struct {
			continue
		}
		field, ok := v.Type().FieldByNameFunc(func(name string) bool { return name == "ID" || name == "Id" })
		if !ok {
			continue
		}
		if id, err := v.FieldByIndexErr(field.Index); err == nil && !id.IsZero() {
			return fmt.Sprint(reflect.Indirect(id))
		}
	}
	return ""
}

// ErrorIn returns the error that a result shows, when it is asked by the method ask.
func ErrorIn[T any](result T, ask func(T) error) error {
	if isNil(result) {
		return nil
	}
	return ask(result)
}

// Row is a row whose attempt ends when it is scanned.
type Row func(dest ...any) error

// Scan calls r.
func (r Row) Scan(dest ...any) error { return r(dest...) }

// EndInScan ends the attempt when its row is scanned.
func (a Attempt) EndInScan(row interface{ Scan(...any) error }) Row {
	return func(dest ...any) error {
		err := row.Scan(dest...)
		if lost := a.End(err); lost != nil {
			return lost
		}
		return err
	}
}

// FailedSeq returns a sequence that has nothing but err.
func FailedSeq[T any](err error) func(func(T, error) bool) {
	return func(yield func(T, error) bool) {
		var none T
		yield(none, err)
	}
}

// EndInSeq ends an attempt at the first item of its sequence, or at the end of an empty one.
func EndInSeq[T any](a Attempt, seq func(func(T, error) bool)) func(func(T, error) bool) {
	if seq == nil {
		return nil
	}
	return func(yield func(T, error) bool) {
		var lost error
		first := true
		seq(func(item T, err error) bool {
			if first {
				first, lost = false, a.End(err, item)
			}
			return lost == nil && yield(item, err)
		})
		if first {
			lost = a.End(nil)
		}
		if lost != nil {
			FailedSeq[T](lost)(yield)
		}
	}
}

// Ended returns a context that has ended with err. A library that is called with it sends nothing, and builds
// the failed result that nobody else can. Unlike a wrapper's, it does not pass for a cancellation, which is never retried.
func Ended(err error) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(err)
	return ended{ctx, err}
}

type ended struct {
	context.Context
	err error
}

func (e ended) Err() error { return e.err }

// Copy returns a copy of the parameters that hold a context, so that the caller's keep their own.
func Copy[T any](params *T) *T {
	copied := new(T)
	if params != nil {
		*copied = *params
	}
	return copied
}

// Shows takes the error of a result that was built under [Ended]. A fake may have ignored that context, and done the work.
func (a Attempt) Shows(err error) {
	if err == nil || !strings.Contains(err.Error(), Mark) {
		Event{Method: a.event.Method, Site: a.event.Site, Ignored: true}.emit()
	}
}

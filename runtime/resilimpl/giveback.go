package resilimpl

import (
	"context"
	"io"
	"reflect"
	"time"
)

// Keep registers a result that outlives the call but cannot be wrapped, such
// as *sql.Rows or a channel. If nobody gets it, it is given back.
func Keep(ctx context.Context, result any) {
	if !isNil(result) {
		LeaseOf(ctx).Keep(result, func() { giveBack(result) })
	}
}

// KeepLazy is [Keep] for a result that may not have reached the dependency yet,
// so that getting it is no sign of health.
func KeepLazy(ctx context.Context, result any) {
	if !isNil(result) {
		Keep(ctx, result)
		LeaseOf(ctx).OutcomeUnseen()
	}
}

// giveBack disposes of a result that nobody will see, so its error has nowhere to go.
func giveBack(result any) {
	if isNil(result) || end(result) {
		return
	}
	switch r := result.(type) {
	case interface{ Unsubscribe() error }:
		_ = r.Unsubscribe()
	case interface{ Unsubscribe() }:
		r.Unsubscribe()
	case interface{ Cancel() }:
		r.Cancel()
	case context.CancelFunc:
		r()
	case func():
		r()
	default:
		giveBackEach(reflect.ValueOf(result))
	}
}

// giveBackEach gives back the elements of a collection, or what their exported fields hold.
func giveBackEach(collection reflect.Value) {
	if kind := collection.Kind(); kind != reflect.Slice && kind != reflect.Array && kind != reflect.Map {
		return
	}
	for _, item := range collection.Seq2() {
		if item.CanAddr() && item.Kind() == reflect.Struct {
			item = item.Addr()
		}
		if isNil(item.Interface()) || end(item.Interface()) {
			continue
		}
		item = reflect.Indirect(item)
		if giveBackEach(item); item.Kind() != reflect.Struct {
			continue
		}
		for i := range item.NumField() {
			if field := item.Field(i); field.CanInterface() && !isNil(field.Interface()) {
				end(field.Interface())
			}
		}
	}
}

// giveBackTimeout bounds the round trip that frees a cursor or a lock.
const giveBackTimeout = time.Second

// end calls the method that ends a result, and reports whether it has one. A
// Stop or Cancel that takes a context is left alone: it stops the job that the
// result stands for.
func end(result any) bool {
	switch r := result.(type) {
	case interface{ Rollback() error }:
		_ = r.Rollback()
	case interface{ Rollback(context.Context) error }:
		// Given a context that has ended, pgx drops the connection in place of a round trip.
		_ = within(0, r.Rollback)
	case interface{ Release() }:
		r.Release()
	case interface{ Release() error }:
		_ = r.Release()
	case interface{ Release(context.Context) error }:
		_ = within(giveBackTimeout, r.Release)
	case io.Closer:
		_ = r.Close()
	case interface{ Close() }:
		r.Close()
	case interface{ Close(context.Context) error }:
		_ = within(giveBackTimeout, r.Close)
	case interface{ Stop() }:
		r.Stop()
	case interface{ Stop() error }:
		_ = r.Stop()
	case interface{ Stop() bool }:
		r.Stop()
	case interface{ Unlock(context.Context) error }:
		_ = within(giveBackTimeout, r.Unlock)
	case interface{ Unlock() error }:
		_ = r.Unlock()
	default:
		return false
	}
	return true
}

func within(timeout time.Duration, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return do(ctx)
}

// isNil sees a nil pointer inside an interface.
func isNil(v any) bool {
	switch value := reflect.ValueOf(v); value.Kind() {
	case reflect.Pointer, reflect.Func, reflect.Chan, reflect.Slice, reflect.Map:
		return value.IsNil()
	default:
		return v == nil
	}
}

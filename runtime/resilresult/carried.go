package resilresult

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Carrier is a result that can be given an error, as go-redis's commands can.
type Carrier[T any] interface {
	*T
	Err() error
	SetErr(error)
}

// WithError puts a call's error into its result, which is never nil.
func WithError[T any, C Carrier[T]](result C, err error) C {
	if result == nil {
		result = new(T)
	}
	SetError(result, err)
	return result
}

// SetError puts a call's error, if it has one, into a command that the caller will ask for it.
func SetError(command interface{ SetErr(error) }, err error) {
	if err != nil && !resilimpl.IsNil(command) {
		command.SetErr(err)
	}
}

// ErrorOf returns a result and the error that it shows as soon as it is returned.
func ErrorOf[T interface{ Err() error }](result T) (T, error) { return ErrorBy(result, T.Err) }

// ErrorBy is [ErrorOf] for a result whose method has another name.
func ErrorBy[T any](result T, ask func(T) error) (T, error) {
	if resilimpl.IsNil(result) {
		return result, nil
	}
	return result, ask(result)
}

// IsMissing reports whether a call failed without a result to carry its error.
func IsMissing[T any](result T, err error) bool {
	return err != nil && reflect.ValueOf(&result).Elem().IsZero()
}

// EndedContext returns a context that has ended with err. A library that is called
// with it sends nothing, and builds the failed result that nobody else can.
func EndedContext(ctx context.Context, err error) context.Context {
	ended, cancel := context.WithCancelCause(context.WithoutCancel(resilimpl.OrBackground(ctx)))
	cancel(err)
	if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		err = refusal{err}
	}
	return refusedContext{ended, err}
}

type refusedContext struct {
	context.Context
	err error
}

func (c refusedContext) Err() error { return c.err }

// HideDeadline returns a context that ends with an attempt's, but has only the caller's
// deadline. It is for a library that retries without limit under any deadline. Such a one
// interrupts a read only for a cancellation, so the timeout passes for that too.
func HideDeadline(attempt, caller context.Context) context.Context {
	return undated{attempt, caller, context.WithoutCancel(attempt)}
}

type undated struct {
	context.Context
	caller context.Context
	values context.Context // without the attempt's cancellation, so that derived contexts ask Err
}

func (c undated) Deadline() (time.Time, bool) { return c.caller.Deadline() }
func (c undated) Value(key any) any           { return c.values.Value(key) }

func (c undated) Err() error {
	err := c.Context.Err()
	if deadline, ok := c.Deadline(); errors.Is(err, context.DeadlineExceeded) && (!ok || time.Now().Before(deadline)) {
		return refusal{err}
	}
	return err
}

// refusal reads as the wrapper's error, and is a cancellation to a library that asks.
type refusal struct{ error }

func (r refusal) Unwrap() error      { return r.error }
func (refusal) Is(target error) bool { return target == context.Canceled }

// ClosedChannel returns a channel with nothing in it, for the stand-in of a failed result.
func ClosedChannel[T any]() chan T {
	c := make(chan T)
	close(c)
	return c
}

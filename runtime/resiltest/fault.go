package resiltest

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// A Fault runs just before the implementation, with the attempt's context. If
// it returns an error, the attempt fails with that and the implementation does not run.
type Fault func(ctx context.Context) error

// Pass lets the attempt through untouched. It fills a place in a script.
func Pass() Fault { return func(context.Context) error { return nil } }

// Error fails the attempt with err.
func Error(err error) Fault {
	if err == nil {
		panic("resiltest: Error needs an error; Pass lets an attempt through")
	}
	return func(context.Context) error { return err }
}

// Lost lets the implementation run and, if it succeeds, fails the attempt with err, as
// when the reply is lost on its way back. A retry then applies the call a second time.
func Lost(err error) Fault {
	if err == nil {
		panic("resiltest: Lost needs an error, such as syscall.ECONNRESET")
	}
	return Error(resilimpl.LostReply{Err: err})
}

// Latency delays the attempt by d, or fails it if its context ends first.
func Latency(d time.Duration) Fault {
	return func(ctx context.Context) error { return state.Sleep(ctx, d) }
}

// Hang blocks the attempt until its context ends.
func Hang() Fault {
	return func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}
}

// HangUntil blocks the attempt until release is closed, like an implementation
// that ignores its context. Then the implementation runs.
func HangUntil(release <-chan struct{}) Fault {
	return func(context.Context) error {
		<-release
		return nil
	}
}

// Panic makes the attempt panic with value.
func Panic(value any) Fault { return func(context.Context) error { panic(value) } }

// Then runs next after f, unless f has failed the attempt. Latency(d).Then(Error(err)) is a slow failure.
func (f Fault) Then(next Fault) Fault {
	return func(ctx context.Context) error {
		if err := f(ctx); err != nil {
			return err
		}
		return next(ctx)
	}
}

package resilresult

import (
	"context"
	"iter"

	"github.com/resilgen/resilgen/runtime/internal/rewind"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Iterate guards a method whose only result is a sequence of values and errors.
// The policy runs each time the sequence is ranged over. An error that ends the
// sequence is the attempt's failure, and it is retried only while the loop has
// been given nothing.
func Iterate[T any](ctx context.Context, m resilimpl.Method, attempt func(context.Context) iter.Seq2[T, error], fallbacks ...func(context.Context) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		loop := &iteration[T]{yield: yield}
		var others []func(context.Context) (T, error)
		for _, fallback := range fallbacks {
			others = append(others, func(ctx context.Context) (T, error) { return loop.drain(ctx, fallback(ctx)) })
		}
		value, err := resilimpl.Call(ctx, m.Using(&loop.Callback), func(ctx context.Context) (T, error) { return loop.drain(ctx, attempt(ctx)) }, others...)
		if err != nil && !loop.broken {
			yield(value, err)
		}
	}
}

// Empty is resil.Zero for [Iterate].
func Empty[T any](context.Context) iter.Seq2[T, error] { return nil }

type iteration[T any] struct {
	rewind.Callback
	yield  func(T, error) bool
	broken bool // the loop wants no more
}

// drain hands seq to the loop. It holds each error back until it knows whether
// more follows: if so, the error was about one item and goes to the loop as it is.
func (it *iteration[T]) drain(ctx context.Context, seq iter.Seq2[T, error]) (held T, failure error) {
	attempt := resilimpl.HeldBy(ctx)
	if attempt.Lease().Consumed(); seq == nil {
		return held, nil
	}
	for value, err := range seq {
		if failure != nil && !it.give(attempt, held, failure) {
			break
		}
		if held, failure = value, err; err == nil && !it.give(attempt, value, nil) {
			break
		}
	}
	if failure == nil {
		held = *new(T)
	}
	return held, failure
}

func (it *iteration[T]) give(attempt *resilimpl.Held, value T, err error) bool {
	// A first item that comes late has been taken all the same. A late error is the timeout's doing.
	if it.Reusable() && !attempt.FirstItem(err) && err != nil {
		return false
	}
	it.Begin()
	defer it.End()
	it.broken = !it.yield(value, err)
	return !it.broken
}

package resilresult

import (
	"context"
	"iter"

	"github.com/resilgen/resilgen/runtime/internal/lease"
	"github.com/resilgen/resilgen/runtime/internal/rewind"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Iterate guards a method whose only result is a sequence of values and errors.
// The policy runs each time the sequence is ranged over. Each item goes to the
// loop as it comes, and none is taken ahead of it. Only an error in place of the
// first item can lead to a retry or a fallback.
func Iterate[T any](ctx context.Context, m resilimpl.Method, attempt func(context.Context) iter.Seq2[T, error], fallbacks ...func(context.Context) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		loop := &iteration[T]{yield: yield}
		var others []func(context.Context) (T, error)
		for _, fallback := range fallbacks {
			others = append(others, func(ctx context.Context) (T, error) { return loop.drain(ctx, fallback(ctx)) })
		}
		value, err := resilimpl.Call(ctx, m.Using(&loop.Callback), func(ctx context.Context) (T, error) { return loop.drain(ctx, attempt(ctx)) }, others...)
		if err != nil && !loop.broken && !loop.told {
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
	told   bool // the loop has had the error with which the attempt ended
}

// drain hands seq to the loop, and returns the error of its last item. It stops at
// an error that the call may replace, or has to report as a timeout, and keeps that from the loop.
func (it *iteration[T]) drain(ctx context.Context, seq iter.Seq2[T, error]) (withheld T, last error) {
	attempt := resilimpl.KeptBy(ctx)
	lease.Of(ctx).Consumed()
	if seq == nil {
		return withheld, nil
	}
	for value, err := range seq {
		last, it.told = err, false
		first := it.Reusable()
		if err != nil && first && attempt.Replaceable(err) {
			return value, err
		}
		// A first item that comes late has been taken all the same. A late error is the timeout's doing.
		late := first && !attempt.FirstItem(err)
		if err != nil && (late || attempt.CutShort()) {
			return value, err
		}
		it.told = err != nil
		if !it.give(value, err) {
			break
		}
	}
	return withheld, last
}

func (it *iteration[T]) give(value T, err error) bool {
	it.Begin()
	defer it.End()
	it.broken = !it.yield(value, err)
	return !it.broken
}

package resilimpl

import (
	"context"
	"iter"
)

// Iterate guards a method whose only result is a sequence of values and errors.
// The policy runs each time the sequence is ranged over. An error that ends the
// sequence is the attempt's failure, and it is retried only while the loop has
// been given nothing.
func Iterate[T any](ctx context.Context, m Method, attempt func(context.Context) iter.Seq2[T, error], fallbacks ...func(context.Context) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		loop := &iteration[T]{yield: yield}
		m := m.Using(&loop.Delivery)
		value, err := run(ctx, &m, func(ctx context.Context) (T, error) { return loop.drain(ctx, attempt(ctx)) }, nil,
			len(fallbacks), func(ctx context.Context, i int) (T, error) { return loop.drain(ctx, fallbacks[i](ctx)) })
		if err != nil && !loop.broken {
			yield(value, err)
		}
	}
}

// Empty is [resil.Zero] for [Iterate].
func Empty[T any](context.Context) iter.Seq2[T, error] { return nil }

type iteration[T any] struct {
	Delivery
	yield  func(T, error) bool
	broken bool // the loop wants no more
}

// drain hands seq to the loop. It holds each error back until it knows whether
// more follows: if so, the error was about one item and goes to the loop as it is.
func (it *iteration[T]) drain(ctx context.Context, seq iter.Seq2[T, error]) (held T, failure error) {
	if seq == nil {
		return held, nil
	}
	lease := LeaseOf(ctx)
	for value, err := range seq {
		if failure != nil && !it.give(lease, held, failure) {
			break
		}
		if held, failure = value, err; err == nil && !it.give(lease, value, nil) {
			break
		}
	}
	if failure == nil {
		held = *new(T)
	}
	return held, failure
}

func (it *iteration[T]) give(lease *Lease, value T, err error) bool {
	if it.Reusable() && !lease.firstItem(err) {
		return false
	}
	it.Begin()
	defer it.End()
	it.broken = !it.yield(value, err)
	return !it.broken
}

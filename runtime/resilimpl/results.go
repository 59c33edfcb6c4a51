package resilimpl

import (
	"context"
	"io"
	"iter"
)

// HoldReadCloser ties the attempt's context to body, until it is closed or read to its end.
func HoldReadCloser(ctx context.Context, body io.ReadCloser) io.ReadCloser {
	if body == nil {
		return nil
	}
	done, wrap := watchCloser(ctx, body)
	if !wrap {
		return body
	}
	// A file keeps its methods, and can be read again after its last byte.
	if file, ok := body.(seekingBody); ok {
		return &heldFile{file, done}
	}
	// An upgraded HTTP connection is a body that is still written to after its last read.
	if duplex, ok := body.(io.ReadWriteCloser); ok {
		return &heldDuplex{duplex, done}
	}
	return &heldReader{body, done}
}

// HoldWriteCloser ties the attempt's context to w, until it is closed.
func HoldWriteCloser(ctx context.Context, w io.WriteCloser) io.WriteCloser {
	if w == nil {
		return nil
	}
	done, wrap := watchCloser(ctx, w)
	if !wrap {
		return w
	}
	return &heldWriter{w, done}
}

func watchCloser(ctx context.Context, c io.Closer) (done func(), wrap bool) {
	lease := LeaseOf(ctx)
	return lease.Watch(func() { giveBack(c) }), lease.Outlives()
}

type heldReader struct {
	io.ReadCloser
	done func()
}

func (r *heldReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err == io.EOF {
		r.done()
	}
	return n, err
}

func (r *heldReader) Close() error {
	defer r.done()
	return r.ReadCloser.Close()
}

type heldWriter struct {
	io.WriteCloser
	done func()
}

func (w *heldWriter) Close() error {
	defer w.done()
	return w.WriteCloser.Close()
}

type seekingBody interface {
	io.ReadSeekCloser
	io.ReaderAt
}

type heldFile struct {
	seekingBody
	done func()
}

func (f *heldFile) Close() error {
	defer f.done()
	return f.seekingBody.Close()
}

type heldDuplex struct {
	io.ReadWriteCloser
	done func()
}

func (d *heldDuplex) Close() error {
	defer d.done()
	return d.ReadWriteCloser.Close()
}

// HoldSeq ties the attempt's context to seq, until a loop over it ends.
func HoldSeq[S ~func(func(V) bool), V any](ctx context.Context, seq S) S {
	if seq == nil {
		return nil
	}
	done := LeaseOf(ctx).Watch(func() {})
	return func(yield func(V) bool) {
		defer done()
		seq(yield)
	}
}

// HoldSeq2 is [HoldSeq] for pairs.
func HoldSeq2[S ~func(func(K, V) bool), K, V any](ctx context.Context, seq S) S {
	if seq == nil {
		return nil
	}
	done := LeaseOf(ctx).Watch(func() {})
	return func(yield func(K, V) bool) {
		defer done()
		seq(yield)
	}
}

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
	if it.Reusable() && lease.covers == CoversOpen {
		if !lease.markOpened() {
			return false
		}
		if err == nil {
			lease.report(healthy, lease.openedIn)
		}
		lease.freeSlot(healthy)
	}
	it.Begin()
	it.broken = !it.yield(value, err)
	return !it.broken
}

package resilimpl

import (
	"context"
	"io"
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

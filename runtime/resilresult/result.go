// Package resilresult is what generated code calls for results that outlive
// their call, or that carry their error. It guesses nothing: the generator has
// decided what each method of a result means. A program whose results are plain
// data does not link it.
//
// The functions that take a context are called inside an attempt, with that attempt's own.
package resilresult

import (
	"context"
	"io"
	"sync"

	"github.com/resilgen/resilgen/runtime/internal/lease"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Undo registers what takes a result back, if nobody gets it or it comes after its context has ended.
func Undo(ctx context.Context, undo func(context.Context)) { resilimpl.KeptBy(ctx).Undo(undo) }

// OnDiscard is [Undo] for a result that the caller gets even if it is late, because something came with it that cannot be undone.
func OnDiscard(ctx context.Context, undo func(context.Context)) {
	lease.Of(ctx).OnDiscard(undo)
}

// CloseIfDiscarded is [OnDiscard] for a result whose type has no Close, while its value may.
func CloseIfDiscarded(ctx context.Context, result any) {
	if closer, ok := result.(io.Closer); ok && !resilimpl.IsNil(result) {
		OnDiscard(ctx, func(context.Context) { _ = closer.Close() }) // its error has nowhere to go
	}
}

// Unwatched says that a result lives on unseen beside those that are watched,
// so that their end must not end the context.
func Unwatched(ctx context.Context) { lease.Of(ctx).Unwatched() }

// Lazy says that the result may not have reached the dependency yet, so that getting it is no sign of health.
func Lazy(ctx context.Context) { resilimpl.KeptBy(ctx).OutcomeUnseen() }

// WatchReader returns body, or under covers=all a stand-in that holds the
// attempt's context and slot until it is closed or read to its end.
func WatchReader(ctx context.Context, body io.ReadCloser) io.ReadCloser {
	owner := lease.Of(ctx)
	if body == nil || owner.Extent() != lease.All {
		return body
	}
	switch body.(type) {
	case io.Writer, io.Seeker:
		// An upgraded connection or a file is not over at its last byte, and has methods that callers look for.
		owner.Unwatched()
		return body
	}
	owner.Watch()
	return &watchedReader{ReadCloser: body, lease: owner}
}

type watchedReader struct {
	io.ReadCloser
	lease *lease.Lease
	over  sync.Once
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err == io.EOF {
		r.over.Do(r.lease.Over)
	}
	return n, err
}

func (r *watchedReader) Close() error {
	defer r.over.Do(r.lease.Over)
	return r.ReadCloser.Close()
}

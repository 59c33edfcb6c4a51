package resil

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/marks"
)

// StopRetries tells every attempt that ctx descends from not to be retried if
// it fails. Call it when you know better than the error does that another try
// is useless.
func StopRetries(ctx context.Context) { marks.StopRetries(ctx) }

// WatchRetries is for server middleware. The function that it returns reports
// whether, under the returned context, [StopRetries] was called or the latest
// wrapped call to fail has given up, so that the server can tell its own caller
// not to retry either.
func WatchRetries(ctx context.Context) (_ context.Context, stopped func() bool) {
	scope := &marks.Scope{Context: ctx}
	return scope, scope.Hopeless
}

// WatchStale lets a caller find out that it got an earlier answer, through the
// stale directive. The function that it returns reports whether any call under
// the returned context did, and the age of the oldest such answer.
func WatchStale(ctx context.Context) (_ context.Context, stale func() (age time.Duration, ok bool)) {
	watch := &marks.Scope{Context: ctx}
	return watch, watch.Oldest
}

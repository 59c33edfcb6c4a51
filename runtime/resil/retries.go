package resil

import (
	"context"

	"github.com/resilgen/resilgen/runtime/internal/marks"
)

// StopRetries tells every attempt that ctx descends from not to be retried if
// it fails. Wrappers do so themselves when they give up; call it when you know
// better than the error does that another try is useless.
func StopRetries(ctx context.Context) { marks.StopRetries(ctx) }

// WatchRetries is for server middleware. The function that it returns reports
// whether retries were stopped under the returned context, so that the server
// can tell its own caller not to retry either.
func WatchRetries(ctx context.Context) (_ context.Context, stopped func() bool) {
	scope := &marks.Scope{Context: ctx}
	return scope, scope.Stopped
}

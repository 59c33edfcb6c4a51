package resil

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/marks"
)

// WatchStale lets a caller find out that it got an earlier answer, through the
// stale directive. The function that it returns reports whether any call under
// the returned context did, and the age of the oldest such answer.
func WatchStale(ctx context.Context) (_ context.Context, stale func() (age time.Duration, ok bool)) {
	watch := &marks.StaleWatch{Context: ctx}
	return watch, watch.Oldest
}

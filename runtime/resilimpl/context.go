package resilimpl

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// ParsePriority is the inverse of [resil.Priority.String]. For any other name it returns Normal and false.
func ParsePriority(name string) (p resil.Priority, ok bool) {
	for p = resil.Low; p <= resil.Critical; p++ {
		if name == p.String() {
			return p, true
		}
	}
	return resil.Normal, false
}

// ended returns ctx's error. It goes by the clock too, because a deadline can
// pass, and be reported by gRPC, before the context's timer has fired.
func ended(ctx context.Context, now time.Time) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if deadline, ok := ctx.Deadline(); ok && !now.Before(deadline) {
		return context.DeadlineExceeded
	}
	return nil
}

// sleep waits for d, or returns ctx's error.
func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

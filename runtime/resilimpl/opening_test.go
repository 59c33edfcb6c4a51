//go:build go1.26

package resilimpl_test

import (
	"context"
	"testing"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func TestContextThatOpeningOutlastsShowsADeadline(t *testing.T) {
	bubble(t, "to a library that puts its error into a result", func(t *testing.T) {
		_, _ = newRig(covering(resilimpl.CoversOpen)).call(t.Context(), func(ctx context.Context) (int, error) {
			<-ctx.Done()
			equal(t, "the context's error", ctx.Err(), context.DeadlineExceeded)
			return 0, ctx.Err()
		})
	})
	bubble(t, "but not if the caller has left", func(t *testing.T) {
		caller, leave := context.WithCancelCause(t.Context())
		_, _ = newRig(covering(resilimpl.CoversOpen)).call(caller, func(ctx context.Context) (int, error) {
			leave(context.DeadlineExceeded)
			equal(t, "the context's error", ctx.Err(), context.Canceled)
			return 0, ctx.Err()
		})
	})
}

package resilimpl

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
)

// GaveUp tells the attempts that ctx descends from that err has been retried
// enough, so that one which fails because of it is not retried again. Client
// middleware calls it when the server says so. A nil err stands for a failure
// that came as a response, such as an HTTP status.
func GaveUp(ctx context.Context, err error) { marks.GaveUp(ctx, err) }

// warnCallers tells the wrappers and middleware above a failed call whether it has given up.
func (c *call) warnCallers(why stop, last *reply) {
	retried := c.sent > 1
	switch {
	case last.outcome == resil.OutcomeCanceled:
	case last.outcome == resil.OutcomeOpen, last.stopped, why.refused(),
		retried && (why != stopNoRetry || c.plan.Hedge != nil):
		if last.inResult {
			GaveUp(c.ctx, nil)
		} else {
			GaveUp(c.ctx, last.err)
		}
	default:
		marks.Failed(c.ctx)
	}
}

// stoppedBeneath reports whether an attempt failed with err because something beneath it gave up.
func stoppedBeneath(scope *marks.Scope, err error) bool {
	return scope != nil && (scope.Stopped() || slices.ContainsFunc(scope.GivenUp(), func(cause error) bool {
		if cause == nil {
			// A status becomes any error that the implementation likes, but hardly one of the network's.
			return !resil.Transient(err) || errinfo.Status(err) != 0
		}
		// The text finds a cause that was wrapped with ": %v".
		return errors.Is(err, cause) || strings.Contains(": "+err.Error(), ": "+cause.Error())
	}))
}

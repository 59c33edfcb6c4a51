package resilimpl

import (
	"context"
	"errors"
)

// Err says that the deadline has passed if the timeout of covers=open has ended the context,
// which it can do only by cancelling it. A library may put this error into its result, out of the wrapper's reach.
func (c *keptContext) Err() error {
	err := c.Scope.Err()
	if errors.Is(err, context.Canceled) && c.kept.attempt.caller.Err() == nil && errors.Is(context.Cause(&c.Scope), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}

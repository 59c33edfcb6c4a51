package resil

import (
	"context"
	"errors"

	"github.com/resilgen/resilgen/runtime/internal/marks"
)

// Cause returns, inside a fallback, the failure that it stands in for.
// Elsewhere it returns nil.
func Cause(ctx context.Context) error { return marks.Cause(ctx) }

// Rejected matches a call's own refusal by its breaker, limit or pool before
// any attempt started. It has meaning only in a fallback's error list: once the
// error has been returned, it could as well have come from a wrapper further down.
func Rejected(err error) bool {
	return errors.As(err, new(marks.Refusal))
}

// Zero is the fallback that answers with zero results and no error.
func Zero[T any](context.Context) (zero T, _ error) { return zero, nil }

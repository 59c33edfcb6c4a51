// Package marks holds what a call leaves in contexts and errors for package
// resil's functions to find.
package marks

import "context"

type causeKey struct{}

// WithCause returns the context of a fallback that stands in for cause.
func WithCause(ctx context.Context, cause error) context.Context {
	return context.WithValue(ctx, causeKey{}, cause)
}

// Cause returns what [WithCause] put in ctx, or nil.
func Cause(ctx context.Context) error {
	err, _ := ctx.Value(causeKey{}).(error)
	return err
}

// Refusal is how a call's refusal is shown to that same call's error lists.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }

func (r Refusal) Unwrap() error { return r.Err }

package resilarg

import (
	"context"

	"github.com/resilgen/resilgen/runtime/internal/rewind"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// ContextField finds the context in a struct of parameters.
type ContextField[T any] func(*T) *context.Context

// Of returns the context in params, or the background if there is none.
func (field ContextField[T]) Of(params *T) context.Context {
	if params == nil || *field(params) == nil {
		return context.Background()
	}
	return *field(params)
}

// With returns a copy of params, which may be nil, that has ctx in it. When the
// attempt is over, merge passes on what it wrote to the other fields.
func (field ContextField[T]) With(ctx context.Context, params *T) (copied *T, merge func()) {
	if params == nil {
		params = new(T)
	}
	copied, merge = field.Copy(params)
	*field(copied) = ctx
	return copied, merge
}

// Copy is With for a method that takes a context too, and may store it in the field.
func (field ContextField[T]) Copy(params *T) (copied *T, merge func()) {
	if params == nil {
		return nil, func() {}
	}
	before, own := *params, *params
	return &own, func() {
		after := own
		*field(&after) = *field(&before)
		if !rewind.Same(&after, &before) { // other calls may be reading parameters that nobody changes
			*params = after
		}
	}
}

// ContextAccessors is [ContextField] for parameters that keep their context to themselves.
type ContextAccessors[T any, P interface {
	*T
	Context() context.Context
	WithContext(context.Context) *T
}] struct{}

// Of returns the context in params, or the background if there is none.
func (ContextAccessors[T, P]) Of(params P) context.Context {
	if params == nil {
		return context.Background()
	}
	return resilimpl.OrBackground(params.Context())
}

// With is [ContextField.With].
func (a ContextAccessors[T, P]) With(ctx context.Context, params P) (copied *T, merge func()) {
	if params == nil {
		params = new(T)
	}
	own := *params // WithContext may change what it is called on
	copied = P(&own).WithContext(ctx)
	before := *copied
	return copied, func() {
		if after := *copied; !rewind.Same(&after, &before) {
			*params = *P(&after).WithContext(a.Of(params))
		}
	}
}

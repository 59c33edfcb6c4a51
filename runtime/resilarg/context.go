package resilarg

import (
	"context"

	"github.com/resilgen/resilgen/runtime/internal/rewind"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// ContextField reaches the context in a struct of parameters, in a field or behind accessors.
type ContextField[T any] struct {
	Get func(*T) context.Context
	Set func(*T, context.Context)
}

// Of returns the context in params, or the background if there is none.
func (field ContextField[T]) Of(params *T) context.Context {
	if params == nil {
		return context.Background()
	}
	return resilimpl.OrBackground(field.Get(params))
}

// With returns a copy of params, which may be nil, that has ctx in it. When the
// attempt is over, merge passes on what it wrote to the other fields.
func (field ContextField[T]) With(ctx context.Context, params *T) (copied *T, merge func()) {
	if params == nil {
		params = new(T)
	}
	copied, merge = field.Copy(params)
	field.Set(copied, ctx)
	return copied, merge
}

// Copy is With for a method that takes a context too, and may store it in the field.
func (field ContextField[T]) Copy(params *T) (copied *T, merge func()) {
	if params == nil {
		return nil, func() {}
	}
	before, own := *params, *params
	return &own, func() {
		after, callers := own, field.Get(&before)
		// With the same context in both, only the other fields can differ.
		field.Set(&after, context.Background())
		field.Set(&before, context.Background())
		if !rewind.Same(&after, &before) { // other calls may be reading parameters that nobody changes
			field.Set(&after, callers)
			*params = after
		}
	}
}

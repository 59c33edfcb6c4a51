package probe

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Begin starts an attempt of client.method on next. Args are those of the call, but for its context.
func Begin(client, method string, next any, readonly bool, args []any) Attempt {
	frames, _ := callers()
	event := Event{Method: client + "." + method, Site: methodSite(method, frames), Type: typeName(reflect.TypeOf(next)), Mock: isMock(next)}
	event.Sent = Request{Effect: Unknown, Keys: keysOf(args)}
	if readonly {
		event.Sent.Effect, args = Reads, nil
	}
	return begin(event, frames, args, func() error {
		return &resil.Error{Client: client, Method: method, Err: fmt.Errorf("%w (%s)", resil.ErrOpen, Mark)}
	})
}

// MockLibraries are the packages whose types make a mock of a struct that holds one.
var MockLibraries = []string{"github.com/stretchr/testify/mock", "go.uber.org/mock/gomock", "github.com/golang/mock/gomock", "github.com/gojuno/minimock/v3"}

// isMock reports whether a value is one that only records calls, and answers them as it was told.
func isMock(value any) bool {
	t := pointee(reflect.TypeOf(value))
	if t.Kind() != reflect.Struct {
		return false
	}
	for i := range t.NumField() {
		field := t.Field(i)
		// moq and counterfeiter need no library. Their records are a struct of lists, and a map of them.
		isRecord := field.Name == "calls" && field.Type.Kind() == reflect.Struct && field.Type.Name() == "" || field.Type == reflect.TypeFor[map[string][][]any]()
		if isRecord || slices.Contains(MockLibraries, pointee(field.Type).PkgPath()) {
			return true
		}
	}
	return false
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func typeName(t reflect.Type) string {
	name, _, _ := strings.Cut(pointee(t).Name(), "[")
	return pointee(t).PkgPath() + "." + name
}

// Hurry takes the pauses out of the retries of the method that meets a fault. They would show nothing.
func Hurry(method string, policy resilimpl.Policy) resilimpl.Policy {
	if method == plan.Method && policy.Retry != nil {
		retry := *policy.Retry // other methods share it
		retry.Max, retry.Backoff = retry.MaxPause(), min(retry.Backoff, time.Microsecond)
		policy.Retry = &retry
	}
	return policy
}

// Covered reports whether value needs no layer: it is nil, has one of the types of wrappers, or is a decorator that holds one.
func Covered(value any, wrappers ...any) bool {
	isWrapper := func(v reflect.Value) bool {
		if v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		return v.IsValid() && slices.ContainsFunc(wrappers, func(w any) bool { return reflect.TypeOf(w) == v.Type() })
	}
	v := reflect.ValueOf(value)
	if isNil(value) || isWrapper(v) {
		return true
	}
	v = reflect.Indirect(v)
	if v.Kind() == reflect.Struct {
		for i := range v.NumField() {
			if isWrapper(v.Field(i)) {
				return true
			}
		}
	}
	return false
}

// Plain takes off the wrappers that a drill has added to value.
func Plain[T any](value T) T {
	if bare, ok := any(value).(interface{ ResilgenPlain() any }); ok {
		if plain, ok := bare.ResilgenPlain().(T); ok {
			return Plain(plain)
		}
	}
	return value
}

type originalKey struct{}

// Remember and [Original] carry a context round a wrapper that the test does not know
// of, since its mock may expect the very context that the code was given.
func Remember(ctx context.Context) context.Context {
	if ctx == nil {
		return nil
	}
	return context.WithValue(ctx, originalKey{}, ctx)
}

// Original undoes [Remember], unless the wrapper has ended ctx so that nothing is sent.
func Original(ctx context.Context) context.Context {
	if ctx != nil && ctx.Err() == nil {
		if original, ok := ctx.Value(originalKey{}).(context.Context); ok {
			return original
		}
	}
	return ctx
}

// NewRegistry returns the registry of one bare value's wrapper, so that no test feels another's breaker.
func NewRegistry() *resil.Registry {
	return resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)))
}

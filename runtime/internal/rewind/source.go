package rewind

import (
	"context"
	"io"
	"reflect"
	"slices"

	"github.com/resilgen/resilgen/runtime/internal/readable"
)

var sourceTypes = []reflect.Type{
	reflect.TypeFor[io.Reader](), reflect.TypeFor[io.Writer](), reflect.TypeFor[interface{ Next() bool }](),
	reflect.TypeFor[interface{ Next(context.Context) bool }](), reflect.TypeFor[interface{ Scan() bool }](),
}

// isSource reports whether an attempt could use a t up.
func isSource(t reflect.Type) bool {
	if t.Kind() == reflect.Chan || t.Kind() == reflect.Func && (t.CanSeq() || t.CanSeq2()) {
		return true
	}
	if t.NumMethod() == 0 {
		return false
	}
	// The names are constants, so that the linker can still drop unused methods.
	next, hasNext := t.MethodByName("Next")
	_, hasRecv := t.MethodByName("Recv")
	return slices.ContainsFunc(sourceTypes, t.Implements) || hasRecv || hasNext && next.Type.NumOut() > 1
}

// hidesSource reports whether unexported fields can hold a source. Since they may
// not be read, their types decide. A concrete buffer there is its owner's business.
func hidesSource(fields []reflect.StructField, ignored []string) bool {
	var pending []reflect.Type
	for _, field := range fields {
		if !slices.Contains(ignored, field.Name) {
			pending = append(pending, field.Type)
		}
	}
	for seen := make(map[reflect.Type]bool); len(pending) > 0; pending = pending[1:] {
		t := pending[0]
		if seen[t] {
			continue
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Interface, reflect.Func:
			if isSource(t) {
				return true
			}
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			pending = append(pending, t.Elem())
		case reflect.Struct:
			inner := readable.StructOf(t)
			for _, field := range slices.Concat(inner.Open, inner.Unexported) {
				pending = append(pending, field.Type)
			}
		default:
		}
	}
	return false
}

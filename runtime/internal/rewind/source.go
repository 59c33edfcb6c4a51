package rewind

import (
	"context"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// maxSourceDepth ends the search in a value that points back at itself.
const maxSourceDepth = 8

// holdsSource reports whether an attempt could use something up in v.
func holdsSource(v reflect.Value, depth int) bool {
	if !v.IsValid() || depth > maxSourceDepth || v.IsZero() && v.Kind() != reflect.Struct {
		return false
	}
	// Behind an unexported field, a buffer or a channel is its owner's business.
	if (v.CanInterface() || v.Kind() == reflect.Interface || v.Kind() == reflect.Func) && isSource(v.Type()) {
		return true
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return holdsSource(v.Elem(), depth+1)
	case reflect.Struct:
		for i := range v.NumField() {
			if !holdsLock(v.Type()) && holdsSource(v.Field(i), depth+1) {
				return true
			}
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		if v.Type().Elem().Kind() <= reflect.Complex128 {
			return false
		}
		for _, item := range v.Seq2() {
			if holdsSource(item, depth+1) {
				return true
			}
		}
	default:
	}
	return false
}

var sourceTypes = []reflect.Type{
	reflect.TypeFor[io.Reader](), reflect.TypeFor[io.Writer](), reflect.TypeFor[interface{ Next() bool }](),
	reflect.TypeFor[interface{ Next(context.Context) bool }](), reflect.TypeFor[interface{ Scan() bool }](),
}

func isSource(t reflect.Type) bool {
	if slices.ContainsFunc(sourceTypes, t.Implements) || t.Kind() == reflect.Chan || t.Kind() == reflect.Func && (t.CanSeq() || t.CanSeq2()) {
		return true
	}
	// The names are constants, so that the linker can still drop unused methods.
	next, hasNext := t.MethodByName("Next")
	_, hasRecv := t.MethodByName("Recv")
	return hasRecv || hasNext && next.Type.NumOut() > 1
}

var lockHolders sync.Map // of reflect.Type to bool

// holdsLock reports whether copying a t would copy a lock or an atomic value.
func holdsLock(t reflect.Type) bool {
	if t.Kind() == reflect.Array {
		return holdsLock(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	if known, ok := lockHolders.Load(t); ok {
		return known.(bool)
	}
	holds := t.PkgPath() == "sync" || strings.HasPrefix(t.PkgPath(), "sync/")
	for i := range t.NumField() {
		holds = holds || holdsLock(t.Field(i).Type)
	}
	lockHolders.Store(t, holds)
	return holds
}

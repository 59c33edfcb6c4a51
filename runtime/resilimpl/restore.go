package resilimpl

import (
	"context"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Restored is the [Argument] for a parameter that an attempt may fill in, or
// whose type does not show all that it holds. What v points at is put back
// before another attempt. There is none if v holds a reader or a source, or if
// a map that had entries or a struct further on has changed.
func Restored(v any) Argument {
	r := &restored{value: reflect.ValueOf(v)}
	r.save(r.value, 0)
	return r
}

type restored struct {
	value    reflect.Value
	pointees []savedPointee
	maps     []savedMap
}

type savedPointee struct {
	target, before reflect.Value
	shared         bool // other goroutines may use it, so it is only compared
}

type savedMap struct {
	target reflect.Value
	before [][2]reflect.Value // its keys and values
}

func (m savedMap) changed() bool {
	return m.target.Len() != len(m.before) ||
		m.target.CanInterface() && slices.ContainsFunc(m.before, func(e [2]reflect.Value) bool { return !same(m.target.MapIndex(e[0]), e[1]) })
}

// maxSavedDepth bounds the pointers that are followed, one behind the other.
const maxSavedDepth = 3

func (r *restored) save(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Pointer:
		target := v.Elem()
		collection := target.Kind() == reflect.Slice || target.Kind() == reflect.Map
		if !target.CanSet() || holdsLock(target.Type()) || depth >= maxSavedDepth || depth > 0 && !collection && target.Kind() != reflect.Struct {
			return
		}
		before := reflect.New(target.Type()).Elem()
		before.Set(target)
		r.pointees = append(r.pointees, savedPointee{target, before, depth > 0 && !collection})
		r.save(before, depth+1)
	case reflect.Map:
		if !v.IsNil() {
			saved := savedMap{target: v}
			for key, value := range v.Seq2() {
				saved.before = append(saved.before, [2]reflect.Value{key, value})
			}
			r.maps = append(r.maps, saved)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			r.save(v.Field(i), max(depth, 1))
		}
	default:
	}
}

func (r *restored) Reusable() bool {
	for _, m := range r.maps {
		if m.changed() && (m.before != nil || !m.target.CanInterface()) {
			return false
		}
	}
	for _, p := range r.pointees {
		if p.shared && !same(p.target, p.before) {
			return false
		}
	}
	return !holdsSource(r.value, 0)
}

// Rewind writes only what has changed, because other calls may be reading the same input.
func (r *restored) Rewind() bool {
	if !r.Reusable() {
		return false
	}
	for _, m := range r.maps {
		if m.changed() {
			m.target.Clear()
		}
	}
	for _, p := range r.pointees {
		if !same(p.target, p.before) {
			p.target.Set(p.before)
		}
	}
	return true
}

func (*restored) Finish() {}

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
	for _, source := range sourceTypes {
		if t.Implements(source) {
			return true
		}
	}
	if t.Kind() == reflect.Chan || t.Kind() == reflect.Func && (t.CanSeq() || t.CanSeq2()) {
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

// same reports whether b is a shallow copy of a. Unlike ==, it takes any type.
func same(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return a.IsValid() == b.IsValid() && !a.IsValid()
	}
	switch a.Kind() {
	case reflect.Struct:
		for i := range a.NumField() {
			if !same(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Array:
		for i := range a.Len() {
			if !same(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return true
	case reflect.Interface:
		return same(a.Elem(), b.Elem())
	case reflect.Slice:
		return a.Pointer() == b.Pointer() && a.Len() == b.Len()
	case reflect.Map, reflect.Func:
		return a.Pointer() == b.Pointer()
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	default:
		return a.Equal(b)
	}
}

// Package readable says which parts of a caller's value the wrapper may read.
//
// A read that races with a write to a map kills the process, so the wrapper
// keeps to what any other package could read without asking: the exported fields
// of structs that have no lock. The answers depend on types alone.
package readable

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Struct sorts the fields of one struct type. One with a lock has no fields in either list.
type Struct struct {
	Locked           bool
	Open, Unexported []reflect.StructField
}

var structs sync.Map // of reflect.Type to *Struct

// StructOf sorts the fields of t, which is a struct.
func StructOf(t reflect.Type) *Struct {
	if known, ok := structs.Load(t); ok {
		return known.(*Struct)
	}
	s := &Struct{Locked: holdsLock(t)}
	for i := 0; i < t.NumField() && !s.Locked; i++ {
		// An embedded struct lends its exported fields, whatever its own name is.
		if field := t.Field(i); field.IsExported() || field.Anonymous && pointee(field.Type).Kind() == reflect.Struct {
			s.Open = append(s.Open, field)
		} else {
			s.Unexported = append(s.Unexported, field)
		}
	}
	structs.Store(t, s)
	return s
}

var locker = reflect.TypeFor[sync.Locker]()

// holdsLock reports whether a t is, holds or points directly at something that goroutines synchronise on.
func holdsLock(t reflect.Type) bool {
	if isLock(pointee(t)) {
		return true
	}
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && holdsLock(t.Elem()) // a Protobuf message has an empty one, for go vet
	case reflect.Struct:
		for i := range t.NumField() {
			// A private channel may be a semaphore, or lead to the goroutine that owns the rest.
			if field := t.Field(i); holdsLock(field.Type) || field.Type.Kind() == reflect.Chan && !field.IsExported() {
				return true
			}
		}
	default:
	}
	return false
}

func isLock(t reflect.Type) bool {
	return t.PkgPath() == "sync" || strings.HasPrefix(t.PkgPath(), "sync/") || t.Implements(locker) || reflect.PointerTo(t).Implements(locker)
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// Seen holds the pointers, slices and maps that a walk has followed, so that it
// ends in a cycle and takes a shared part once. The zero value is ready.
type Seen struct {
	// Most values have few, and need no map.
	few    [8]reference
	fewLen int
	more   map[reference]struct{}
}

// reference has a type and a length, because a struct has the address of its first field, and a slice that of its start.
type reference struct {
	at     unsafe.Pointer
	of     reflect.Type
	length int
}

// First reports whether v, which is a pointer, a slice or a map, is neither nil nor followed before.
func (s *Seen) First(v reflect.Value) bool {
	r := reference{at: v.UnsafePointer(), of: v.Type()}
	if v.Kind() == reflect.Slice {
		r.length = v.Len()
	}
	if _, seen := s.more[r]; seen || v.IsNil() || slices.Contains(s.few[:s.fewLen], r) {
		return false
	}
	switch {
	case s.fewLen < len(s.few):
		s.few[s.fewLen] = r
		s.fewLen++
	case s.more == nil:
		s.more = map[reference]struct{}{r: {}}
	default:
		s.more[r] = struct{}{}
	}
	return true
}

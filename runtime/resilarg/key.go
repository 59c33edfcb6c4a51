package resilarg

import (
	"hash/maphash"
	"reflect"
	"sync"

	"github.com/resilgen/resilgen/runtime/internal/valuekey"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

var keySeed = maphash.MakeSeed()

// NonZero reports whether v differs from its type's zero value.
func NonZero[T comparable](v T) bool {
	var zero T
	return v != zero
}

// KeyOf returns the key of a per= expression. It is a 64-bit hash under a random
// seed, so a key costs the same whatever its size and the registry holds no user
// data. A pointer in v stands for what it points at. A zero value has the zero
// key, as does a field behind a nil pointer.
func KeyOf[T comparable](v T) resilimpl.Key {
	switch {
	case !NonZero(v):
		return 0
	case holdsPointer(reflect.TypeFor[T]()):
		return keyThroughPointers(v)
	}
	return resilimpl.Key(maphash.Comparable(keySeed, v))
}

// pointerHolders remembers what holdsPointer has found for structs.
var pointerHolders sync.Map

func holdsPointer(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Interface:
		return true
	case reflect.Array:
		return holdsPointer(t.Elem())
	case reflect.Struct:
		if known, ok := pointerHolders.Load(t); ok {
			return known.(bool)
		}
		holds := false
		for i := range t.NumField() {
			holds = holds || holdsPointer(t.Field(i).Type)
		}
		pointerHolders.Store(t, holds)
		return holds
	}
	return false
}

func keyThroughPointers[T any](v T) resilimpl.Key {
	// The generator refuses a type that leads back to itself, but cannot see through a type parameter.
	const mostPointers = 8
	return resilimpl.Key(maphash.Bytes(keySeed, valuekey.Append(make([]byte, 0, 64), reflect.ValueOf(v), mostPointers)))
}

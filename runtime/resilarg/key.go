package resilarg

import (
	"hash/maphash"
	"reflect"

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
	switch kind := reflect.TypeFor[T]().Kind(); {
	case !NonZero(v):
		return 0
	case kind == reflect.String, kind <= reflect.Complex128:
		return resilimpl.Key(maphash.Comparable(keySeed, v))
	}
	return keyThroughPointers(v)
}

func keyThroughPointers[T any](v T) resilimpl.Key {
	// The generator refuses a type that leads back to itself, but cannot see through a type parameter.
	const mostPointers = 8
	return resilimpl.Key(maphash.Bytes(keySeed, valuekey.Append(make([]byte, 0, 64), reflect.ValueOf(v), mostPointers)))
}

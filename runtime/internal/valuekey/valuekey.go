// Package valuekey writes a value whose type generated code cannot take apart
// as bytes that are equal only for equal values.
package valuekey

import (
	"encoding/binary"
	"math"
	"reflect"
)

// Append adds v to key. A pointer stands for what it points at, so long as it is
// among the first so many of a chain. Numbers count by their bits.
func Append(key []byte, v reflect.Value, pointers int) []byte {
	switch kind := v.Kind(); {
	case v.CanInt():
		return binary.AppendVarint(key, v.Int())
	case v.CanUint():
		return binary.AppendUvarint(key, v.Uint())
	case v.CanFloat():
		return appendFloat(key, v.Float())
	case v.CanComplex():
		return appendFloat(appendFloat(key, real(v.Complex())), imag(v.Complex()))
	case kind == reflect.String:
		return append(binary.AppendUvarint(key, uint64(v.Len())), v.String()...)
	case kind == reflect.Bool, kind == reflect.Pointer, kind == reflect.Interface:
		if v.IsZero() {
			return append(key, 0)
		}
		key = append(key, 1)
		if kind != reflect.Bool && pointers > 0 {
			return Append(key, v.Elem(), pointers-1)
		}
	case kind == reflect.Array, kind == reflect.Slice:
		key = binary.AppendUvarint(key, uint64(v.Len()))
		for i := range v.Len() {
			key = Append(key, v.Index(i), pointers)
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			key = Append(key, v.Field(i), pointers)
		}
	default: // a channel, or the like, which is known by its address
		return binary.AppendUvarint(key, uint64(v.Pointer()))
	}
	return key
}

func appendFloat(key []byte, v float64) []byte { return binary.AppendUvarint(key, math.Float64bits(v)) }

package rewind

import (
	"hash/maphash"
	"math"
	"reflect"
	"slices"
)

// Unchanged watches an argument that an attempt may write to, or whose type does
// not show all that it holds. It is fit for another attempt while it is as it
// was, and holds no reader, writer or source.
type Unchanged struct {
	value  reflect.Value
	tokens []string
	before uint64
}

// NewUnchanged watches v. Tokens name the fields into which a library writes an
// idempotency token, which the next attempt has to send again.
func NewUnchanged(v any, tokens []string) *Unchanged {
	value := reflect.ValueOf(v)
	return &Unchanged{value, tokens, fingerprint(value, followedPointers, tokens)}
}

// Reusable reports whether the argument is as it was.
func (u *Unchanged) Reusable() bool {
	return fingerprint(u.value, followedPointers, u.tokens) == u.before && !holdsSource(u.value, 0)
}

// Rewind writes nothing: what an attempt has put there may be what makes it safe to repeat.
func (*Unchanged) Rewind() bool { return true }

// Finish has nothing to do.
func (*Unchanged) Finish() {}

// Same reports whether *b is a shallow copy of *a. Unlike ==, it takes any type.
func Same[T any](a, b *T) bool {
	return fingerprint(reflect.ValueOf(a).Elem(), 0, nil) == fingerprint(reflect.ValueOf(b).Elem(), 0, nil)
}

// followedPointers bounds the pointers and maps that are followed, one behind the other.
const followedPointers = 3

var seed = maphash.MakeSeed()

// fingerprint hashes v. A slice counts by its place and
// length alone, so that a large batch costs a healthy call nothing.
func fingerprint(v reflect.Value, pointers int, tokens []string) (sum uint64) {
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
	case kind == reflect.String:
		return maphash.String(seed, v.String())
	case kind == reflect.Bool:
		return maphash.Comparable(seed, v.Bool())
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return math.Float64bits(v.Float()) // so that NaN is the same as itself
	case v.CanComplex():
		return mix(math.Float64bits(real(v.Complex())), math.Float64bits(imag(v.Complex())))
	case kind == reflect.Interface:
		return fingerprint(v.Elem(), pointers, tokens)
	case kind == reflect.Slice:
		return mix(uint64(v.Pointer()), uint64(v.Len()))
	case kind == reflect.Array:
		for i := range v.Len() {
			sum = mix(sum, fingerprint(v.Index(i), pointers, tokens))
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if tokens == nil || !slices.Contains(tokens, v.Type().Field(i).Name) {
				sum = mix(sum, fingerprint(v.Field(i), pointers, tokens))
			}
		}
	case kind == reflect.Map && pointers > 0:
		for entry := v.MapRange(); entry.Next(); { // added up, because the order varies
			sum += mix(fingerprint(entry.Key(), 0, nil), fingerprint(entry.Value(), 0, tokens))
		}
		return mix(uint64(v.Pointer()), sum)
	case kind == reflect.Pointer && pointers > 0 && !v.IsNil() && v.CanInterface() && !holdsLock(v.Type().Elem()):
		// What is unexported, or has a lock, is its owner's business, and other goroutines may be writing to it.
		return mix(uint64(v.Pointer()), fingerprint(v.Elem(), pointers-1, tokens))
	default:
		return uint64(v.Pointer())
	}
	return sum
}

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

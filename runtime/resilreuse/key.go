package resilreuse

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"reflect"
	"slices"
	"time"
)

// Key is who is asking, and the value of every argument. Generated code adds
// them in the order of their types, and no value's bytes are the start of
// another's, so two keys are equal only if all their values are.
type Key struct {
	bytes  []byte
	bypass bool
	depth  int

	first  [48]byte // a short key needs no more memory
	copier Copier   // nor does the copy that is kept
}

// Key starts the key of a call whose answer is the same for everyone.
func (w Wrapper) Key() *Key {
	k := new(Key)
	k.bytes = binary.AppendUvarint(k.first[:0], w.id)
	return k
}

// For adds who is asking. If nobody is known to be, nothing is kept, served or shared.
func (k *Key) For(who string) {
	k.BypassIf(who == "")
	k.String(who)
}

// BypassIf marks a call whose answer depends on more than its key.
func (k *Key) BypassIf(bypass bool) { k.bypass = k.bypass || bypass }

// Uint adds an unsigned integer.
func (k *Key) Uint(v uint64) { k.bytes = binary.AppendUvarint(k.bytes, v) }

// Int adds a signed integer.
func (k *Key) Int(v int64) { k.bytes = binary.AppendVarint(k.bytes, v) }

// Float adds a number by its bits, so that NaN equals itself and -0 is not 0.
func (k *Key) Float(v float64) { k.Uint(math.Float64bits(v)) }

// Complex adds a complex number.
func (k *Key) Complex(v complex128) {
	k.Float(real(v))
	k.Float(imag(v))
}

// Bool adds v and returns it, so that it can say whether a pointer is followed.
func (k *Key) Bool(v bool) bool {
	if v {
		k.Uint(1)
	} else {
		k.Uint(0)
	}
	return v
}

// String adds a string.
func (k *Key) String(v string) {
	k.Uint(uint64(len(v)))
	k.bytes = append(k.bytes, v...)
}

// Len starts a slice or a map. A nil one is not an empty one.
func (k *Key) Len(n int, isNil bool) {
	if !k.Bool(isNil) {
		k.Uint(uint64(n))
	}
}

// Bytes adds a slice of bytes.
func (k *Key) Bytes(v []byte) {
	k.Len(len(v), v == nil)
	k.bytes = append(k.bytes, v...)
}

// Header adds a request's headers.
func (k *Key) Header(header map[string][]string) {
	if len(header) == 0 {
		header = nil
	}
	for name, values := range Entries(k, header) {
		k.String(name)
		k.Len(len(values), false)
		for _, value := range values {
			k.String(value)
		}
	}
}

// Time adds an instant and its zone.
func (k *Key) Time(v time.Time) {
	_, offset := v.Zone()
	k.Int(v.Unix())
	k.Int(int64(v.Nanosecond()))
	k.Int(int64(offset))
	k.String(v.Location().String())
}

// maxDepth is where a value is taken to point back at itself.
const maxDepth = 1000

// Enter starts a value of a recursive type, and reports whether to go on. A cycle has no key.
func (k *Key) Enter() bool {
	k.depth++
	k.BypassIf(k.depth > maxDepth)
	return !k.bypass
}

// Leave ends what Enter started.
func (k *Key) Leave() { k.depth-- }

// Entries ranges over a map. What the loop adds to k is sorted afterwards, so
// that the order of a map makes no difference.
func Entries[M ~map[K]V, K comparable, V any](k *Key, m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		k.Len(len(m), m == nil)
		start := len(k.bytes)
		entries := make([][]byte, 0, len(m))
		for key, value := range m {
			if !yield(key, value) {
				return
			}
			entries = append(entries, bytes.Clone(k.bytes[start:]))
			k.bytes = k.bytes[:start]
		}
		slices.SortFunc(entries, bytes.Compare)
		for _, entry := range entries {
			k.bytes = append(k.bytes, entry...)
		}
	}
}

// Flat adds a value that generated code cannot take apart, and that holds no
// pointer: another package's struct with unexported fields, or a type parameter.
func (k *Key) Flat(v any) { k.flat(reflect.ValueOf(v)) }

func (k *Key) flat(v reflect.Value) {
	switch {
	case v.CanInt():
		k.Int(v.Int())
	case v.CanUint():
		k.Uint(v.Uint())
	case v.CanFloat():
		k.Float(v.Float())
	case v.CanComplex():
		k.Complex(v.Complex())
	case v.Kind() == reflect.Bool:
		k.Bool(v.Bool())
	case v.Kind() == reflect.String:
		k.String(v.String())
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			k.flat(v.Index(i))
		}
	default:
		for i := range v.NumField() {
			k.flat(v.Field(i))
		}
	}
}

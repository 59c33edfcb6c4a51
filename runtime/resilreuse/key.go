package resilreuse

import (
	"bytes"
	"encoding/binary"
	"iter"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/internal/valuekey"
)

// Key is who is asking, and the value of every argument. Generated code adds
// them in the order of their types, and no value's bytes are the start of
// another's, so two keys are equal only if all their values are.
type Key struct {
	bytes  []byte
	bypass bool
	depth  int32

	// The rest is here so that a call needs one allocation and not five.
	wrapper  *Wrapper
	method   *Method
	subjects []Subject
	values   *Values // of the arguments; nil if no write forgets by them
	watch    marks.Scope
	flight   flight
	first    [48]byte
}

// Key starts the key of a call whose answer is the same for everyone.
func (w *Wrapper) Key(m *Method) *Key {
	k := &Key{wrapper: w, method: m}
	k.bytes = binary.AppendUvarint(k.first[:0], w.id)
	return k
}

// text is for a key that is complete, and so never changes again.
func (k *Key) text() string { return unsafe.String(unsafe.SliceData(k.bytes), len(k.bytes)) }

// About says what the call is about, as one kind of write would say it.
func (k *Key) About(subject Subject) { k.subjects = append(k.subjects, subject) }

// Has gives the values of the arguments, and asks for those of the result, for [Wrapper.Named].
func (k *Key) Has(values Values) { k.values = &values }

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

// tracing matches the headers that say which request a call is part of, and not who asks or what.
var tracing = []string{
	"traceparent", "tracestate", "b3", "x-b3-", "uber-trace-id", "ot-tracer-", "grpc-trace-bin", "sentry-trace",
	"x-cloud-trace-context", "x-amzn-trace-id", "x-datadog-", "x-request-id", "x-correlation-id",
}

// Header adds a request's headers or metadata, which may hold credentials or a tenant.
func (k *Key) Header(header map[string][]string) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		lower := strings.ToLower(name)
		if slices.ContainsFunc(tracing, func(t string) bool { return lower == t || strings.HasSuffix(t, "-") && strings.HasPrefix(lower, t) }) {
			continue
		}
		k.Bool(true)
		k.String(name)
		k.Uint(uint64(len(header[name])))
		for _, value := range header[name] {
			k.String(value)
		}
	}
	k.Bool(false)
}

// Time adds an instant and its zone.
func (k *Key) Time(v time.Time) {
	k.Int(v.Unix())
	k.Int(int64(v.Nanosecond()))
	k.Location(v.Location())
}

// Location adds a zone by its rules, since two zones may have one name.
func (k *Key) Location(zone *time.Location) {
	if !k.Bool(zone == time.UTC) && !k.Bool(zone == time.Local) {
		k.Opaque(zone)
	}
}

// A value that is nested more deeply is taken to point back at itself. One that shares
// its parts may have a key far larger than itself, which is given up at maxLength.
const maxDepth, maxLength = 1000, 4 << 20

// Enter starts a value of a type with a function of its own, and reports whether to go on.
func (k *Key) Enter() bool {
	k.depth++
	k.BypassIf(k.depth > maxDepth || len(k.bytes) > maxLength)
	return !k.bypass
}

// Leave ends what Enter started.
func (k *Key) Leave() { k.depth-- }

// Entries ranges over a map. What the loop adds to k is sorted afterwards, so
// that the order of a map makes no difference.
func Entries[M ~map[K]V, K comparable, V any](k *Key, m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		k.Len(len(m), m == nil)
		start, end := len(k.bytes), len(k.bytes)
		entries := make([][]byte, 0, len(m))
		for key, value := range m {
			if !yield(key, value) {
				return
			}
			entries, end = append(entries, bytes.Clone(k.bytes[end:])), len(k.bytes)
		}
		slices.SortFunc(entries, bytes.Compare)
		k.bytes = k.bytes[:start]
		for _, entry := range entries {
			k.bytes = append(k.bytes, entry...)
		}
	}
}

// Opaque adds all of a value that generated code cannot take apart: a type
// parameter, or another package's struct with unexported fields. It holds no
// map, interface or cycle.
func (k *Key) Opaque(v any) { k.bytes = valuekey.Append(k.bytes, reflect.ValueOf(v), math.MaxInt) }

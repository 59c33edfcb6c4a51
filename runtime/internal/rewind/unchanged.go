package rewind

import (
	"hash/maphash"
	"math"
	"math/big"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/resilgen/resilgen/runtime/internal/readable"
)

// Unchanged watches an argument that an attempt may write to, or whose type does
// not show all that it holds. It is fit for another attempt while all that may
// be read of it is as it was, and it holds no reader, writer or source.
type Unchanged struct {
	value   reflect.Value
	ignored []string
	before  uint64
}

// NewUnchanged watches v, but for the fields with the ignored names: those that
// get an idempotency token, and readers that are wound back.
func NewUnchanged(v any, ignored []string) *Unchanged {
	u := &Unchanged{value: reflect.ValueOf(v), ignored: ignored}
	d := digest{ignored: ignored}
	u.before = d.whole(u.value)
	return u
}

// Reusable reports whether the argument is as it was.
func (u *Unchanged) Reusable() bool {
	d := digest{ignored: u.ignored, findsSources: true}
	return d.whole(u.value) == u.before && !d.hasSource
}

// Rewind writes nothing: what an attempt has put there may be what makes it safe to repeat.
func (*Unchanged) Rewind() bool { return true }

// Finish has nothing to do.
func (*Unchanged) Finish() {}

// digest hashes all that may be read of a value. Each pointer, slice and map
// counts where it stands by its address, and what it leads to is added to the
// total once. So neither a cycle nor the order of a map changes the result.
type digest struct {
	ignored      []string
	findsSources bool // only a call that has failed pays for that

	total     uint64
	seen      readable.Seen
	hasSource bool
}

func (d *digest) whole(v reflect.Value) uint64 {
	own := d.of(v)
	return own + d.total
}

func (d *digest) of(v reflect.Value) (sum uint64) {
	if !v.IsValid() {
		return 0
	}
	if d.findsSources && isSource(v.Type()) && (v.Kind() == reflect.Struct || !v.IsZero()) {
		d.hasSource = true
	}
	switch v.Kind() {
	case reflect.Interface:
		return d.of(v.Elem())
	case reflect.Array:
		return d.elements(v)
	case reflect.Struct:
		return d.fields(v)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		sum = shallow(v)
		if d.seen.First(v) {
			behind := d.behind(v)
			d.total += mix(sum, behind)
		}
		return sum
	default:
		return shallow(v)
	}
}

// behind hashes what a pointer, a slice or a map leads to.
func (d *digest) behind(v reflect.Value) (sum uint64) {
	switch elem := v.Type().Elem(); {
	case v.Kind() == reflect.Pointer:
		return d.of(v.Elem())
	case v.Kind() == reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			sum += mix(d.of(entry.Key()), d.of(entry.Value()))
		}
		return sum
	case elem.Kind() <= reflect.Complex128: // numbers, which may be many, are hashed as one piece of memory
		return maphash.Bytes(seed, unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(elem.Size())))
	}
	return d.elements(v)
}

func (d *digest) elements(v reflect.Value) (sum uint64) {
	for i := range v.Len() {
		sum = mix(sum, d.of(v.Index(i)))
	}
	return sum
}

var timeType, bigIntType = reflect.TypeFor[time.Time](), reflect.TypeFor[big.Int]()

func (d *digest) fields(v reflect.Value) (sum uint64) {
	// These two are plain values, although their fields are unexported.
	switch v.Type() {
	case timeType:
		return shallow(v)
	case bigIntType:
		n := v.Interface().(big.Int)
		return mix(uint64(n.Sign()), maphash.Bytes(seed, n.Bytes()))
	}
	fields := readable.StructOf(v.Type())
	for _, field := range fields.Open {
		if !slices.Contains(d.ignored, field.Name) {
			sum = mix(sum, d.of(v.Field(field.Index[0])))
		}
	}
	if d.findsSources && hidesSource(fields.Unexported, d.ignored) {
		d.hasSource = true
	}
	return sum
}

// Same reports whether *b is a shallow copy of *a. Unlike ==, it takes any type.
func Same[T any](a, b *T) bool {
	return shallow(reflect.ValueOf(a).Elem()) == shallow(reflect.ValueOf(b).Elem())
}

var seed = maphash.MakeSeed()

// shallow hashes what an assignment of v would copy.
func shallow(v reflect.Value) (sum uint64) {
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
		return shallow(v.Elem())
	case kind == reflect.Slice:
		return mix(uint64(v.Pointer()), uint64(v.Len()))
	case kind == reflect.Array:
		for i := range v.Len() {
			sum = mix(sum, shallow(v.Index(i)))
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			sum = mix(sum, shallow(v.Field(i)))
		}
	default:
		return uint64(v.Pointer())
	}
	return sum
}

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

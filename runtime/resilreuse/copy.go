package resilreuse

import (
	"iter"
	"maps"
	"math/big"
	"reflect"
	"strings"
	"unsafe"
)

// A Copier follows one deep copy. Generated code starts from a shallow copy, and
// replaces each pointer, slice, map and string in it with the functions here.
// What is shared within the original is shared within the copy, so cycles are
// kept and nothing is copied twice.
type Copier struct {
	// room is set for a copy that is kept. That one also gets strings of its own,
	// since a short string may hold on to a long one, and its bytes are added up.
	room, bytes int

	// Most values have few pointers, and need no map.
	few    [4]copied
	fewLen int
	more   map[origin]unsafe.Pointer
}

// origin is a piece of the original. A struct has the address of its first field, but not its size.
type origin struct {
	at     unsafe.Pointer
	length int // of a slice or a string, or else one of the constants below
	size   int
}

const (
	pointedAt = -1 - iota
	mapped
	measured
	cloned
)

type copied struct {
	origin
	to unsafe.Pointer
}

func (c *Copier) find(o origin) unsafe.Pointer {
	for _, known := range c.few[:c.fewLen] {
		if known.origin == o {
			return known.to
		}
	}
	return c.more[o]
}

func (c *Copier) note(o origin, to unsafe.Pointer) {
	switch {
	case c.fewLen < len(c.few):
		c.few[c.fewLen] = copied{o, to}
		c.fewLen++
	case c.more == nil:
		c.more = map[origin]unsafe.Pointer{o: to}
	default:
		c.more[o] = to
	}
}

func sizeOf[T any]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

// Keeps reports whether the copy is to be kept, so that its memory matters.
func (c *Copier) Keeps() bool { return c.room > 0 }

// Count adds one allocation. It reports false once the copy has outgrown its room, and will be thrown away.
func (c *Copier) Count(bytes int) (fits bool) {
	const smallest = 16 // the allocator packs smaller things together, and any of them holds on to all
	c.bytes += (bytes + smallest - 1) / smallest * smallest
	return !c.Keeps() || c.bytes <= c.room
}

// Pointer points *p at a shallow copy of its target, and reports whether that is a new one.
func Pointer[P ~*T, T any](c *Copier, p *P) bool {
	o := origin{unsafe.Pointer((*T)(*p)), pointedAt, sizeOf[T]()}
	if known := c.find(o); known != nil {
		*p = (*T)(known)
		return false
	}
	if *p == nil || !c.Count(o.size) {
		return false
	}
	target := **p
	c.note(o, unsafe.Pointer(&target))
	*p = &target
	return true
}

// Replace puts in *p, which is a pointer, the copy that clone makes of it. It reports whether that is a new one.
func Replace[P any](c *Copier, p *P, clone func(P) P) bool {
	address := (*unsafe.Pointer)(unsafe.Pointer(p))
	o := origin{*address, cloned, 0}
	if known := c.find(o); known != nil {
		*address = known
		return false
	}
	*p = clone(*p)
	c.note(o, *address)
	return true
}

// Slice replaces *s by a shallow copy without spare capacity, and reports whether that is a new one.
func Slice[S ~[]E, E any](c *Copier, s *S) bool {
	o := origin{unsafe.Pointer(unsafe.SliceData(*s)), len(*s), sizeOf[E]()}
	if known := c.find(o); known != nil {
		*s = unsafe.Slice((*E)(known), o.length)
		return false
	}
	if *s == nil || !c.Count(o.length*o.size) {
		return false
	}
	*s = append(make(S, 0, len(*s)), *s...)
	c.note(o, unsafe.Pointer(unsafe.SliceData(*s)))
	return true
}

// longString is the length from which it pays to look for an earlier copy.
const longString = 128

// String gives a copy that is kept a string of its own.
func String[S ~string](c *Copier, s *S) {
	if !c.Keeps() {
		return
	}
	o := origin{unsafe.Pointer(unsafe.StringData(string(*s))), len(*s), 0}
	if o.length >= longString && c.find(o) != nil {
		*s = S(unsafe.String((*byte)(c.find(o)), o.length))
	} else if c.Count(o.length) {
		*s = S(strings.Clone(string(*s)))
		if o.length >= longString {
			c.note(o, unsafe.Pointer(unsafe.StringData(string(*s))))
		}
	}
}

// Map replaces *m, whose keys and values hold nothing to copy, by a copy.
func Map[M ~map[K]V, K comparable, V any](c *Copier, m *M) {
	if original := newMap(c, m); original != nil {
		maps.Copy(*m, original)
	}
}

// MapEntries replaces *m by a copy, to which each entry is added as the loop leaves it.
func MapEntries[M ~map[K]V, K comparable, V any](c *Copier, m *M) iter.Seq2[*K, *V] {
	return func(yield func(*K, *V) bool) {
		var key K
		var value V
		for key, value = range newMap(c, m) {
			if !yield(&key, &value) {
				return
			}
			(*m)[key] = value
		}
	}
}

// newMap puts an empty map in *m, and returns the one to fill it from. That is nil if there is nothing to do.
func newMap[M ~map[K]V, K comparable, V any](c *Copier, m *M) (original M) {
	const header, group = 48, 8                     // a map has room for a group at least, and is about half full
	address := (*unsafe.Pointer)(unsafe.Pointer(m)) // a map value is a pointer
	o := origin{*address, mapped, 0}
	if known := c.find(o); known != nil {
		*address = known
		return nil
	}
	if *m == nil || !c.Count(header+max(group, 2*len(*m))*(1+sizeOf[K]()+sizeOf[V]())) {
		return nil
	}
	original, *m = *m, make(M, len(*m))
	c.note(o, *address)
	return original
}

// BigInt gives *n digits of its own.
func BigInt(c *Copier, n *big.Int) {
	*n = *new(big.Int).Set(n)
	c.Count(cap(n.Bits()) * sizeOf[big.Word]())
}

// Opaque is for a value that generated code cannot take apart, and that is
// immutable or has been cloned. It counts what *v refers to.
func Opaque[T any](c *Copier, v *T) {
	if c.Keeps() {
		c.measure(reflect.ValueOf(v).Elem(), true)
	}
}

// Header counts headers that have been copied.
func (c *Copier) Header(header map[string][]string) { Opaque(c, &header) }

// measure counts what v refers to. Own says that v is a part of the copy
// itself, and not of something that the copy points at and may share.
func (c *Copier) measure(v reflect.Value, own bool) {
	switch kind := v.Kind(); {
	case kind == reflect.String && own:
		String(c, (*string)(v.Addr().UnsafePointer()))
	case kind == reflect.String:
		c.Count(v.Len())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			c.measure(v.Field(i), own)
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			c.measure(v.Index(i), own)
		}
	case kind == reflect.Interface:
		// A pointer in an interface may lead anywhere, such as to a connection in use.
		if !v.IsNil() && v.Elem().Kind() != reflect.Pointer && c.Count(int(v.Elem().Type().Size())) {
			c.measure(v.Elem(), false)
		}
	case kind == reflect.Pointer:
		// A time's location is shared by all, and may be loading.
		if v.Type().Elem().PkgPath() != "time" && c.countOnce(v, int(v.Type().Elem().Size())) {
			c.measure(v.Elem(), false)
		}
	case kind == reflect.Slice:
		if elem := v.Type().Elem(); c.countOnce(v, v.Cap()*int(elem.Size())) && elem.Kind() > reflect.Complex128 {
			for i := range v.Len() {
				c.measure(v.Index(i), false)
			}
		}
	case kind == reflect.Map:
		if c.countOnce(v, max(8, 2*v.Len())*int(v.Type().Key().Size()+v.Type().Elem().Size())) {
			for key, value := range v.Seq2() {
				c.measure(key, false)
				c.measure(value, false)
			}
		}
	}
}

// countOnce reports whether what v refers to is new, and still fits.
func (c *Copier) countOnce(v reflect.Value, bytes int) bool {
	o := origin{v.UnsafePointer(), measured, bytes}
	if v.IsNil() || c.find(o) != nil {
		return false
	}
	c.note(o, o.at)
	return c.Count(bytes)
}

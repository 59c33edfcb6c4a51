package resilreuse

import (
	"maps"
	"math/big"
	"reflect"
	"unsafe"
)

// A Copier follows one deep copy, and adds up the memory that it takes.
// Generated code starts from a shallow copy, and replaces each pointer, slice
// and map in it with the functions here.
type Copier struct {
	bytes  int
	copies map[any]any // by original pointer; nil unless the type is recursive
}

func sizeOf[T any]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

// Count adds memory that the copy refers to, such as a string's.
func (c *Copier) Count(bytes int) { c.bytes += bytes }

// ExpectCycles makes the copy of a pointer that was met before the same pointer again.
func (c *Copier) ExpectCycles() {
	if c.copies == nil {
		c.copies = make(map[any]any)
	}
}

// Pointer points *p at a shallow copy of its target, and reports whether that is a new one.
func Pointer[P ~*T, T any](c *Copier, p *P) bool {
	if *p == nil {
		return false
	}
	if known, ok := c.copies[*p]; ok {
		*p = known.(P)
		return false
	}
	copied := **p
	if c.bytes += sizeOf[T](); c.copies != nil {
		c.copies[*p] = P(&copied)
	}
	*p = &copied
	return true
}

// Slice replaces *s by a shallow copy.
func Slice[S ~[]E, E any](c *Copier, s *S) {
	if *s != nil {
		*s = append(make(S, 0, len(*s)), *s...)
		c.bytes += len(*s) * sizeOf[E]()
	}
}

// Map replaces *m by a shallow copy.
func Map[M ~map[K]V, K comparable, V any](c *Copier, m *M) {
	const header, group = 48, 8 // a map has room for a group at least, and is about half full
	if *m != nil {
		*m = maps.Clone(*m)
		c.bytes += header + max(group, 2*len(*m))*(1+sizeOf[K]()+sizeOf[V]())
	}
}

// BigInt gives *n digits of its own.
func BigInt(c *Copier, n *big.Int) {
	*n = *new(big.Int).Set(n)
	c.bytes += n.BitLen() / 8
}

// Measure counts what v refers to, where generated code cannot reach it.
func (c *Copier) Measure(v any) { c.measure(reflect.ValueOf(v), make(map[uintptr]bool)) }

func (c *Copier) measure(v reflect.Value, seen map[uintptr]bool) {
	switch v.Kind() {
	case reflect.String:
		c.bytes += v.Len()
	case reflect.Interface:
		// A pointer in an interface may lead anywhere, such as to a connection in use.
		if !v.IsNil() && v.Elem().Kind() != reflect.Pointer {
			c.bytes += int(v.Elem().Type().Size())
			c.measure(v.Elem(), seen)
		}
	case reflect.Pointer:
		// A time's location is shared by all, and may be loading.
		if !v.IsNil() && !seen[v.Pointer()] && v.Type().Elem().PkgPath() != "time" {
			seen[v.Pointer()] = true
			c.bytes += int(v.Type().Elem().Size())
			c.measure(v.Elem(), seen)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			c.measure(v.Field(i), seen)
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		if c.bytes += v.Len() * int(v.Type().Elem().Size()); v.Kind() != reflect.Map && v.Type().Elem().Kind() <= reflect.Complex128 {
			return
		}
		for key, item := range v.Seq2() {
			c.measure(key, seen)
			c.measure(item, seen)
		}
	default:
	}
}

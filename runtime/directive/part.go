package directive

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// part is the struct that holds one directive's settings, such as a [resilimpl.Retry].
type part struct {
	spec *Spec
	reflect.Value
}

// fieldFor returns the field whose name is name with a capital. It is invalid if there is none.
func fieldFor(owner reflect.Value, name string) reflect.Value {
	return owner.FieldByName(strings.ToUpper(name[:1]) + name[1:])
}

// slot returns the field of p that holds the named directive's part, or a pointer to it.
func slot(p *resilimpl.Policy, name Name) reflect.Value {
	return fieldFor(reflect.ValueOf(p).Elem(), string(name))
}

// partOf returns a copy of the named directive's part of p, and reports whether p has one.
func partOf(p *resilimpl.Policy, name Name) (_ part, present bool) {
	held := slot(p, name)
	kind := held.Type()
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	copied := reflect.New(kind).Elem()
	present = !held.IsZero()
	if present {
		copied.Set(reflect.Indirect(held))
	}
	return part{Lookup(name), copied}, present
}

func (t part) storeIn(p *resilimpl.Policy) {
	if held := slot(p, t.spec.Name); held.Kind() == reflect.Pointer {
		held.Set(t.Addr())
	} else {
		held.Set(t.Value)
	}
}

// field returns the field that k fills. It is invalid for a key whose value is
// Go source, such as an error list, or that is about the client.
func (t part) field(k *Key) reflect.Value {
	if k == nil || k.Kind == List || k.Kind == Word && k.Choices == nil {
		return reflect.Value{}
	}
	return fieldFor(t.Value, cmp.Or(k.Field, k.Name))
}

// has reports whether k has a value other than zero.
func (t part) has(k *Key) bool {
	field := t.field(k)
	return field.IsValid() && !field.IsZero()
}

// together reports whether any of the Together keys has a value.
func (t part) together() bool {
	return slices.ContainsFunc(t.spec.Keys, func(k Key) bool { return k.Together && t.has(&k) })
}

func (t part) set(k *Key, v Value) {
	field := t.field(k)
	if !field.IsValid() {
		return
	}
	switch k.Kind {
	case Flag:
		field.SetBool(true)
	case Duration:
		field.SetInt(int64(v.Duration))
	case Count:
		field.SetInt(int64(v.Count))
	case Size:
		field.SetInt(int64(v.Size))
	case Share:
		field.SetFloat(float64(v.Share))
	case Rate:
		field.SetFloat(v.Rate)
		t.FieldByName("Per").SetInt(int64(v.Duration))
	case Word:
		// The field is an enumeration whose values print as the choices.
		for n := range len(k.Choices) {
			field.SetUint(uint64(n))
			if fmt.Sprint(field) == v.Text {
				break
			}
		}
	case Label, List:
	}
}

// Has reports whether p has the named directive's policy.
func Has(p *resilimpl.Policy, name Name) bool { return !slot(p, name).IsZero() }

// NameOf returns the name of p's breaker, limit or pool, or "" if it has none.
func NameOf(p *resilimpl.Policy, kind Name) string {
	t, _ := partOf(p, kind)
	return t.FieldByName("Name").String()
}

// Copy gives to the named directive's policy from another.
func Copy(to, from *resilimpl.Policy, name Name) { slot(to, name).Set(slot(from, name)) }

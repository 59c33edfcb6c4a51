package resilreuse

import (
	"hash/maphash"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/readable"
)

// Values are the strings, whole numbers and bytes in some arguments or results,
// at any depth: all that could name a record. Their names and types play no part.
type Values struct {
	hashes []valueHash
	// unreadable says that there are others, which the wrapper may not read.
	unreadable bool
}

// valueHash stands for one value. Two may collide, which only forgets more.
type valueHash uint32

// ValuesOf collects the values in a call's arguments.
func ValuesOf(arguments ...any) Values {
	var c collector
	for _, argument := range arguments {
		c.add(reflect.ValueOf(argument), false)
	}
	return c.Values
}

// with returns v and the values in a copy of a result, each once. Nobody else has that copy yet.
func (v Values) with(result any) Values {
	c := collector{Values: Values{slices.Clone(v.hashes), v.unreadable}, own: true}
	c.add(reflect.ValueOf(result), false)
	slices.Sort(c.hashes)
	return Values{slices.Clone(slices.Compact(c.hashes)), c.unreadable} // without the spare capacity
}

type collector struct {
	Values
	own  bool // no other goroutine can reach the value, so its unexported fields can be read
	seen readable.Seen
}

// add collects what is in v. In a field, a zero is taken to be unset: nearly every record has one.
func (c *collector) add(v reflect.Value, inField bool) {
	var digits [20]byte // a number counts as its text, so that 42 and "42" name the same record
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
	case kind == reflect.Struct:
		c.addFields(v)
	case inField && v.IsZero():
	case kind == reflect.String:
		c.hashes = append(c.hashes, valueHash(maphash.String(subjectSeed, v.String())))
	case v.CanInt():
		c.addBytes(strconv.AppendInt(digits[:0], v.Int(), 10))
	case v.CanUint():
		c.addBytes(strconv.AppendUint(digits[:0], v.Uint(), 10))
	case kind == reflect.Interface:
		own := c.own
		c.own = false // a copy may share what an interface holds
		c.add(v.Elem(), false)
		c.own = own
	case kind == reflect.Pointer && c.seen.First(v):
		c.add(v.Elem(), false)
	case kind == reflect.Array, kind == reflect.Slice && c.seen.First(v):
		c.addElements(v)
	case kind == reflect.Map && c.seen.First(v):
		for entry := v.MapRange(); entry.Next(); {
			c.add(entry.Key(), false)
			c.add(entry.Value(), false)
		}
	}
}

func (c *collector) addBytes(b []byte) {
	c.hashes = append(c.hashes, valueHash(maphash.Bytes(subjectSeed, b)))
}

func (c *collector) addElements(v reflect.Value) {
	switch {
	case v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			c.add(v.Index(i), false)
		}
	case v.Kind() == reflect.Slice:
		c.addBytes(v.Bytes())
	default: // such as a UUID
		b := make([]byte, v.Len())
		for i := range b {
			b[i] = byte(v.Index(i).Uint())
		}
		c.addBytes(b)
	}
}

var timeType = reflect.TypeFor[time.Time]()

func (c *collector) addFields(v reflect.Value) {
	if v.Type().PkgPath() == "time" || v.Type().ConvertibleTo(timeType) {
		return
	}
	fields := readable.StructOf(v.Type())
	c.unreadable = c.unreadable || fields.Locked
	for _, field := range fields.Open {
		c.add(v.Field(field.Index[0]), true)
	}
	for _, field := range fields.Unexported {
		switch kind := field.Type.Kind(); {
		case isMachinery(field):
		// A struct that was passed by value is a copy, though not what it refers to.
		case kind == reflect.String, kind <= reflect.Complex128, kind == reflect.Array && field.Type.Elem().Kind() == reflect.Uint8:
			if c.own || !v.CanAddr() {
				c.add(v.Field(field.Index[0]), true)
			} else {
				c.unreadable = true
			}
		case c.own:
			c.add(v.Field(field.Index[0]), true)
		default:
			c.unreadable = true
		}
	}
}

// isMachinery recognises the fields that hold no data: markers, functions, and those that Protobuf's generator adds.
func isMachinery(field reflect.StructField) bool {
	return field.Type.Size() == 0 || field.Type.Kind() == reflect.Func || field.Name == "state" && field.Type.Name() == "MessageState" ||
		field.Name == "sizeCache" || field.Name == "unknownFields"
}

// Package resilproto keys and copies Protobuf messages for the stale and
// coalesce directives. Only generated code calls it.
package resilproto

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/resilgen/resilgen/runtime/resilreuse"
)

// Key adds a message to k. Within one program, deterministic encoding gives
// equal messages the same bytes. One that cannot be encoded has no key.
func Key(k *resilreuse.Key, message proto.Message) {
	if k.Bool(message.ProtoReflect().IsValid()) {
		encoded, err := proto.MarshalOptions{Deterministic: true, AllowPartial: true}.Marshal(message)
		k.BypassIf(err != nil)
		k.String(string(encoded))
	}
}

// Copy replaces *message by a deep copy.
func Copy[M proto.Message](c *resilreuse.Copier, message *M) {
	if (*message).ProtoReflect().IsValid() && resilreuse.Replace(c, message, func(m M) M { return proto.Clone(m).(M) }) && c.Keeps() {
		keep(c, (*message).ProtoReflect())
	}
}

// These are about what a message and one of its fields or elements take in memory.
const messageSize, fieldSize = 48, 16

// keep counts a copy's memory, and gives it strings of its own: Clone shares them.
func keep(c *resilreuse.Copier, m protoreflect.Message) {
	c.Count(messageSize + fieldSize*m.Descriptor().Fields().Len() + len(m.GetUnknown()))
	own := func(v protoreflect.Value) protoreflect.Value {
		switch held := v.Interface().(type) {
		case protoreflect.Message:
			keep(c, held)
		case []byte:
			c.Count(len(held))
		case string:
			resilreuse.String(c, &held)
			return protoreflect.ValueOfString(held)
		}
		return v
	}
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.IsList():
			c.Count(fieldSize * v.List().Len())
			for i := range v.List().Len() {
				v.List().Set(i, own(v.List().Get(i)))
			}
		case field.IsMap():
			c.Count(4 * fieldSize * max(4, v.Map().Len()))
			v.Map().Range(func(key protoreflect.MapKey, item protoreflect.Value) bool {
				v.Map().Set(own(key.Value()).MapKey(), own(item))
				return true
			})
		default:
			m.Set(field, own(v))
		}
		return true
	})
}

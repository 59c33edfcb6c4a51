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
	if m := (*message).ProtoReflect(); m.IsValid() {
		*message = proto.Clone(*message).(M)
		c.Count(proto.Size(*message) + structure(m))
	}
}

// These are what a message and one of its fields or elements take in memory, beyond their encoding.
const messageSize, fieldSize = 48, 16

// structure estimates the memory that a message's encoding leaves out, which is most of it if its fields are small.
func structure(m protoreflect.Message) int {
	size := messageSize + fieldSize*m.Descriptor().Fields().Len()
	add := func(v protoreflect.Value, field protoreflect.FieldDescriptor) {
		if size += fieldSize; field.Message() != nil {
			size += structure(v.Message())
		}
	}
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.IsList():
			for i := range v.List().Len() {
				add(v.List().Get(i), field)
			}
		case field.IsMap():
			v.Map().Range(func(_ protoreflect.MapKey, v protoreflect.Value) bool {
				size += 2 * fieldSize
				add(v, field.MapValue())
				return true
			})
		case field.Message() != nil:
			size += structure(v.Message())
		}
		return true
	})
	return size
}

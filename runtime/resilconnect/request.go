package resilconnect

import (
	"maps"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
)

// Clone copies a request for an attempt on another goroutine. A client writes
// to a request's headers, and the caller may reuse its message once it has left.
func Clone[T any](req *connect.Request[T]) *connect.Request[T] {
	if req == nil {
		return nil
	}
	msg := req.Msg
	if message, ok := any(msg).(proto.Message); ok {
		msg = any(proto.Clone(message)).(*T)
	}
	copied := connect.NewRequest(msg)
	maps.Copy(copied.Header(), req.Header().Clone())
	return copied
}

package resilconnect

import (
	"maps"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
)

// Copy returns req with headers of its own, for one of several attempts. A
// client adds to a request's headers, so a request that is sent again would
// carry the additions twice.
func Copy[T any](req *connect.Request[T]) *connect.Request[T] {
	if req == nil {
		return nil
	}
	copied := connect.NewRequest(req.Msg)
	maps.Copy(copied.Header(), req.Header().Clone())
	return copied
}

// Clone is [Copy] for an attempt on another goroutine. It copies a Protobuf
// message too, because the caller may reuse that once it has left.
func Clone[T any](req *connect.Request[T]) *connect.Request[T] {
	copied := Copy(req)
	if copied == nil {
		return nil
	}
	if message, ok := any(copied.Msg).(proto.Message); ok {
		copied.Msg = any(proto.Clone(message)).(*T)
	}
	return copied
}

// CopyResponse returns res with headers and trailers of its own, and the same message.
func CopyResponse[T any](res *connect.Response[T]) *connect.Response[T] {
	if res == nil {
		return nil
	}
	copied := connect.NewResponse(res.Msg)
	maps.Copy(copied.Header(), res.Header().Clone())
	maps.Copy(copied.Trailer(), res.Trailer().Clone())
	return copied
}

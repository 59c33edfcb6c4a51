// Package resilconnect is resilgen's adapter for connectrpc.com/connect.
// Generated code uses it for the methods of its clients.
package resilconnect

import (
	"errors"
	"net/http"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/pushback"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Adapter honours what a server says of retries, and gives the wrapper's own errors a code.
var Adapter = &resilimpl.Adapter{
	RetryAfter: retryAfter,
	Coded:      func(kind error, code uint32) error { return codedError{kind, connect.Code(code)} },
}

// Code matches one code.
func Code(code connect.Code) resilimpl.Matcher {
	return func(err error) bool { return connect.CodeOf(err) == code }
}

// Transient matches Unavailable, DeadlineExceeded, and ResourceExhausted with
// RetryInfo. Without that, ResourceExhausted may be a message that is too large.
func Transient(err error) bool {
	code := connect.CodeOf(err)
	if code == connect.CodeResourceExhausted {
		_, ok := retryInfo(err)
		return ok
	}
	return code == connect.CodeUnavailable || code == connect.CodeDeadlineExceeded
}

func retryAfter(err error) time.Duration {
	var coded *connect.Error
	if !errors.As(err, &coded) {
		return 0
	}
	delay, _ := retryInfo(err)
	return max(delay, pauseIn(coded.Meta()))
}

// pauseIn reads gRPC's pushback, Retry-After and the header of resilhttp's middleware, since
// a connect client may talk to any of those servers. A retry that is forbidden waits for ever.
func pauseIn(header http.Header) time.Duration {
	pause, allowed := pushback.OfGRPC(header.Values(pushback.Trailer))
	if !allowed || header.Get(pushback.Header) == pushback.Forbidden {
		return policy.Forever
	}
	return max(pause, pushback.OfHTTP(header))
}

func retryInfo(err error) (delay time.Duration, ok bool) {
	var coded *connect.Error
	if !errors.As(err, &coded) {
		return 0, false
	}
	for _, detail := range coded.Details() {
		// RetryInfo is one message in field 1, which on the wire is a BytesValue.
		// Reading it so spares connect's users a dependency on Google's API types.
		var info wrapperspb.BytesValue
		var pause durationpb.Duration
		if detail.Type() == "google.rpc.RetryInfo" &&
			proto.Unmarshal(detail.Bytes(), &info) == nil && proto.Unmarshal(info.GetValue(), &pause) == nil {
			return pause.AsDuration(), true
		}
	}
	return 0, false
}

// codedError makes a new *connect.Error for each caller, because one can be
// written to and the wrapper's errors are shared.
type codedError struct {
	kind error
	code connect.Code
}

func (e codedError) Error() string { return e.kind.Error() }

func (e codedError) As(target any) bool {
	coded, ok := target.(**connect.Error)
	if ok {
		*coded = connect.NewError(e.code, e.kind)
	}
	return ok
}

// Package resilgrpc is resilgen's adapter for gRPC clients. Generated code uses
// it for methods that take grpc.CallOption.
package resilgrpc

import (
	"errors"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Adapter honours RetryInfo, and gives the wrapper's own errors a code.
var Adapter = &resilimpl.Adapter{
	RetryAfter: func(err error) time.Duration {
		return retryInfo(err).GetRetryDelay().AsDuration()
	},
	Coded: func(kind error, code uint32) error { return status.Error(codes.Code(code), kind.Error()) },
}

// Code matches one status code.
func Code(code codes.Code) resilimpl.Matcher {
	return func(err error) bool { return status.Code(err) == code }
}

// Transient matches Unavailable, DeadlineExceeded, and ResourceExhausted with
// RetryInfo. Without that, ResourceExhausted may be a message that is too large.
func Transient(err error) bool {
	code := status.Code(err)
	return code == codes.Unavailable || code == codes.DeadlineExceeded ||
		code == codes.ResourceExhausted && retryInfo(err) != nil
}

func retryInfo(err error) *errdetails.RetryInfo {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return info
		}
	}
	return nil
}

// CodeOf returns the code with which a server should answer err: Unavailable if a
// wrapper refused the call, DeadlineExceeded if it timed out, and otherwise the one given.
//
//	return nil, status.Error(resilgrpc.CodeOf(err, codes.Internal), "cannot load the account")
func CodeOf(err error, otherwise codes.Code) codes.Code {
	switch {
	case errors.Is(err, resil.ErrTimeout):
		return codes.DeadlineExceeded
	case errors.Is(err, resil.ErrOpen), errors.Is(err, resil.ErrPoolFull), errors.Is(err, resil.ErrRateLimited):
		return codes.Unavailable
	}
	return otherwise
}

// Package resilgrpc is resilgen's adapter for gRPC clients. Generated code uses
// it for methods that take grpc.CallOption.
package resilgrpc

import (
	"context"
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
	Coded: coded,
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

func coded(kind error) error {
	code := codes.ResourceExhausted
	switch {
	case errors.Is(kind, resil.ErrTimeout), errors.Is(kind, context.DeadlineExceeded):
		code = codes.DeadlineExceeded
	case errors.Is(kind, context.Canceled):
		code = codes.Canceled
	case errors.Is(kind, resil.ErrOpen):
		code = codes.Unavailable
	}
	return status.Error(code, kind.Error())
}

package resilgrpc

import (
	"errors"

	"google.golang.org/grpc/codes"

	"github.com/resilgen/resilgen/runtime/resil"
)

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

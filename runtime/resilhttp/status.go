package resilhttp

import (
	"errors"
	"net/http"

	"github.com/resilgen/resilgen/runtime/resil"
)

// StatusOf returns the status with which a handler should answer err: 503 if a
// wrapper refused the call, 504 if it timed out, and otherwise the one given.
//
//	http.Error(w, "try again later", resilhttp.StatusOf(err, http.StatusInternalServerError))
func StatusOf(err error, otherwise int) int {
	switch {
	case errors.Is(err, resil.ErrTimeout):
		return http.StatusGatewayTimeout
	case errors.Is(err, resil.ErrOpen), errors.Is(err, resil.ErrPoolFull), errors.Is(err, resil.ErrRateLimited):
		return http.StatusServiceUnavailable
	}
	return otherwise
}

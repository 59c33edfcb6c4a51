// Package resilhttp is resilgen's adapter for net/http. Generated code uses it
// for methods that take an *http.Request or return an *http.Response. Programs
// use [NewTransport].
package resilhttp

import (
	"errors"
	"net/http"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/internal/pushback"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Adapter honours what the header of a response that an error holds says of retries.
var Adapter = &resilimpl.Adapter{RetryAfter: func(err error) time.Duration { return pushback.OfHTTP(errinfo.Header(err)) }}

// ShouldRetry matches an error whose response has X-Should-Retry or Stripe-Should-Retry set to true.
func ShouldRetry(err error) bool { return pushback.ShouldRetry(errinfo.Header(err)) == "true" }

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

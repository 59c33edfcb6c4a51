// Package resilhttp is resilgen's adapter for net/http. Generated code uses it
// for methods that take an *http.Request or return an *http.Response. Programs
// use [NewTransport].
package resilhttp

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Adapter honours what the header of a response that an error holds says of retries.
var Adapter = &resilimpl.Adapter{RetryAfter: func(err error) time.Duration { return retryAfter(errinfo.Header(err)) }}

// ShouldRetry matches an error whose response has X-Should-Retry or Stripe-Should-Retry set to true.
func ShouldRetry(err error) bool { return shouldRetry(errinfo.Header(err)) == "true" }

func shouldRetry(header http.Header) string {
	return cmp.Or(header.Get("X-Should-Retry"), header.Get("Stripe-Should-Retry"))
}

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

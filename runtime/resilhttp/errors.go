// Package resilhttp is resilgen's adapter for net/http. Generated code uses it
// for methods that take an *http.Request or return an *http.Response. Programs
// use [NewTransport].
package resilhttp

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Adapter honours the Retry-After header of a response that an error holds.
var Adapter = &resilimpl.Adapter{RetryAfter: func(err error) time.Duration { return retryAfter(errinfo.Header(err)) }}

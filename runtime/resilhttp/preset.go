// Package resilhttp is resilgen's adapter for net/http. Generated code uses it
// for methods that take an *http.Request or return an *http.Response. Programs
// use [NewTransport].
package resilhttp

import (
	"net/http"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Preset expects every 4xx status but 429.
var Preset = &resilimpl.Preset{Expected: func(err error) bool {
	status := resilimpl.StatusCode(err)
	return status/100 == 4 && status != http.StatusTooManyRequests
}}

// Transient matches the statuses 429, 502, 503 and 504.
func Transient(err error) bool {
	switch resilimpl.StatusCode(err) {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

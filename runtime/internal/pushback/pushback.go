// Package pushback reads what a server says about retries, in the headers and
// trailers that HTTP, gRPC and this runtime's middleware have for that.
package pushback

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policy"
)

const (
	// Header has the value Forbidden on the response of a server that has retried or given up already.
	Header = "Resil-Retry"
	// Forbidden is that value.
	Forbidden = "no"
	// Trailer is gRPC's own key for a server's word on retries.
	Trailer = "grpc-retry-pushback-ms"
)

// OfGRPC reads the values of [Trailer] as grpc-go does: anything but one
// non-negative number of milliseconds means "do not retry".
func OfGRPC(values []string) (pause time.Duration, allowed bool) {
	if len(values) != 1 {
		return 0, len(values) == 0
	}
	millis, err := strconv.Atoi(values[0])
	return time.Duration(min(millis, math.MaxInt32)) * time.Millisecond, err == nil && millis >= 0
}

// ShouldRetry returns the value of the header by which some services allow or forbid a retry.
func ShouldRetry(header http.Header) string {
	return cmp.Or(header.Get("X-Should-Retry"), header.Get("Stripe-Should-Retry"))
}

// OfHTTP reads Retry-After in both of its forms (RFC 9110, section 10.2.3), and what
// some services send beside it. One that forbids a retry asks for a pause without end.
func OfHTTP(header http.Header) time.Duration {
	if ShouldRetry(header) == "false" {
		return policy.Forever
	}
	pause, err := time.ParseDuration(cmp.Or(header.Get("Retry-After-Ms"), header.Get("X-Ms-Retry-After-Ms")) + "ms")
	if err == nil && pause >= 0 {
		return pause
	}
	value := strings.TrimSpace(header.Get("Retry-After"))
	// Out of range, ParseUint gives the largest value, which is as good as never.
	seconds, err := strconv.ParseUint(value, 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	return max(0, time.Until(date))
}

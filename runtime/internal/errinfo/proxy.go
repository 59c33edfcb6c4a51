package errinfo

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
)

// This file finds the status with which a proxy has answered in place of the
// server. Clients keep it only in their errors' text.

// refusedTunnels are the statuses of a failed CONNECT, by the reason phrases that net/http makes its whole error of.
var refusedTunnels = map[string]int{
	"too many requests": 429, "internal server error": 500, "bad gateway": 502, "service unavailable": 503,
	"service temporarily unavailable": 503, "gateway timeout": 504, "gateway time-out": 504,
}

// statusInText reads the status of a proxy's answer to CONNECT, to connect or to grpc-go.
func statusInText(err error) (status int, ok bool) {
	var text string
	switch {
	case reflect.TypeOf(err) == plainError:
		status, ok = refusedTunnels[strings.ToLower(err.Error())]
		return status, ok
	case isConnectError(err) && isFromWire(err):
		return 0, true // and its cause is not looked at
	case isConnectError(err):
		if cause := errors.Unwrap(err); cause != nil {
			text = strings.TrimPrefix(cause.Error(), "HTTP status ")
		}
	case isRPCError(err):
		_, text, _ = strings.Cut(err.Error(), "unexpected HTTP status code received from server: ")
	}
	digits, _, _ := strings.Cut(text, " ")
	status, _ = strconv.Atoi(digits)
	if status != tooManyRequests && status/100 != 5 {
		return 0, false
	}
	return status, true
}

// isFromWire reports whether a handler has written the text of a connect error, which is then no status line.
func isFromWire(err error) bool {
	fromWire := field(err, "wireErr")
	return fromWire.Kind() == reflect.Bool && fromWire.Bool()
}

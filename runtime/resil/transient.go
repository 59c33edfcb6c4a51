package resil

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"slices"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
)

// Transient matches failures that tend to pass: timeouts, refused, reset and
// broken connections and HTTP/2 streams, unreachable hosts, replies that were cut
// short, temporary DNS errors, the HTTP statuses 429, 502, 503 and 504, an RPC's
// "unavailable", servers that are starting or failing over, and throttling. In an
// error list it also stands for what the method's library and its transient
// directives add.
func Transient(err error) bool {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF) {
		return true
	}
	// Elsewhere these two may be the caller's doing. In a request, net/http has closed a connection that the server had left.
	if request := (*url.Error)(nil); errors.As(err, &request) && (errors.Is(request, io.EOF) || errors.Is(request, net.ErrClosed)) {
		return true
	}
	if lookup := (*net.DNSError)(nil); errors.As(err, &lookup) && lookup.Temporary() {
		return true
	}
	return isNetworkTimeout(err) ||
		slices.ContainsFunc(connectionErrors, func(target error) bool { return errors.Is(err, target) }) ||
		errinfo.Interrupted(err) || errinfo.KindOf(err) == errinfo.Transient
}

// isNetworkTimeout looks past a *url.Error or *net.OpError, whose Timeout
// methods do not see through a wrapped cause.
func isNetworkTimeout(err error) bool {
	for {
		var network net.Error
		if ok := errors.As(err, &network); !ok || network.Timeout() {
			return ok
		}
		err = errors.Unwrap(network)
	}
}

// StatusCode returns the HTTP status of an error in err's chain, or zero. It
// reads a method or field called StatusCode or HTTPStatusCode, a field Response,
// a numeric field Status, and a field Code beside a Body.
func StatusCode(err error) int { return errinfo.Status(err) }

package resil

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"slices"
)

// Transient matches failures that tend to pass: timeouts, refused, reset and
// broken connections, and replies that were cut short.
func Transient(err error) bool {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF) {
		return true
	}
	if request := (*url.Error)(nil); errors.As(err, &request) && errors.Is(request, io.EOF) {
		return true
	}
	return isNetworkTimeout(err) ||
		slices.ContainsFunc(connectionErrors, func(target error) bool { return errors.Is(err, target) })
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

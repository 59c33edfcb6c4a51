package resilconnect

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"
)

// When a proxy answers in plain text or HTML, connect makes an error of the status and drops the
// headers, Retry-After among them. Only the HTTP client has seen those, so the guard listens there.

// failedHeader holds the header of one unary call's response, if its status was a failure.
// connect may send on a goroutine of its own.
type failedHeader struct{ atomic.Pointer[http.Header] }

type failedHeaderKey struct{}

// listen returns a context under which a [listener] fills h in.
func (h *failedHeader) listen(ctx context.Context) context.Context {
	return context.WithValue(ctx, failedHeaderKey{}, h)
}

// restore returns err with the pause that the response asked for, if connect has dropped that. It is
// put in the cause and not in Meta, which a handler that returns the error would send to its own caller.
func (h *failedHeader) restore(err error) error {
	coded, ok := err.(*connect.Error) //nolint:errorlint // it comes straight from connect
	header := h.Load()
	if !ok || header == nil || connect.IsWireError(coded) || len(coded.Meta()) > 0 {
		return err
	}
	pause := pauseIn(*header)
	if pause == 0 {
		return err
	}
	return connect.NewError(coded.Code(), askedPause{coded.Unwrap(), pause})
}

// askedPause is a failure whose server has said how long to wait.
type askedPause struct {
	error
	pause time.Duration
}

func (p askedPause) Unwrap() error             { return p.error }
func (p askedPause) RetryAfter() time.Duration { return p.pause }

// listener is the HTTP client of a guarded connect client.
type listener struct{ next connect.HTTPClient }

func (l listener) Do(req *http.Request) (*http.Response, error) {
	resp, err := l.next.Do(req)
	if err != nil || resp.StatusCode == http.StatusOK {
		return resp, err
	}
	if h, ok := req.Context().Value(failedHeaderKey{}).(*failedHeader); ok {
		header := resp.Header.Clone()
		h.Store(&header)
	}
	return resp, nil
}

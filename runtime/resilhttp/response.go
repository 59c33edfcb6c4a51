package resilhttp

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/lease"
	"github.com/resilgen/resilgen/runtime/internal/pushback"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilresult"
)

// maxBuffered is the largest body of a failed response that is kept in memory during a pause.
const maxBuffered = 64 << 10

// Hold makes resp's status count, and closes its body if nobody gets it.
func Hold(ctx context.Context, resp *http.Response) {
	if resp == nil {
		return
	}
	attempt := resilimpl.KeptBy(ctx)
	if hasBody(resp) {
		resp.Body = resilresult.WatchReader(ctx, resp.Body)
		attempt.Undo(closeBody(resp))
	} else {
		lease.Of(ctx).Watch() // so that its context ends now, and not at the deadline
		lease.Of(ctx).Over()
	}
	judge(attempt, resp)
}

// Inspect is [Hold] for a response inside another result. The client has usually
// read its body already, so the result is whole even if it comes late.
func Inspect(ctx context.Context, resp *http.Response) {
	if resp == nil {
		return
	}
	attempt := resilimpl.KeptBy(ctx)
	if hasBody(resp) {
		lease.Of(ctx).OnDiscard(closeBody(resp))
	}
	judge(attempt, resp)
}

func hasBody(resp *http.Response) bool { return resp.Body != nil && resp.Body != http.NoBody }

// closeBody closes the body that resp has by then, since buffer closes the one that it replaces.
func closeBody(resp *http.Response) func(context.Context) {
	return func(context.Context) { _ = resp.Body.Close() } // nobody is left to tell
}

func judge(attempt *resilimpl.Kept, resp *http.Response) {
	if resp.StatusCode >= http.StatusBadRequest {
		attempt.Fail(&StatusError{Code: resp.StatusCode, pause: pushback.OfHTTP(resp.Header)}, sync.OnceValue(func() bool { return buffer(resp) }))
	}
}

// buffer moves a small body into memory, which frees its connection and pool
// slot. Either way, the body reads afterwards as it would have before.
func buffer(resp *http.Response) bool {
	body := resp.Body
	if !hasBody(resp) {
		return true
	}
	if resp.ContentLength > maxBuffered {
		return false
	}
	head, err := io.ReadAll(io.LimitReader(body, maxBuffered+1))
	if len(head) > maxBuffered {
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(head), body), body}
		return false
	}
	_ = body.Close() // all that could be read has been
	resp.Body = io.NopCloser(io.MultiReader(bytes.NewReader(head), failingReader{cmp.Or(err, io.EOF)}))
	return true
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// StatusError stands for a response with a status of 400 or more. Error lists,
// observers and [resil.Cause] see it; the caller gets the response itself.
type StatusError struct {
	Code  int
	pause time.Duration
}

func (e *StatusError) Error() string {
	return strings.TrimSpace("HTTP status " + strconv.Itoa(e.Code) + " " + http.StatusText(e.Code))
}

// StatusCode returns the status.
func (e *StatusError) StatusCode() int { return e.Code }

// RetryAfter returns the pause that the Retry-After header asks for, or zero.
func (e *StatusError) RetryAfter() time.Duration { return e.pause }

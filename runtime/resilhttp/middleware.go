package resilhttp

import (
	"net/http"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/pushback"
	"github.com/resilgen/resilgen/runtime/resil"
)

// The headers that the middleware exchanges.
const (
	// PriorityHeader, on a request, is "low", "normal" or "critical".
	PriorityHeader = "Resil-Priority"
	// RetryHeader, on a response with a status of 400 or more, is "no" when the
	// server has retried or given up already.
	RetryHeader = pushback.Header

	noRetry = pushback.Forbidden
)

// WrapTransport returns client middleware. It sends the priority that
// [resil.WithPriority] put in a request's context, and stops the retries of the
// wrappers above it when a server behind [WrapHandler] says that it has given
// up. A nil next means [http.DefaultTransport].
func WrapTransport(next http.RoundTripper) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	return signalTransport{next}
}

type signalTransport struct{ next http.RoundTripper }

func (t signalTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if priority, ok := resil.PriorityOf(ctx); ok && req.Header != nil {
		req = clone(ctx, req) // a RoundTripper must not change its request
		req.Header.Set(PriorityHeader, priority.String())
	}
	resp, err := t.next.RoundTrip(req)
	if err == nil && resp.StatusCode >= http.StatusBadRequest && resp.Header.Get(RetryHeader) == noRetry {
		marks.MarkRetried(ctx, &StatusError{Code: resp.StatusCode})
	}
	return resp, err
}

// CloseIdleConnections keeps [http.Client.CloseIdleConnections] working.
func (t signalTransport) CloseIdleConnections() {
	if next, ok := t.next.(interface{ CloseIdleConnections() }); ok {
		next.CloseIdleConnections()
	}
}

// A HandlerOption configures [WrapHandler].
type HandlerOption func(*signalHandler)

// TrustPriority honours the priority of the requests for which trusted returns
// true, or of all if it is nil. Any client can claim to be critical, so trust
// only your own services.
func TrustPriority(trusted func(*http.Request) bool) HandlerOption {
	if trusted == nil {
		trusted = func(*http.Request) bool { return true }
	}
	return func(h *signalHandler) { h.trusted = trusted }
}

// WrapHandler returns server middleware. When a wrapper that was called under
// the request's context has given up, and next then answers with a status of
// 400 or more, the response tells the client not to retry. An incoming priority
// is ignored without [TrustPriority].
func WrapHandler(next http.Handler, opts ...HandlerOption) http.Handler {
	h := &signalHandler{next: next}
	for _, opt := range opts {
		opt(h)
	}
	return h
}

type signalHandler struct {
	next    http.Handler
	trusted func(*http.Request) bool // nil trusts nobody
}

func (h *signalHandler) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	ctx := req.Context()
	if priority, ok := policy.ParsePriority(req.Header.Get(PriorityHeader)); ok && h.trusted != nil && h.trusted(req) {
		ctx = resil.WithPriority(ctx, priority)
	}
	ctx, gaveUp := resil.WatchRetries(ctx)
	watched := req.WithContext(ctx)
	// net/http removes a form's temporary files through its own copy of the
	// request, and middleware further out labels its metrics with the pattern.
	defer func() { req.MultipartForm, req.Pattern = watched.MultipartForm, watched.Pattern }()
	h.next.ServeHTTP(&signalWriter{w, gaveUp}, watched)
}

package resilhttp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
)

// Request is the [resilimpl.Argument] for an *http.Request. Each attempt gets its
// own copy, because clients add to a request's headers, and its own body.
type Request struct {
	template *http.Request // nil if the caller's was

	mu     sync.Mutex
	bodies []io.ReadCloser // ready for attempts that have not taken them yet
}

// Borrow is for a call whose attempts all start before it returns.
func Borrow(req *http.Request) *Request {
	if req == nil {
		return &Request{}
	}
	return &Request{template: req, bodies: []io.ReadCloser{req.Body}}
}

// NewRequest copies req, so that an attempt that outlives the call does not race with the caller.
func NewRequest(req *http.Request) *Request {
	if req != nil {
		req = clone(req.Context(), req)
	}
	return Borrow(req)
}

func clone(ctx context.Context, req *http.Request) *http.Request {
	copied := req.Clone(ctx)
	copied.Trailer = req.Trailer // the caller fills it in while the body is read
	return copied
}

// With returns the request for one attempt, under that attempt's context.
func (r *Request) With(ctx context.Context) *http.Request {
	if r.template == nil {
		return nil
	}
	req := clone(ctx, r.template)
	if !r.hasBody() {
		return req
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.bodies) == 0 {
		// A detached attempt has started only after its caller left.
		req.Body = io.NopCloser(failingReader{errors.New("resilhttp: the call has ended")})
	} else {
		req.Body, r.bodies = r.bodies[0], r.bodies[1:]
	}
	return req
}

// Copy is [Request.With] for a method that takes its context apart from the
// request, which therefore keeps its own.
func (r *Request) Copy() *http.Request {
	if r.template == nil {
		return nil
	}
	return r.With(r.template.Context())
}

func (r *Request) hasBody() bool { return r.template.Body != nil && r.template.Body != http.NoBody }

// Reusable reports whether the request is safe to send twice, and can be.
func (r *Request) Reusable() bool {
	if r.template == nil {
		return true
	}
	if r.hasBody() && r.template.GetBody == nil {
		return false
	}
	switch r.template.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete:
		return true
	}
	return r.template.Header.Get("Idempotency-Key") != ""
}

// Rewind gets a fresh body.
func (r *Request) Rewind() bool {
	if r.template == nil || !r.hasBody() {
		return true
	}
	body, err := r.template.GetBody()
	if err != nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bodies = append(r.bodies, body)
	return true
}

// Finish closes the bodies that were never sent, as a client would have.
func (r *Request) Finish() {
	r.mu.Lock()
	unsent := r.bodies
	r.bodies = nil
	r.mu.Unlock()
	for _, body := range unsent {
		if body != nil {
			_ = body.Close() // the call's own error says more
		}
	}
}

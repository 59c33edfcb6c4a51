package resilhttp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/runtime/internal/pushback"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Connection lists what is sent to an HTTP server. An annotated interface that embeds
// it gets a constructor of a [Guard] in place of a wrapper. Nothing implements it.
type Connection interface {
	Request(ctx context.Context, server string) error
}

// Methods are the policies of a [Connection]. Generated code fills them in.
type Methods struct{ Request resilimpl.Method }

// A Guard makes transports whose every request runs under its policies. Each
// host has its own breaker. It is safe for concurrent use.
type Guard struct{ methods Methods }

// NewGuard is called by generated code.
func NewGuard(methods Methods) *Guard { return &Guard{methods} }

// Transport guards next. Nil stands for whatever [http.DefaultTransport] is when a request is made.
func (g *Guard) Transport(next http.RoundTripper) http.RoundTripper {
	return &guarded{guard: g, next: Beneath(next)}
}

// Client returns a guarded copy of a client that a library has made.
func (g *Guard) Client(client *http.Client) *http.Client {
	copied := *client
	copied.Transport = g.Transport(client.Transport)
	return &copied
}

// Made is [Guard.Client] for the results of a function that may fail to make one.
func (g *Guard) Made(client *http.Client, err error) (*http.Client, error) {
	if err != nil {
		return client, err
	}
	return g.Client(client), nil
}

// Proxy guards the transport of a reverse proxy that has just been made, and returns that proxy.
func (g *Guard) Proxy(proxy *httputil.ReverseProxy) *httputil.ReverseProxy {
	proxy.Transport = g.Transport(proxy.Transport)
	return proxy
}

// DefaultClient returns a guarded copy of [http.DefaultClient], which follows that one's transport.
func (g *Guard) DefaultClient() *http.Client {
	client := *http.DefaultClient
	client.Transport = &guarded{guard: g, follows: true}
	return &client
}

// Beneath returns the transport that a [Guard] was given, for code that asks for
// its type. Any other transport is returned as it is.
func Beneath(transport http.RoundTripper) http.RoundTripper {
	t, ok := transport.(*guarded)
	switch {
	case !ok:
		return transport
	case t.follows && http.DefaultClient.Transport != transport:
		return Beneath(http.DefaultClient.Transport)
	}
	return t.next
}

// guarded is a transport under a guard.
type guarded struct {
	guard   *Guard
	next    http.RoundTripper
	follows bool // it stands for the transport of http.DefaultClient
}

func (t *guarded) transport() http.RoundTripper {
	if next := Beneath(t); next != nil {
		return next
	}
	return http.DefaultTransport
}

// CloseIdleConnections is what [http.Client.CloseIdleConnections] looks for.
func (t *guarded) CloseIdleConnections() {
	if pool, ok := t.transport().(interface{ CloseIdleConnections() }); ok {
		pool.CloseIdleConnections()
	}
}

func (t *guarded) RoundTrip(req *http.Request) (*http.Response, error) {
	next := t.transport()
	if req.URL == nil {
		return next.RoundTrip(req)
	}
	x := resilimpl.Exchange{Server: resilimpl.KeyOf(req.URL.Host), Operation: req.URL.Scheme, Lasting: true, Nests: true}
	if standard, ok := next.(*http.Transport); ok {
		x.Patience, x.Nests = standard.ResponseHeaderTimeout, false
	}
	method, body := bodyOf(req, t.guard.methods.Request)
	var resp *http.Response
	var failed *StatusError // stands for resp
	err := resilimpl.Send(req.Context(), method, x, func(ctx context.Context, w *resilimpl.Watch) (err error) {
		sent := req
		if w.Enforced() || x.Nests { // otherwise ctx is the request's own
			sent = req.WithContext(ctx)
		}
		if body != nil {
			sent = body.attach(sent, w)
		}
		resp, err = roundTrip(next, req, sent, w) //nolint:bodyclose // the caller gets it
		if err != nil || resp == nil || resp.StatusCode < http.StatusBadRequest {
			return err
		}
		failed = &StatusError{Code: resp.StatusCode, pause: pushback.OfHTTP(resp.Header)}
		return failed
	})
	if err == nil || failed != nil && errors.Is(err, failed) {
		return resp, nil
	}
	if resp != nil && resp.Body != nil {
		_ = resp.Body.Close() // a test has injected a fault in its place
	}
	return nil, err
}

// roundTrip sends one attempt of req, and has w time the reading of its response.
func roundTrip(next http.RoundTripper, req, sent *http.Request, w *resilimpl.Watch) (*http.Response, error) {
	resp, err := next.RoundTrip(sent)
	if err != nil || resp == nil {
		return nil, err
	}
	if resp.Request == sent {
		resp.Request = req
	}
	if !w.Timed() || !hasBody(resp) {
		return resp, nil
	}
	w.Keep()
	if resp.StatusCode != http.StatusSwitchingProtocols { // its body is the connection, which has to stay writable
		resp.Body = &download{next: resp.Body, watch: w, untimed: isStream(resp)}
	}
	return resp, nil
}

// streamTypes start the media types of responses that are silent until something happens.
var streamTypes = []string{"text/event-stream", "application/grpc", "application/connect+", "multipart/x-mixed-replace"}

func isStream(resp *http.Response) bool {
	if resp.ContentLength > 0 {
		return false
	}
	contentType := resp.Header.Get("Content-Type")
	return slices.ContainsFunc(streamTypes, func(start string) bool { return strings.HasPrefix(contentType, start) })
}

// download is the body of a response. Each read is one wait for the server.
type download struct {
	next    io.ReadCloser
	watch   *resilimpl.Watch
	untimed bool
}

func (d *download) Read(p []byte) (int, error) {
	if d.untimed {
		return d.next.Read(p)
	}
	d.watch.Resume()
	n, err := d.next.Read(p)
	d.watch.Pause()
	if err != nil && err != io.EOF { //nolint:errorlint // readers end with a bare io.EOF
		err = d.watch.Explain(err)
	}
	return n, err
}

func (d *download) Close() error {
	defer d.watch.End()
	return d.next.Close()
}

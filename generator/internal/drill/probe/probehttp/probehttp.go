// Package probehttp puts a drill's faults into HTTP transports. An [http.Transport] keeps its type, since libraries assert it.
//
// It takes a transport, and asks package probe what should happen to each request. A request that
// passes several layers counts as one attempt. The rules for package probe's imports hold here too.
package probehttp

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// Start hooks the default transport, and so every client that has none of its own.
func Start() {
	if t, ok := http.DefaultTransport.(*http.Transport); ok {
		Hook(t)
	}
}

// hooked has the transports that have their faults. The default one, and a test server's, come by more than once.
var hooked sync.Map

// Hook returns a transport that has just been made, with the faults in it.
func Hook(t *http.Transport) *http.Transport {
	once, _ := hooked.LoadOrStore(t, new(sync.Once))
	once.(*sync.Once).Do(func() {
		hookProxy(t)
		t.RegisterProtocol("http", protocol{t})
	})
	return t
}

// HookClone is [Hook] for a clone, which has kept the hook of its proxy.
func HookClone(t *http.Transport) *http.Transport {
	once, _ := hooked.LoadOrStore(t, new(sync.Once))
	once.(*sync.Once).Do(func() { t.RegisterProtocol("http", protocol{t}) })
	return t
}

// hookProxy meets the requests for https, whose place among the protocols HTTP/2 needs, and
// all those of a library's clone. Where they ask for their proxy they can fail, but not lose a reply.
func hookProxy(t *http.Transport) {
	proxy := t.Proxy
	t.Proxy = func(req *http.Request) (*url.URL, error) {
		if !isMet(req) {
			attempt := begin(req)
			if attempt.Err != nil {
				return nil, attempt.Err
			}
			attempt.Pass()
		}
		if proxy == nil {
			return nil, nil
		}
		return proxy(req)
	}
}

// HookClient is [Hook] for the client of a test's server.
func HookClient(client *http.Client) *http.Client {
	if client == nil {
		return nil
	}
	if t, ok := client.Transport.(*http.Transport); ok {
		Hook(t)
	}
	return client
}

// protocol gets each request of a transport first, and sends it through that again.
type protocol struct{ transport *http.Transport }

func (p protocol) RoundTrip(req *http.Request) (*http.Response, error) {
	if isMet(req) {
		return nil, http.ErrSkipAltProtocol
	}
	return layer{p.transport}.RoundTrip(req)
}

// Layer puts the faults above a transport of a test's own, which may answer without any connection.
func Layer(next http.RoundTripper) http.RoundTripper { return layer{next} }

// Plain undoes [Layer], for an assertion.
func Plain(rt http.RoundTripper) http.RoundTripper {
	if l, ok := rt.(layer); ok {
		return l.next
	}
	return rt
}

type layer struct{ next http.RoundTripper }

// metKey holds the URL of the request that has had its attempt. A handler that is called in the process may send others with that context.
type metKey struct{}

func isMet(req *http.Request) bool { return req.Context().Value(metKey{}) == req.URL.String() }

func (l layer) RoundTrip(req *http.Request) (*http.Response, error) {
	if isMet(req) {
		return l.next.RoundTrip(req)
	}
	attempt := begin(req)
	if attempt.Err != nil {
		if req.Body != nil {
			_ = req.Body.Close() // the injected error is the one to return
		}
		return nil, attempt.Err
	}
	met := req.WithContext(context.WithValue(req.Context(), metKey{}, req.URL.String()))
	resp, err := l.next.RoundTrip(met)
	if resp != nil && resp.Request == met {
		resp.Request = req
	}
	// A write that the server has turned down has changed nothing.
	if err != nil || resp == nil || resp.StatusCode >= http.StatusBadRequest {
		return resp, err
	}
	if lost := attempt.End(nil, resp); lost != nil {
		return nil, lost
	}
	return resp, nil
}

// maxBody is how much of a body tells it from another.
const maxBody = 1 << 20

func begin(req *http.Request) probe.Attempt {
	var body []byte
	if req.GetBody != nil {
		if copied, err := req.GetBody(); err == nil {
			body, _ = io.ReadAll(io.LimitReader(copied, maxBody)) // what has been read will do
			_ = copied.Close()
		}
	}
	// To try another way to authenticate is to send another request. A signature, though, changes with each repeat.
	scheme, _, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	return probe.Send(probe.HTTP(req, body), req.URL.RequestURI(), scheme, req.ContentLength, body)
}

//go:build go1.26

package resilhttp_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// pipes is a network in memory, on which every host is one server.
type pipes struct {
	conns chan net.Conn
	close func()
}

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) Close() error {
	p.close()
	return nil
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	p.conns <- theirs
	return ours, nil
}

// paced reads the request, waits for ?first, and sends five bytes with ?each before each.
func paced(w http.ResponseWriter, r *http.Request) {
	wait := func(name string) {
		d, _ := time.ParseDuration(r.URL.Query().Get(name)) // zero if it is not given
		select {
		case <-time.After(d):
		case <-r.Context().Done():
		}
	}
	received, _ := io.ReadAll(r.Body) // a part of it would show
	w.Header().Set("Received", string(received))
	wait("first")
	w.Header().Set("Content-Type", r.URL.Query().Get("type"))
	if r.Host == "down" {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	for range 5 {
		_ = http.NewResponseController(w).Flush()
		wait("each")
		_, _ = io.WriteString(w, ".")
	}
}

// web is a guarded client on the fake clock.
type web struct {
	*testing.T
	client    *http.Client
	transport *http.Transport
	guard     *resilhttp.Guard
	reg       *resil.Registry
}

func browse(t *testing.T, name string, directives []string, body func(web)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			network := pipes{conns: make(chan net.Conn)}
			network.close = sync.OnceFunc(func() { close(network.conns) })
			server := &http.Server{Handler: http.HandlerFunc(paced)}
			go func() { _ = server.Serve(network) }()
			defer server.Close()

			reg, m := policytest.Connection(directives...)
			guard, transport := resilhttp.NewGuard(resilhttp.Methods{Request: m}), &http.Transport{DialContext: network.dial}
			body(web{t, &http.Client{Transport: guard.Transport(transport)}, transport, guard, reg})
		})
	})
}

// ends checks how long a request and the reading of its response take, and what their error matches.
func (w web) ends(after time.Duration, want error, url string, body io.Reader) {
	w.Helper()
	start := time.Now()
	resp, err := w.client.Post(url, "", body)
	if err == nil {
		_, err = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
	}
	if !errors.Is(err, want) || time.Since(start) != after {
		w.Errorf("%s: got %v after %v, want %v after %v", url, err, time.Since(start), want, after)
	}
}

// trickle gives one byte after each pause.
type trickle struct {
	left   int
	pause  time.Duration
	closes int
}

func (t *trickle) Read(p []byte) (int, error) {
	if t.left == 0 {
		return 0, io.EOF
	}
	time.Sleep(t.pause)
	t.left--
	return copy(p, "."), nil
}

func (t *trickle) Close() error {
	t.closes++
	return nil
}

func TestGuardTimesOnlySilence(t *testing.T) {
	enforced := []string{"timeout 2s"}
	browse(t, "a silent server is cut", enforced, func(w web) {
		w.ends(2*time.Second, resil.ErrTimeout, "http://a?first=1h", nil)
		w.ends(2*time.Second, resil.ErrTimeout, "http://a?each=1h", nil)
		w.ends(7*time.Second, resil.ErrTimeout, "http://a?first=1h", &trickle{left: 5, pause: time.Second})
	})
	browse(t, "moving bytes, a slow source and events are not", enforced, func(w web) {
		w.ends(6*time.Second, nil, "http://a?first=1s&each=1s", strings.NewReader("small"))
		w.ends(5*time.Minute, nil, "http://a", &trickle{left: 5, pause: time.Minute})
		w.ends(5*time.Hour, nil, "http://a?each=1h&type=text/event-stream", nil)
	})
	browse(t, "the program's own limits stand", enforced, func(w web) {
		w.transport.ResponseHeaderTimeout = time.Minute
		w.ends(59*time.Second, nil, "http://a?first=59s", nil)
		w.transport.ResponseHeaderTimeout, w.client.Timeout = 0, time.Hour
		w.ends(59*time.Minute, nil, "http://a?first=59m", nil)
	})
	browse(t, "an observed timeout counts", []string{"timeout 2s mode=observe"}, func(w web) {
		w.ends(time.Minute, nil, "http://a?first=1m", nil)
		w.ends(15*time.Second, nil, "http://a?each=3s", nil)
		w.ends(5*time.Minute, nil, "http://a", &trickle{left: 5, pause: time.Minute})
		if s := w.reg.Snapshot().Methods[0]; s.WouldCut != 2 || s.LongestAnswer != 60 {
			w.Errorf("it would cut %d, and the longest wait was %vs", s.WouldCut, s.LongestAnswer)
		}
	})
}

func TestGuardKeepsHostsApart(t *testing.T) {
	browse(t, "and closes the body of a refused request", []string{"timeout 2s", policytest.OpensAtOnce}, func(w web) {
		w.ends(0, nil, "http://down", nil) // its 503 is the caller's to read
		body := &trickle{left: 1}
		w.ends(0, resil.ErrOpen, "http://down", body)
		w.ends(0, nil, "http://up", nil)
		if body.closes != 1 {
			w.Errorf("the body was closed %d times", body.closes)
		}
	})
}

// decorated stands for a transport of the program's own.
type decorated struct{ http.RoundTripper }

func TestGuardCountsARequestOnce(t *testing.T) {
	browse(t, "through two guards", []string{"timeout 2s"}, func(w web) {
		w.client.Transport = w.guard.Transport(decorated{w.client.Transport})
		w.ends(5*time.Second, nil, "http://a?each=1s", strings.NewReader("small"))
		if calls := w.reg.Snapshot().Methods[0].Calls; calls != 1 {
			w.Errorf("%d calls", calls)
		}
	})
}

func TestGuardClosesAnUploadThatFindsNoServer(t *testing.T) {
	browse(t, "through two guards", []string{"timeout 2s"}, func(w web) {
		w.transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }
		w.client.Transport = w.guard.Transport(decorated{w.client.Transport})
		body := &trickle{left: 1}
		w.ends(0, net.ErrClosed, "http://a", body)
		if body.closes != 1 {
			w.Errorf("the body was closed %d times", body.closes)
		}
	})
}

func TestAWrapperAboveAGuard(t *testing.T) {
	// get makes a call through a wrapper, and returns its attempts.
	get := func(w web, url string) (attempts int, _ error) {
		p := policytest.Of("timeout 1m", "retry attempts=3")
		p.Retry.On = []resilimpl.Matcher{func(error) bool { return true }}
		m := resil.Must(resilimpl.Register(w.reg, "typed", func(m *resilimpl.Method, d *resilimpl.Declaration) { *m = d.Method("Get", p) }))
		err := resilimpl.Do(w.Context(), *m, func(ctx context.Context) error {
			attempts++
			resp, err := w.client.Do(resil.Must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil)))
			if err != nil {
				return err
			}
			return resp.Body.Close()
		})
		return attempts, err
	}
	browse(t, "replaces its timeout", []string{"timeout 2s"}, func(w web) {
		if attempts, err := get(w, "http://a?first=30s"); attempts != 1 || err != nil {
			w.Errorf("got %v after %d attempts", err, attempts)
		}
	})
	browse(t, "does not retry its refusal", []string{"timeout 2s", policytest.OpensAtOnce}, func(w web) {
		w.ends(0, nil, "http://down", nil)
		if attempts, err := get(w, "http://down"); attempts != 1 || !errors.Is(err, resil.ErrOpen) {
			w.Errorf("got %v after %d attempts", err, attempts)
		}
	})
}

func TestGuardDialsAgainWithTheSameBody(t *testing.T) {
	for name, body := range map[string]io.Reader{"small": strings.NewReader("order"), "streamed": io.MultiReader(strings.NewReader("order"))} {
		browse(t, name, []string{"timeout 2s", "breaker wait=5s"}, func(w web) {
			dial, back := w.transport.DialContext, time.Now().Add(3*time.Second)
			w.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
				if time.Now().Before(back) {
					return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
				}
				return dial(ctx, network, address)
			}
			resp, err := w.client.Post("http://a", "", body)
			if err != nil {
				w.Fatal(err)
			}
			defer resp.Body.Close()
			if got := resp.Header.Get("Received"); got != "order" {
				w.Errorf("the server received %q", got)
			}
		})
	}
}

func TestBeneath(t *testing.T) {
	_, m := policytest.Connection("timeout 2s")
	guard, own := resilhttp.NewGuard(resilhttp.Methods{Request: m}), new(http.Transport)
	for _, transport := range []http.RoundTripper{nil, own} {
		if got := resilhttp.Beneath(guard.Transport(guard.Transport(transport))); got != transport {
			t.Errorf("beneath the guard of %T is %T", transport, got)
		}
	}
	client := guard.DefaultClient()
	defer func(before http.RoundTripper) { http.DefaultClient.Transport = before }(http.DefaultClient.Transport)
	http.DefaultClient.Transport = own
	if resilhttp.Beneath(client.Transport) != own {
		t.Error("the copy of the default client does not follow its transport")
	}
	http.DefaultClient.Transport = guard.Transport(own)
	if resilhttp.Beneath(client.Transport) != own {
		t.Error("the copy of a default client that is guarded itself would pass two guards")
	}
}

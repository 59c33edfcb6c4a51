package resilhttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

// throughMiddleware sends a request through both halves of the middleware, and returns the body.
func throughMiddleware(ctx context.Context, t *testing.T, handler http.HandlerFunc, opts ...resilhttp.HandlerOption) string {
	t.Helper()
	server := httptest.NewServer(resilhttp.WrapHandler(handler, opts...))
	defer server.Close()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	resp, err := resilhttp.WrapTransport(server.Client().Transport).RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if len(req.Header) > 0 {
		t.Errorf("the caller's request was changed: %v", req.Header)
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func echoPriority(w http.ResponseWriter, req *http.Request) {
	if priority, ok := resil.PriorityOf(req.Context()); ok {
		fmt.Fprint(w, priority)
	}
}

func TestMiddlewareCarriesPriority(t *testing.T) {
	trust := resilhttp.TrustPriority(nil)
	for _, priority := range []resil.Priority{resil.Low, resil.Normal, resil.Critical} {
		ctx := resil.WithPriority(t.Context(), priority)
		if got := throughMiddleware(ctx, t, echoPriority, trust); got != priority.String() {
			t.Errorf("%v arrived as %q", priority, got)
		}
		if got := throughMiddleware(ctx, t, echoPriority); got != "" {
			t.Errorf("a server that trusts nobody honoured %s", got)
		}
		if got := throughMiddleware(ctx, t, echoPriority, resilhttp.TrustPriority(func(*http.Request) bool { return false })); got != "" {
			t.Errorf("a server that does not trust this client honoured %s", got)
		}
	}
	if got := throughMiddleware(t.Context(), t, echoPriority, trust); got != "" {
		t.Errorf("a request without a priority arrived as %s, which would override the server's directives", got)
	}

	req, reply := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
	req.Header.Set(resilhttp.PriorityHeader, "urgent")
	resilhttp.WrapHandler(http.HandlerFunc(echoPriority), trust).ServeHTTP(reply, req)
	if reply.Body.Len() > 0 {
		t.Errorf("an unknown priority arrived as %s", reply.Body)
	}
}

func TestMiddlewareStopsRetries(t *testing.T) {
	for _, c := range []struct {
		status       int
		gaveUp, want bool
	}{{503, true, true}, {429, true, true}, {503, false, false}, {200, true, false}} {
		ctx, stopped := resil.WatchRetries(t.Context())
		throughMiddleware(ctx, t, func(w http.ResponseWriter, req *http.Request) {
			if c.gaveUp {
				resil.StopRetries(req.Context())
			}
			w.WriteHeader(c.status)
		})
		if stopped() != c.want {
			t.Errorf("%+v: stopped is %v", c, stopped())
		}
	}
}

func TestMiddlewareKeepsTheWritersAbilities(t *testing.T) {
	body := throughMiddleware(t.Context(), t, func(w http.ResponseWriter, _ *http.Request) {
		if err := http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
			t.Error(err)
		}
		conn, _, err := w.(http.Hijacker).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\nhijacked")
	})
	if body != "hijacked" {
		t.Errorf("got %q", body)
	}

	reply := httptest.NewRecorder()
	resilhttp.WrapHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if _, err := w.(io.ReaderFrom).ReadFrom(strings.NewReader("copied")); err != nil {
			t.Error(err)
		}
		w.(http.Flusher).Flush()
		if _, _, err := http.NewResponseController(w).Hijack(); !errors.Is(err, http.ErrNotSupported) {
			t.Errorf("hijacking a writer that cannot: %v", err)
		}
	})).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/", nil))
	if !reply.Flushed || reply.Body.String() != "copied" {
		t.Errorf("flushed is %v and the body %q", reply.Flushed, reply.Body)
	}
}

// gin 1.10 asserts CloseNotifier without asking whether it is there.
func TestMiddlewareTellsOfAClientThatHasGone(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	noticed := make(chan struct{})
	server := httptest.NewServer(resilhttp.WrapHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		defer close(noticed)
		gone := w.(interface{ CloseNotify() <-chan bool }).CloseNotify()
		if err := w.(http.Pusher).Push("/", nil); !errors.Is(err, http.ErrNotSupported) {
			t.Errorf("pushing over HTTP/1: %v", err)
		}
		hangUp()
		<-gone
	})))
	defer server.Close()
	if resp, err := server.Client().Do(requestTo(t, http.MethodGet, server.URL, nil).WithContext(ctx)); err == nil {
		resp.Body.Close()
	}
	<-noticed
}

func TestMiddlewareShowsThePatternFurtherOut(t *testing.T) {
	mux, req := http.NewServeMux(), httptest.NewRequest(http.MethodGet, "/stock/1", nil)
	mux.HandleFunc("/stock/{sku}", echoPriority)
	resilhttp.WrapHandler(mux).ServeHTTP(httptest.NewRecorder(), req)
	if req.Pattern != "/stock/{sku}" {
		t.Errorf("the pattern is %q", req.Pattern)
	}
}

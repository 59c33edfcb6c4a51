//go:build go1.26

package resilhttp_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// guardedDo makes up to two attempts under covers=all, as generated code would.
func guardedDo(t *testing.T, do func(*http.Request) (*http.Response, error), req *http.Request) (*resil.Registry, *http.Response) {
	t.Helper()
	reg := resil.NewRegistry()
	method, err := resilimpl.Register(reg, "test", func(m *resilimpl.Method, d *resilimpl.Declaration) {
		*m = d.Method("Do", resilimpl.Policy{
			Timeout: resilimpl.Timeout{Attempt: time.Minute, Covers: resilimpl.CoversAll},
			Retry:   &resilimpl.Retry{Attempts: 2, Backoff: time.Millisecond, On: []resilimpl.Matcher{resilimpl.Status(429), resilimpl.Status(503)}},
			Pool:    policytest.Of("pool").Pool, Errors: resilimpl.Errors{Answers: []resilimpl.Matcher{resilimpl.StatusClass(4)}}, Lasting: true,
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	attempts := resilhttp.NewRequest(req)
	resp, err := resilimpl.Call(req.Context(), method.Using(attempts), func(ctx context.Context) (*http.Response, error) {
		resp, err := do(attempts.With(ctx))
		resilhttp.Hold(ctx, resp)
		return resp, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return reg, resp
}

func slotsTaken(reg *resil.Registry) int { return reg.Snapshot().Pools[0].InFlight }

func TestFailedResponseIsRetriedOnlyIfItFitsInMemory(t *testing.T) {
	const limit = 64 << 10
	for name, test := range map[string]struct {
		size     int
		chunked  bool
		requests int64
	}{
		"empty":                    {0, false, 2},
		"at the limit":             {limit, false, 2},
		"at the limit, chunked":    {limit, true, 2},
		"above the limit":          {limit + 1, false, 1},
		"above the limit, chunked": {1 << 20, true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			page := strings.Repeat("x", test.size)
			var requests atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				if !test.chunked {
					w.Header().Set("Content-Length", strconv.Itoa(len(page)))
				}
				w.WriteHeader(http.StatusServiceUnavailable)
				_, _ = io.WriteString(w, page)
			}))
			defer server.Close()

			reg, resp := guardedDo(t, server.Client().Do, requestTo(t, http.MethodGet, server.URL, nil))
			defer resp.Body.Close()
			body, err := io.ReadAll(resp.Body)
			if err != nil || string(body) != page || resp.StatusCode != http.StatusServiceUnavailable {
				t.Errorf("got %s with %d bytes and %v, want 503 with %d", resp.Status, len(body), err, len(page))
			}
			if requests.Load() != test.requests || slotsTaken(reg) != 0 {
				t.Errorf("%d requests were made and %d slots are taken, want %d and 0", requests.Load(), slotsTaken(reg), test.requests)
			}
		})
	}
}

func TestRetryReusesTheFailedResponsesConnection(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "busy", http.StatusServiceUnavailable)
	}))
	defer server.Close()
	var reused []bool
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
		GotConn: func(conn httptrace.GotConnInfo) { reused = append(reused, conn.Reused) },
	})
	_, resp := guardedDo(t, server.Client().Do, requestTo(t, http.MethodGet, server.URL, nil).WithContext(ctx))
	resp.Body.Close()
	if !slices.Equal(reused, []bool{false, true}) {
		t.Errorf("reuse of connections by attempt: %v", reused)
	}
}

func TestBufferedResponseKeepsItsReadError(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, "cut")
	}))
	defer server.Close()
	var sent bool
	_, resp := guardedDo(t, func(req *http.Request) (*http.Response, error) {
		if sent {
			return nil, &net.OpError{Op: "dial", Err: errors.New("never sent")}
		}
		sent = true
		return server.Client().Do(req)
	}, requestTo(t, http.MethodGet, server.URL, nil))
	defer resp.Body.Close()
	if body, err := io.ReadAll(resp.Body); string(body) != "cut" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("read %q and %v", body, err)
	}
}

func TestResponseWithoutABodyHoldsNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	defer server.Close()
	reg, resp := guardedDo(t, server.Client().Do, requestTo(t, http.MethodGet, server.URL, nil))
	defer resp.Body.Close()
	if resp.Body != http.NoBody || slotsTaken(reg) != 0 {
		t.Errorf("the body is a %T and %d slots are taken", resp.Body, slotsTaken(reg))
	}
}

func TestUpgradedConnectionStaysWritable(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		_, _ = io.CopyN(conn, buffered, int64(len("ping")))
	}))
	defer server.Close()
	req := requestTo(t, http.MethodGet, server.URL, nil)
	req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"echo"}}

	reg, resp := guardedDo(t, server.Client().Do, req)
	if _, err := io.WriteString(resp.Body.(io.Writer), "ping"); err != nil {
		t.Fatal(err)
	}
	if echo, err := io.ReadAll(resp.Body); string(echo) != "ping" || slotsTaken(reg) != 0 {
		t.Errorf("read %q and %v with %d slots taken", echo, err, slotsTaken(reg))
	}
	defer resp.Body.Close()
	if _, ok := resp.Body.(interface{ CloseWrite() error }); !ok {
		t.Errorf("the body is a %T, and not the transport's own", resp.Body)
	}
}

func TestRetryAfterSetsThePause(t *testing.T) {
	const backoff, noRetry = time.Millisecond, 0
	// A synctest bubble's clock starts at midnight on 1 January 2000.
	for header, want := range map[string]time.Duration{
		"7":                                7 * time.Second,
		"Sat, 01 Jan 2000 00:00:09 GMT":    9 * time.Second,
		"Saturday, 01-Jan-00 00:00:09 GMT": 9 * time.Second,
		"Fri, 31 Dec 1999 23:00:00 GMT":    backoff,
		"-7":                               backoff,
		"soon":                             backoff,
		"3600":                             noRetry,
		"99999999999999999999":             noRetry,
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, resp := guardedDo(t, func(*http.Request) (*http.Response, error) {
				return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}, Body: http.NoBody}, nil
			}, requestTo(t, http.MethodGet, "/", nil))
			resp.Body.Close()
			if got := time.Since(start); got != want {
				t.Errorf("Retry-After %q gave a pause of %v, want %v", header, got, want)
			}
		})
	}
}

func TestStatusOfAResponseThatComesWithAnError(t *testing.T) {
	errAPI := errors.New("the API said no")
	for status, want := range map[int]int{http.StatusServiceUnavailable: 2, http.StatusNotFound: 1} {
		method, err := resilimpl.Register(resil.NewRegistry(), "test", func(m *resilimpl.Method, d *resilimpl.Declaration) {
			retry := &resilimpl.Retry{Attempts: 2, Backoff: time.Millisecond, On: []resilimpl.Matcher{resilimpl.StatusClass(5)}}
			*m = d.Method("Get", resilimpl.Policy{Retry: retry, Lasting: true})
		})
		if err != nil {
			t.Fatal(err)
		}
		attempts := 0
		resp, err := resilimpl.Call(t.Context(), *method, func(ctx context.Context) (*http.Response, error) {
			attempts++
			resp := &http.Response{StatusCode: status, Body: http.NoBody}
			resilhttp.Hold(ctx, resp)
			return resp, errAPI
		})
		if err != errAPI || resp == nil || attempts != want { //nolint:errorlint // the caller gets the very error
			t.Fatalf("status %d: got %v and %#v after %d attempts, want %d", status, resp, err, attempts, want)
		}
		resp.Body.Close()
	}
}

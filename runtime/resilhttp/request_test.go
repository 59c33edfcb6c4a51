package resilhttp_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/runtime/resilhttp"
)

// requestTo returns a request as a client program would make it.
func requestTo(t *testing.T, method, url string, body io.Reader) *http.Request {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, body)
	if err != nil {
		t.Fatal(err)
	}
	return req
}

// countedBody counts its Close calls. http.NewRequest cannot make a GetBody for it.
type countedBody struct {
	io.Reader
	closes int
}

func (b *countedBody) Close() error {
	b.closes++
	return nil
}

func TestRequestIsReusableOnlyIfSafeAndWhole(t *testing.T) {
	for _, test := range []struct {
		method, key string
		body        io.Reader
		want        bool
	}{
		{method: "", want: true},
		{method: http.MethodGet, want: true},
		{method: http.MethodHead, want: true},
		{method: http.MethodOptions, want: true},
		{method: http.MethodTrace, want: true},
		{method: http.MethodDelete, body: http.NoBody, want: true},
		{method: http.MethodPut, body: strings.NewReader("x"), want: true},
		{method: http.MethodPut, body: &countedBody{}},
		{method: http.MethodPost},
		{method: http.MethodPatch},
		{method: http.MethodPost, key: "k", body: strings.NewReader("x"), want: true},
		{method: http.MethodPost, key: "k", body: &countedBody{}},
	} {
		req := requestTo(t, test.method, "/", test.body)
		req.Method = test.method
		req.Header.Set("Idempotency-Key", test.key)
		if got := resilhttp.NewRequest(req).Reusable(); got != test.want {
			t.Errorf("%+v: Reusable() = %v", test, got)
		}
	}
}

// An http.Client with a jar adds cookies to the request that it is given.
func TestEachAttemptSendsTheSameRequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Received", r.Header.Get("Cookie")+" "+string(body))
	}))
	defer server.Close()
	req := requestTo(t, http.MethodPut, server.URL, strings.NewReader("body"))
	client := server.Client()
	client.Jar, _ = cookiejar.New(nil)
	client.Jar.SetCookies(req.URL, []*http.Cookie{{Name: "a", Value: "1"}})

	attempts := resilhttp.NewRequest(req)
	defer attempts.Finish()
	for range 2 {
		resp, err := client.Do(attempts.With(t.Context()))
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if got := resp.Header.Get("Received"); got != "a=1 body" {
			t.Errorf("the server got %q", got)
		}
		if !attempts.Rewind() {
			t.Fatal("the request cannot be rewound")
		}
	}
	if len(req.Header) > 0 {
		t.Errorf("the caller's request was given %v", req.Header)
	}
}

func TestFinishClosesOnlyTheBodiesThatNoAttemptTook(t *testing.T) {
	first, second := &countedBody{}, &countedBody{}
	req := requestTo(t, http.MethodPut, "/", first)
	req.GetBody = func() (io.ReadCloser, error) { return second, nil }
	attempts := resilhttp.NewRequest(req)
	attempts.With(t.Context())
	attempts.Rewind()
	attempts.Finish()
	if first.closes != 0 || second.closes != 1 {
		t.Errorf("the sent body was closed %d times and the unsent one %d, want 0 and 1", first.closes, second.closes)
	}
	if _, err := attempts.With(t.Context()).Body.Read(nil); err == nil || err == io.EOF {
		t.Errorf("an attempt that starts after the call reads %v, and would send an empty body", err)
	}
}

func TestFailedGetBodyStopsTheRewind(t *testing.T) {
	req := requestTo(t, http.MethodPut, "/", &countedBody{})
	req.GetBody = func() (io.ReadCloser, error) { return nil, errors.New("the file is gone") }
	if resilhttp.NewRequest(req).Rewind() {
		t.Error("Rewind succeeded without a body")
	}
}

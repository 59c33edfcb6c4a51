//go:build go1.26

package resilconnect_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"connectrpc.com/connect"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconnect"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// busyProxy answers every request in plain text, with one header.
type busyProxy struct {
	key, value string
	requests   int
}

func (p *busyProxy) Do(req *http.Request) (*http.Response, error) {
	p.requests++
	w := httptest.NewRecorder()
	w.Header().Set(p.key, p.value)
	http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
	return w.Result(), req.Body.Close()
}

func TestProxysWordOnRetriesReachesAWrapperAboveTheGuard(t *testing.T) {
	for _, c := range []struct {
		key, value string
		requests   int
		took       time.Duration
	}{
		{"Retry-After", "7", 2, 7 * time.Second},
		{"Resil-Retry", "no", 1, 0},
		{"Other", "7", 2, 100 * time.Millisecond},
	} {
		for protocol, opts := range protocols {
			synctest.Test(t, func(t *testing.T) {
				proxy := &busyProxy{key: c.key, value: c.value}
				guard := resilconnect.NewGuard(resilconnect.Methods{Unary: method(t, "timeout 1m")})
				client := resilconnect.Guarded(guard, connect.NewClient[text, text])(proxy, "http://proxy.test"+textProcedure, opts...)
				start := time.Now()
				err := resilimpl.Do(t.Context(), method(t, "timeout 1m", "retry attempts=2 jitter=0%"), func(ctx context.Context) error {
					_, err := client.CallUnary(ctx, connect.NewRequest(&text{}))
					return err
				})
				if took := time.Since(start); proxy.requests != c.requests || took != c.took {
					t.Errorf("%s, %s: %d requests in %v", protocol, c.key, proxy.requests, took)
				}

				_, plain := connect.NewClient[text, text](proxy, "http://proxy.test"+textProcedure, opts...).CallUnary(t.Context(), connect.NewRequest(&text{}))
				got, _ := errors.AsType[*connect.Error](err)
				want, _ := errors.AsType[*connect.Error](plain)
				if got.Error() != want.Error() || len(got.Meta()) != len(want.Meta()) || resil.StatusCode(err) != resil.StatusCode(plain) {
					t.Errorf("%s, %s: got %v with %v, and without the guard %v", protocol, c.key, err, got.Meta(), plain)
				}
			})
		}
	}
}

// method returns a connect client's method, in a registry of its own.
func method(t *testing.T, directives ...string) resilimpl.Method {
	p := policytest.Of(directives...)
	p.Errors.Adapters = []*resilimpl.Adapter{resilconnect.Adapter}
	p.Errors.Transient = []resilimpl.Matcher{resilconnect.Transient}
	if p.Retry != nil {
		p.Retry.On = p.Errors.Transient
	}
	m, err := resilimpl.Register(resil.NewRegistry(), "C", func(m *resilimpl.Method, d *resilimpl.Declaration) { *m = d.Method("M", p) })
	if err != nil {
		t.Fatal(err)
	}
	return *m
}

//go:build go1.26

package resilconnect_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconnect"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

type text = wrapperspb.StringValue

const textProcedure = "/test.Service/Call"

func textClient(t *testing.T, handler http.Handler, opts ...connect.ClientOption) *connect.Client[text, text] {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connect.NewClient[text, text](server.Client(), server.URL+textProcedure, opts...)
}

// overTheWire returns what a client gets when its handler returns err.
func overTheWire(t *testing.T, err error, opts ...connect.ClientOption) error {
	handler := connect.NewUnaryHandler(textProcedure, func(context.Context, *connect.Request[text]) (*connect.Response[text], error) {
		return nil, err
	})
	_, received := textClient(t, handler, opts...).CallUnary(t.Context(), connect.NewRequest(&text{}))
	return received
}

func TestEveryCodeIsClassified(t *testing.T) {
	transient := []connect.Code{connect.CodeUnavailable, connect.CodeDeadlineExceeded}
	for code := connect.CodeCanceled; code <= connect.CodeUnauthenticated; code++ {
		err := fmt.Errorf("wrapped: %w", overTheWire(t, connect.NewError(code, errors.New("no"))))
		if got := resilconnect.Transient(err); got != slices.Contains(transient, code) {
			t.Errorf("Transient(%v) = %v", err, got)
		}
		if !resilconnect.Code(code)(err) || resilconnect.Code(code+1)(err) {
			t.Errorf("%v is not matched by its own code alone", err)
		}
	}
}

func TestProxysFailuresAreTransient(t *testing.T) {
	for name, proxy := range map[string]http.HandlerFunc{
		"429":       func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"502":       func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"503":       func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"504":       func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGatewayTimeout) },
		"a hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		if _, err := textClient(t, proxy).CallUnary(t.Context(), connect.NewRequest(&text{})); !resilconnect.Transient(err) {
			t.Errorf("%s gave %v, which is not transient", name, err)
		}
	}
}

func TestProxysInternalErrorIsSeen(t *testing.T) {
	proxy := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	for protocol, opts := range protocols {
		if _, err := textClient(t, proxy, opts...).CallUnary(t.Context(), connect.NewRequest(&text{})); resil.StatusCode(err) != 500 {
			t.Errorf("%s: %v has no status", protocol, err)
		}
		for _, message := range []string{"500 apples", "Service Unavailable"} {
			if err := overTheWire(t, errors.New(message), opts...); resil.StatusCode(err) != 0 {
				t.Errorf("%s: a handler's %v has a status", protocol, err)
			}
		}
	}
}

var protocols = map[string][]connect.ClientOption{"connect": nil, "JSON": {connect.WithProtoJSON()}, "gRPC-Web": {connect.WithGRPCWeb()}}

func TestServersWordOnRetriesIsObeyed(t *testing.T) {
	for said, want := range map[[2]string]time.Duration{
		{"Grpc-Retry-Pushback-Ms", "-1"}:   policy.Forever,
		{"Grpc-Retry-Pushback-Ms", "1500"}: 1500 * time.Millisecond,
		{"Retry-After", "7"}:               7 * time.Second,
		{"Resil-Retry", "no"}:              policy.Forever,
		{"Other", "7"}:                     0,
	} {
		down := connect.NewError(connect.CodeUnavailable, errors.New("down"))
		down.Meta().Set(said[0], said[1])
		for protocol, opts := range protocols {
			if got := resilconnect.Adapter.RetryAfter(overTheWire(t, down, opts...)); got != want {
				t.Errorf("%s: %q asks for %v, want %v", protocol, said, got, want)
			}
		}
	}
}

func TestBadRequestIsNotTheServersFault(t *testing.T) {
	handler := connect.NewUnaryHandler(textProcedure, func(context.Context, *connect.Request[text]) (*connect.Response[text], error) {
		return nil, connect.NewError(connect.CodeInternal, errors.New("broken"))
	}, connect.WithReadMaxBytes(100))
	for protocol, opts := range protocols {
		client := textClient(t, handler, append(opts, connect.WithSendMaxBytes(1000))...)
		for value, want := range map[string]bool{"\xff": true, strings.Repeat("a", 200): true, strings.Repeat("a", 2000): true, "fine": false} {
			if _, err := client.CallUnary(t.Context(), connect.NewRequest(&text{Value: value})); errinfo.AboutRequest(err) != want {
				t.Errorf("%s: %v is about the request: %v", protocol, err, !want)
			}
		}
	}
}

func TestResourceExhaustedIsTransientWithRetryInfo(t *testing.T) {
	for _, pause := range []time.Duration{0, 1500 * time.Millisecond} {
		busy := connect.NewError(connect.CodeResourceExhausted, errors.New("busy"))
		for _, message := range []proto.Message{&errdetails.ErrorInfo{Reason: "QUOTA"}, &errdetails.RetryInfo{RetryDelay: durationpb.New(pause)}} {
			detail, err := connect.NewErrorDetail(message)
			if err != nil {
				t.Fatal(err)
			}
			busy.AddDetail(detail)
		}
		for protocol, opts := range protocols {
			err := overTheWire(t, busy, opts...)
			if got := resilconnect.Adapter.RetryAfter(err); !resilconnect.Transient(err) || got != pause {
				t.Errorf("%s: Transient = %v with a pause of %v, want true and %v", protocol, resilconnect.Transient(err), got, pause)
			}
		}
	}
}

func TestWrappersOwnErrorsHaveCodes(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	for _, c := range []struct {
		ctx    context.Context
		policy string
		want   connect.Code
	}{
		{t.Context(), "timeout 1ns", connect.CodeDeadlineExceeded},
		{expired, "timeout 1ns", connect.CodeDeadlineExceeded},
		{ended, "timeout 1ns", connect.CodeCanceled},
		{t.Context(), "breaker min=1", connect.CodeUnavailable},
		{t.Context(), "limit 1/h", connect.CodeResourceExhausted},
	} {
		p := policytest.Of("timeout 1ns", c.policy)
		p.Errors.Adapters = []*resilimpl.Adapter{resilconnect.Adapter}
		m, err := resilimpl.Register(resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler))), "C",
			func(m *resilimpl.Method, d *resilimpl.Declaration) { *m = d.Method("M", p) })
		if err != nil {
			t.Fatal(err)
		}
		for range 2 { // the first opens the breaker, and takes the token
			err = resilimpl.Do(c.ctx, *m, func(ctx context.Context) error {
				<-ctx.Done()
				return ctx.Err()
			})
		}
		if here, passedOn := connect.CodeOf(err), connect.CodeOf(overTheWire(t, err)); here != c.want || passedOn != c.want {
			t.Errorf("%q has code %v, and %v when a handler returns it, want %v", err, here, passedOn, c.want)
		}
	}
}

func TestCallersDoNotShareAnErrorsMetadata(t *testing.T) {
	shared := resilconnect.Adapter.Coded(resil.ErrOpen, uint32(connect.CodeUnavailable))
	first, _ := errors.AsType[*connect.Error](shared)
	first.Meta().Set("Tenant", "a")
	if second, _ := errors.AsType[*connect.Error](shared); len(second.Meta()) > 0 {
		t.Errorf("another caller sees %v", second.Meta())
	}
}

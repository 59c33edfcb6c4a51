package resilgrpc_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilgrpc"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// opens reports whether a call that is made again and again opens a breaker under gRPC's description.
func opens(t *testing.T, call func(context.Context) error) bool {
	policy := policytest.Of("timeout 1m", "breaker min=10")
	policy.Errors.Failures = []resilimpl.Matcher{resilgrpc.Code(codes.Internal), resilgrpc.Code(codes.ResourceExhausted)}
	reg := resil.NewRegistry()
	method, err := resilimpl.Register(reg, "test", func(m *resilimpl.Method, d *resilimpl.Declaration) { *m = d.Method("Call", policy) })
	if err != nil {
		t.Fatal(err)
	}
	for range 25 {
		if err := resilimpl.Do(t.Context(), *method, call); err == nil {
			t.Fatal("the call succeeded")
		}
	}
	return reg.Snapshot().Methods[0].Outcomes[resil.OutcomeOpen.String()] > 0
}

func TestBadRequestsOpenNoBreaker(t *testing.T) {
	conn := dialTestService(t, endWith(status.Error(codes.Internal, "broken")))
	send := func(ctx context.Context, request any, opts ...grpc.CallOption) error {
		return conn.Invoke(ctx, "/grpc.testing.TestService/EmptyCall", request, new(testpb.Empty), opts...)
	}
	large := &testpb.Payload{Body: make([]byte, 4<<20)}
	for name, call := range map[string]func(context.Context) error{
		"invalid UTF-8":            func(ctx context.Context) error { return send(ctx, &testpb.EchoStatus{Message: "\xff"}) },
		"too large for the client": func(ctx context.Context) error { return send(ctx, large, grpc.MaxCallSendMsgSize(10)) },
		"too large for the server": func(ctx context.Context) error { return send(ctx, large) },
		"a header's value":         func(ctx context.Context) error { return send(metadata.AppendToOutgoingContext(ctx, "a", "\n"), large) },
		"a header's name":          func(ctx context.Context) error { return send(metadata.AppendToOutgoingContext(ctx, "a b", "c"), large) },
	} {
		if opens(t, call) {
			t.Errorf("%s opened the breaker", name)
		}
	}
	if !opens(t, func(ctx context.Context) error { return send(ctx, new(testpb.Empty)) }) {
		t.Error("the server's own failures did not open the breaker")
	}
}

func TestProxysInternalErrorIsSeen(t *testing.T) {
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	proxy.EnableHTTP2 = true
	proxy.StartTLS()
	defer proxy.Close()
	secure := credentials.NewTLS(proxy.Client().Transport.(*http.Transport).TLSClientConfig)
	conn, err := grpc.NewClient("passthrough:///"+proxy.Listener.Addr().String(), grpc.WithTransportCredentials(secure))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := testpb.NewTestServiceClient(conn).EmptyCall(t.Context(), new(testpb.Empty)); resil.StatusCode(err) != 500 {
		t.Errorf("%v has no status", err)
	}
}

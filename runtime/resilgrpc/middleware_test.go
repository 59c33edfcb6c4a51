package resilgrpc_test

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilgrpc"
)

// signalServer answers both a unary and a streaming method with handle.
type signalServer struct {
	grpc_health_v1.UnimplementedHealthServer
	handle func(context.Context) error
}

func (s signalServer) Check(ctx context.Context, _ *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	return &grpc_health_v1.HealthCheckResponse{}, s.handle(ctx)
}

func (s signalServer) Watch(_ *grpc_health_v1.HealthCheckRequest, stream grpc_health_v1.Health_WatchServer) error {
	return s.handle(stream.Context())
}

// intercepted returns a unary and a streaming call to handle, through the
// interceptors. The connection has gRPC's own retries, of ABORTED alone.
func intercepted(t *testing.T, handle func(context.Context) error, opts ...resilgrpc.ServerOption) map[string]func(context.Context) error {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer(
		grpc.UnaryInterceptor(resilgrpc.UnaryServerInterceptor(opts...)),
		grpc.StreamInterceptor(resilgrpc.StreamServerInterceptor(opts...)))
	grpc_health_v1.RegisterHealthServer(server, signalServer{handle: handle})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithUnaryInterceptor(resilgrpc.UnaryClientInterceptor()),
		grpc.WithStreamInterceptor(resilgrpc.StreamClientInterceptor()),
		grpc.WithDefaultServiceConfig(`{"methodConfig": [{"name": [{}], "retryPolicy": {"maxAttempts": 3,
			"initialBackoff": "0.001s", "maxBackoff": "0.001s", "backoffMultiplier": 1, "retryableStatusCodes": ["ABORTED"]}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	client := grpc_health_v1.NewHealthClient(conn)
	return map[string]func(context.Context) error{
		"unary": func(ctx context.Context) error {
			_, err := client.Check(ctx, &grpc_health_v1.HealthCheckRequest{})
			return err
		},
		"stream": func(ctx context.Context) error {
			stream, err := client.Watch(ctx, &grpc_health_v1.HealthCheckRequest{})
			if err == nil {
				_, err = stream.Recv()
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		},
	}
}

func TestInterceptorsCarryPriority(t *testing.T) {
	echo := func(ctx context.Context) error {
		if priority, ok := resil.PriorityOf(ctx); ok {
			return status.Error(codes.Unknown, priority.String())
		}
		return nil
	}
	claiming := func(name string) context.Context {
		return metadata.AppendToOutgoingContext(t.Context(), resilgrpc.PriorityKey, name)
	}
	critical := resil.WithPriority(t.Context(), resil.Critical)
	trust := []resilgrpc.ServerOption{resilgrpc.TrustPriority(nil)}
	distrust := []resilgrpc.ServerOption{resilgrpc.TrustPriority(func(context.Context) bool { return false })}
	for name, c := range map[string]struct {
		ctx  context.Context
		opts []resilgrpc.ServerOption
		want string
	}{
		"trusted":            {critical, trust, "critical"},
		"by default":         {critical, nil, ""},
		"not trusted":        {critical, distrust, ""},
		"none sent":          {t.Context(), trust, ""},
		"unknown":            {claiming("urgent"), trust, ""},
		"forwarded metadata": {resil.WithPriority(claiming("critical"), resil.Low), trust, "low"},
	} {
		for kind, call := range intercepted(t, echo, c.opts...) {
			if got := status.Convert(call(c.ctx)).Message(); got != c.want {
				t.Errorf("%s, %s: the server saw %q, want %q", name, kind, got, c.want)
			}
		}
	}
}

func TestInterceptorsStopRetries(t *testing.T) {
	unavailable := status.Error(codes.Unavailable, "down")
	for name, c := range map[string]struct {
		gaveUp   bool
		pushback []string
		err      error
		want     bool
	}{
		"gave up":             {gaveUp: true, err: unavailable, want: true},
		"failed by itself":    {err: unavailable},
		"gave up but answers": {gaveUp: true},
		"asks for a pause":    {pushback: []string{"20"}, err: unavailable},
		"unreadable pushback": {pushback: []string{"never"}, err: unavailable, want: true},
		"pause, then gave up": {gaveUp: true, pushback: []string{"20"}, err: unavailable, want: true},
	} {
		for kind, call := range intercepted(t, func(ctx context.Context) error {
			if c.gaveUp {
				resil.StopRetries(ctx)
			}
			if err := grpc.SetTrailer(ctx, metadata.MD{"grpc-retry-pushback-ms": c.pushback}); err != nil {
				t.Error(err)
			}
			return c.err
		}) {
			ctx, stopped := resil.WatchRetries(t.Context())
			if err := call(ctx); !errors.Is(err, c.err) || stopped() != c.want {
				t.Errorf("%s, %s: got %v, and stopped is %v", name, kind, err, stopped())
			}
		}
	}
}

func TestPushbackStopsTheRetriesOfGRPCItself(t *testing.T) {
	for gaveUp, want := range map[bool]int32{false: 3, true: 1} {
		var attempts atomic.Int32
		for kind, call := range intercepted(t, func(ctx context.Context) error {
			attempts.Add(1)
			if gaveUp {
				resil.StopRetries(ctx)
			}
			return status.Error(codes.Aborted, "try again")
		}) {
			err := call(t.Context())
			if got := attempts.Swap(0); got != want || status.Code(err) != codes.Aborted {
				t.Errorf("%s, gave up %v: %d attempts and %v, want %d", kind, gaveUp, got, err, want)
			}
		}
	}
}

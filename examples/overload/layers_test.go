package overload

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/runtime/resilgrpc"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

type layerFunc func(context.Context) error

func (f layerFunc) Call(ctx context.Context) error { return f(ctx) }

// amplification stacks three layers on one that fails fast, and returns its load for each call to the top.
func amplification(t *testing.T, load traffic, failure error, layer func(*testing.T, layerFunc) layerFunc) float64 {
	t.Helper()
	var received atomic.Int64
	top := layerFunc(func(context.Context) error {
		received.Add(1)
		return failure
	})
	for range 3 {
		top = layer(t, top)
	}
	sent := load.send(top)
	factor := float64(received.Load()) / float64(sent.calls)
	t.Logf("%d calls became %d at the bottom: %.3f×", sent.calls, received.Load(), factor)
	return factor
}

func wantNoStorm(t *testing.T, factor float64) {
	t.Helper()
	if factor <= 1 || factor > 1.15 {
		t.Error("want some retries, and at most 1.15×")
	}
}

func TestNestedRetries(t *testing.T) {
	simulate(t, func(t *testing.T, seed uint64) {
		wantNoStorm(t, amplification(t, traffic{seed, 0, 200, 30 * time.Second}, io.ErrUnexpectedEOF,
			func(_ *testing.T, next layerFunc) layerFunc { return must(NewResilientLayer(newRegistry(), next)).Call }))
	})
}

func TestNestedRetriesAcrossTheNetwork(t *testing.T) {
	for name, hop := range map[string]func(*testing.T, layerFunc) layerFunc{"HTTP": httpHop, "gRPC": grpcHop} {
		t.Run(name, func(t *testing.T) {
			wantNoStorm(t, amplification(t, traffic{1, 0, 200, 3 * time.Second}, status.Error(codes.Unavailable, "down"), hop))
		})
	}
}

// httpHop serves next on loopback, and returns a retrying client of it.
func httpHop(t *testing.T, next layerFunc) layerFunc {
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if next(req.Context()) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	transport := new(http.Transport)

	handler = resilhttp.WrapHandler(handler, resilhttp.TrustPriority(nil))
	client := &http.Client{Transport: resilhttp.WrapTransport(transport)}

	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Cleanup(client.CloseIdleConnections)
	layer := must(NewResilientHTTPLayer(newRegistry(), client))
	return func(ctx context.Context) error {
		resp, err := layer.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("status %d", resp.StatusCode)
		}
		return nil
	}
}

type grpcService struct {
	grpc_health_v1.UnimplementedHealthServer
	next layerFunc
}

func (s grpcService) Check(ctx context.Context, _ *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	return &grpc_health_v1.HealthCheckResponse{}, s.next(ctx)
}

// grpcHop is httpHop for gRPC.
func grpcHop(t *testing.T, next layerFunc) layerFunc {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	trust := resilgrpc.TrustPriority(nil)
	server := grpc.NewServer(
		grpc.ChainUnaryInterceptor(resilgrpc.UnaryServerInterceptor(trust)),
		grpc.ChainStreamInterceptor(resilgrpc.StreamServerInterceptor(trust)))
	conn := must(grpc.NewClient(listener.Addr().String(),
		grpc.WithChainUnaryInterceptor(resilgrpc.UnaryClientInterceptor()),
		grpc.WithChainStreamInterceptor(resilgrpc.StreamClientInterceptor()),
		grpc.WithTransportCredentials(insecure.NewCredentials())))

	grpc_health_v1.RegisterHealthServer(server, grpcService{next: next})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	t.Cleanup(func() { _ = conn.Close() })
	layer := must(NewResilientGRPCLayer(newRegistry(), grpc_health_v1.NewHealthClient(conn)))
	return func(ctx context.Context) error {
		_, err := layer.Check(ctx, &grpc_health_v1.HealthCheckRequest{})
		return err
	}
}

package connections

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconnect"
)

// sleeper answers after as long as the name of the service says.
type sleeper struct {
	health.UnimplementedHealthServer
}

func (sleeper) Check(ctx context.Context, req *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	if d, err := time.ParseDuration(req.GetService()); err == nil {
		select {
		case <-time.After(d):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return &health.HealthCheckResponse{}, nil
}

func (s sleeper) Watch(req *health.HealthCheckRequest, stream health.Health_WatchServer) error {
	answer, err := s.Check(stream.Context(), req)
	if err != nil {
		return err
	}
	return stream.Send(answer)
}

func after(d string) *health.HealthCheckRequest { return &health.HealthCheckRequest{Service: d} }

func dialSleeper(t testing.TB, dial func(string, ...grpc.DialOption) (*grpc.ClientConn, error), opts ...grpc.DialOption) health.HealthClient {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	is(t, err, nil)
	server := grpc.NewServer()
	health.RegisterHealthServer(server, sleeper{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := dial(listener.Addr().String(), append(opts, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	is(t, err, nil)
	t.Cleanup(func() { _ = conn.Close() })
	client := health.NewHealthClient(conn)
	is(t, errOf(client.Check(t.Context(), after(""))), nil) // so that it is connected
	return client
}

func TestGRPC(t *testing.T) {
	t.Parallel()
	g, _, set := guard(t, newResilientGrpcPolicy)
	ctx, client, other := t.Context(), dialSleeper(t, g.NewClient), dialSleeper(t, g.Dial)
	configured := dialSleeper(t, g.NewClient, grpc.WithDefaultServiceConfig(`{"methodConfig": [{"name": [{}], "timeout": "60s"}]}`))
	set(short + ", " + fragile)

	inAMinute, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	is(t, errOf(client.Check(inAMinute, after("600ms"))), nil)
	is(t, errOf(configured.Check(ctx, after("600ms"))), nil)
	_, err := client.Check(ctx, after("1h"))
	is(t, err, resil.ErrTimeout)
	equal(t, "code", status.Code(err), codes.DeadlineExceeded)

	// That has opened the breaker of one method of one server.
	_, err = client.Check(ctx, after(""))
	is(t, err, resil.ErrOpen)
	equal(t, "code", status.Code(err), codes.Unavailable)
	is(t, errOf(other.Check(inAMinute, after(""))), nil)
	stream, err := client.Watch(ctx, after("600ms"))
	is(t, err, nil)
	is(t, errOf(stream.Recv()), nil)
}

func TestConnect(t *testing.T) {
	t.Parallel()
	const procedure = "/test.Sleeper/Check"
	server := httptest.NewServer(connect.NewUnaryHandlerSimple(procedure, sleeper{}.Check))
	defer server.Close()
	g, reg, set := guard(t, newResilientConnectPolicy)
	web := resil.Must(newResilientWebPolicy(reg))
	client := resilconnect.Guarded(g, connect.NewClient[health.HealthCheckRequest, health.HealthCheckResponse])(
		&http.Client{Transport: web.Transport(nil)}, server.URL+procedure)

	is(t, errOf(client.CallUnary(t.Context(), connect.NewRequest(after("")))), nil)
	equal(t, "calls that the two guards count", calls(reg), 1)
	set(short)
	_, err := client.CallUnary(t.Context(), connect.NewRequest(after("1h")))
	is(t, err, resil.ErrTimeout)
	equal(t, "code", connect.CodeOf(err), connect.CodeDeadlineExceeded)
}

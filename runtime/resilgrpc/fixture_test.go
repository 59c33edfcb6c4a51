package resilgrpc_test

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	testpb "google.golang.org/grpc/interop/grpc_testing"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilgrpc"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// testService is gRPC's own test service. Every call ends with what end returns.
type testService struct {
	testpb.UnimplementedTestServiceServer
	end func(context.Context) error
}

func (s testService) EmptyCall(ctx context.Context, _ *testpb.Empty) (*testpb.Empty, error) {
	return &testpb.Empty{}, s.end(ctx)
}

func (s testService) StreamingOutputCall(req *testpb.StreamingOutputCallRequest, stream testpb.TestService_StreamingOutputCallServer) error {
	for range req.GetResponseParameters() {
		if err := stream.Send(&testpb.StreamingOutputCallResponse{}); err != nil {
			return err
		}
	}
	return s.end(stream.Context())
}

func (s testService) StreamingInputCall(stream testpb.TestService_StreamingInputCallServer) error {
	for {
		if _, err := stream.Recv(); errors.Is(err, io.EOF) {
			return stream.SendAndClose(&testpb.StreamingInputCallResponse{})
		} else if err != nil {
			return err
		}
	}
}

func (s testService) FullDuplexCall(stream testpb.TestService_FullDuplexCallServer) error {
	for {
		if _, err := stream.Recv(); err != nil {
			return s.end(stream.Context())
		}
		if err := stream.Send(&testpb.StreamingOutputCallResponse{}); err != nil {
			return err
		}
	}
}

func endWith(err error) func(context.Context) error {
	return func(context.Context) error { return err }
}

func dialTestService(t *testing.T, end func(context.Context) error) *grpc.ClientConn {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	testpb.RegisterTestServiceServer(server, testService{end: end})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	conn, err := grpc.NewClient("passthrough:///"+listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// presetMethod declares one method under the preset, as generated code does.
func presetMethod(t *testing.T, policy resilimpl.Policy) (*resil.Registry, resilimpl.Method) {
	t.Helper()
	reg := resil.NewRegistry()
	policy.Errors = resilimpl.Errors{Answers: []resilimpl.Matcher{resilgrpc.Code(codes.NotFound)}, Adapters: []*resilimpl.Adapter{resilgrpc.Adapter}}
	method, err := resilimpl.Register(reg, "test", func(m *resilimpl.Method, d *resilimpl.Declaration) { *m = d.Method("Call", policy) })
	if err != nil {
		t.Fatal(err)
	}
	return reg, *method
}

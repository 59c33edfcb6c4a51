package grpcclient

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
)

var (
	large = clienttest.Payload(3 * clienttest.MiB)
	files = map[string][]byte{"large": large, "small": []byte("hello")}

	errUnavailable = status.Error(codes.Unavailable, "try again")
)

// server is the file service, which sends files in chunks of 1 MiB. Each
// response has its request's number in the header and the trailer "arrival".
type server struct {
	filesv1.UnimplementedFileServiceServer
	clienttest.Faults
	conn *grpc.ClientConn // to this server
	rpcs openRPCs         // of conn
}

func serve(t *testing.T) *server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	clienttest.Check(t, err)
	s, grpcServer := &server{}, grpc.NewServer()
	filesv1.RegisterFileServiceServer(grpcServer, s)
	go func() { _ = grpcServer.Serve(listener) }()
	t.Cleanup(grpcServer.Stop)

	s.conn, err = grpc.NewClient("passthrough:///"+listener.Addr().String(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStatsHandler(&s.rpcs))
	clienttest.Check(t, err)
	t.Cleanup(func() { _ = s.conn.Close() })
	// Connect now, so that the connection's goroutines are there before any test counts.
	if err := s.conn.Invoke(t.Context(), "/no.Service/Method", &filesv1.Chunk{}, &filesv1.Chunk{}); status.Code(err) != codes.Unimplemented {
		t.Fatal(err)
	}
	return s
}

func (s *server) arrive(ctx context.Context) (clienttest.Fault, error) {
	n, fault := s.Arrive(ctx)
	if fault == clienttest.Fail {
		return fault, errUnavailable
	}
	arrival := metadata.Pairs("arrival", strconv.Itoa(n))
	return fault, errors.Join(grpc.SetHeader(ctx, arrival), grpc.SetTrailer(ctx, arrival))
}

func (s *server) Stat(ctx context.Context, req *filesv1.StatRequest) (*filesv1.FileInfo, error) {
	if _, err := s.arrive(ctx); err != nil {
		return nil, err
	}
	data, ok := files[req.GetName()]
	if !ok {
		return nil, status.Error(codes.NotFound, "no such file")
	}
	return &filesv1.FileInfo{Size: int64(len(data))}, nil
}

func (s *server) Append(ctx context.Context, req *filesv1.AppendRequest) (*filesv1.FileInfo, error) {
	_, err := s.arrive(ctx)
	return &filesv1.FileInfo{Size: int64(len(req.GetData()))}, err
}

func (s *server) Download(req *filesv1.DownloadRequest, stream filesv1.FileService_DownloadServer) error {
	fault, err := s.arrive(stream.Context())
	if err != nil {
		return err
	}
	for i, data := range slices.Collect(slices.Chunk(files[req.GetName()], clienttest.MiB)) {
		if fault == clienttest.Cut && i == 2 {
			return errUnavailable
		}
		if err := stream.Send(&filesv1.Chunk{Data: data}); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) Upload(stream filesv1.FileService_UploadServer) error {
	if _, err := s.arrive(stream.Context()); err != nil {
		return err
	}
	data, err := receiveAll(stream)
	if err != nil {
		return err
	}
	return stream.SendAndClose(&filesv1.FileInfo{Size: int64(len(data))})
}

func (s *server) Echo(stream filesv1.FileService_EchoServer) error {
	_, err := s.arrive(stream.Context())
	for err == nil {
		var chunk *filesv1.Chunk
		chunk, err = stream.Recv()
		if err == nil {
			err = stream.Send(chunk)
		}
	}
	return unlessEOF(err)
}

func receiveAll(stream interface {
	Recv() (*filesv1.Chunk, error)
}) (data []byte, _ error) {
	for {
		chunk, err := stream.Recv()
		if err != nil {
			return data, unlessEOF(err)
		}
		data = append(data, chunk.GetData()...)
	}
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// openRPCs counts the streams that gRPC has not released. They share one
// connection, so they are what a call could leave open.
type openRPCs struct{ atomic.Int64 }

func (o *openRPCs) HandleRPC(_ context.Context, event stats.RPCStats) {
	switch event.(type) {
	case *stats.Begin:
		o.Add(1)
	case *stats.End:
		o.Add(-1)
	}
}

func (o *openRPCs) count() int { return int(o.Load()) }

func (*openRPCs) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (*openRPCs) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (*openRPCs) HandleConn(context.Context, stats.ConnStats)                       {}

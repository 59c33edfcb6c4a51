package grpcclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/examples/clients/filesv1"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[FileServiceClient]{
		Serve: func(t *testing.T) string {
			listener, server := suite.Listen(t), grpc.NewServer()
			filesv1.RegisterFileServiceServer(server, &service{})
			go func() { _ = server.Serve(listener) }()
			t.Cleanup(server.Stop)
			return listener.Addr().String()
		},
		Dial: func(t *testing.T, addr string, own time.Duration) FileServiceClient {
			config := "{}"
			if own > 0 {
				config = fmt.Sprintf(`{"methodConfig": [{"name": [{}], "timeout": "%.0fs"}]}`, own.Seconds())
			}
			conn := suite.Must(grpc.NewClient("passthrough:///"+addr, grpc.WithDefaultServiceConfig(config),
				grpc.WithNoProxy(), grpc.WithTransportCredentials(insecure.NewCredentials())))
			t.Cleanup(func() { _ = conn.Close() })
			return filesv1.NewFileServiceClient(conn)
		},
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain FileServiceClient) FileServiceClient {
			return suite.Must(NewResilientFileServiceClient(reg, plain))
		},
		Work: work,
		Held: func(ctx context.Context, c FileServiceClient) []string { return suite.Must(download(ctx, c, "")) },
		Write: func(ctx context.Context, c FileServiceClient, text string) error {
			return suite.Err(c.Append(ctx, &filesv1.AppendRequest{Data: []byte(text)}))
		},
		Read: func(ctx context.Context, c FileServiceClient) error { return suite.Err(download(ctx, c, "")) },
		Await: func(ctx context.Context, c FileServiceClient, text string) error {
			return suite.Err(download(ctx, c, text))
		},
	})
}

// download waits for a text first, unless that is empty.
func download(ctx context.Context, c FileServiceClient, awaited string) (texts []string, _ error) {
	stream, err := c.Download(ctx, &filesv1.DownloadRequest{Name: awaited})
	for err == nil {
		var chunk *filesv1.Chunk
		chunk, err = stream.Recv()
		if errors.Is(err, io.EOF) {
			return texts, nil
		}
		texts = append(texts, string(chunk.GetData()))
	}
	return nil, err
}

func work(ctx context.Context, c FileServiceClient, log *suite.Log) {
	var header metadata.MD
	info, err := c.Append(ctx, &filesv1.AppendRequest{Data: []byte("one")}, grpc.Header(&header))
	log.OK("Append", err, info.GetSize(), header)
	log.Answer("NotFound", suite.Err(c.Stat(ctx, &filesv1.StatRequest{})))

	upload, err := c.Upload(ctx)
	log.OK("Upload", err)
	for range 3 {
		log.OK("Send", upload.Send(&filesv1.Chunk{Data: []byte("sent")}))
	}
	info, err = upload.CloseAndRecv()
	log.OK("CloseAndRecv", err, info.GetSize())
	texts, err := download(ctx, c, "")
	log.OK("Download", err, texts)
}

type service struct {
	filesv1.UnimplementedFileServiceServer
	chunks suite.Store
}

func (*service) Stat(context.Context, *filesv1.StatRequest) (*filesv1.FileInfo, error) {
	return nil, status.Error(codes.NotFound, "no such file")
}

func (s *service) Append(_ context.Context, req *filesv1.AppendRequest) (*filesv1.FileInfo, error) {
	return &filesv1.FileInfo{Size: int64(s.chunks.Add(string(req.GetData())) + 1)}, nil
}

func (s *service) Upload(stream grpc.ClientStreamingServer[filesv1.Chunk, filesv1.FileInfo]) error {
	for chunk, err := stream.Recv(); err == nil; chunk, err = stream.Recv() {
		s.chunks.Add(string(chunk.GetData()))
	}
	return stream.SendAndClose(&filesv1.FileInfo{Size: int64(len(s.chunks.All()))})
}

func (s *service) Download(req *filesv1.DownloadRequest, stream grpc.ServerStreamingServer[filesv1.Chunk]) (err error) {
	if awaited := req.GetName(); awaited != "" {
		s.chunks.Await(stream.Context(), awaited)
	}
	for _, text := range s.chunks.All() {
		err = errors.Join(err, stream.Send(&filesv1.Chunk{Data: []byte(text)}))
	}
	return err
}

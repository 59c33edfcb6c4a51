package grpcclient

import (
	"context"
	"errors"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/runtime/resil"
)

var statSmall = &filesv1.StatRequest{Name: "small"}

func startFiles(t *testing.T) (*server, *resil.Registry, Files) {
	t.Helper()
	server, reg := serve(t), clienttest.NewRegistry(t)
	client, err := NewFiles(reg, server.conn)
	clienttest.Check(t, err)
	return server, reg, client
}

func TestUnavailableIsRetried(t *testing.T) {
	server, _, client := startFiles(t)
	server.Next(clienttest.Fail, clienttest.Fail)
	info, err := client.Stat(t.Context(), statSmall)
	if err != nil || info.GetSize() != 5 || server.Requests() != 3 {
		t.Errorf("got %v and %v after %d requests", info, err, server.Requests())
	}
}

func TestWriteIsRetriedOnlyWithItsRequestID(t *testing.T) {
	server, _, client := startFiles(t)
	server.Next(clienttest.Fail, clienttest.Fail)
	if _, err := client.Append(t.Context(), &filesv1.AppendRequest{Data: large}); status.Code(err) != codes.Unavailable || server.Requests() != 1 {
		t.Errorf("without an ID: got %v after %d requests", err, server.Requests())
	}
	info, err := client.Append(t.Context(), &filesv1.AppendRequest{RequestId: "r1", Data: large})
	if err != nil || info.GetSize() != int64(len(large)) || server.Requests() != 3 {
		t.Errorf("with an ID: got %v and %v after %d requests", info, err, server.Requests())
	}
}

func TestNotFoundIsAnAnswer(t *testing.T) {
	server, _, client := startFiles(t)
	const calls = 30 // enough to open the breaker, if they were failures
	for range calls {
		if _, err := client.Stat(t.Context(), &filesv1.StatRequest{Name: "missing"}); status.Code(err) != codes.NotFound {
			t.Fatal(err)
		}
	}
	if server.Requests() != calls {
		t.Errorf("%d calls made %d requests", calls, server.Requests())
	}
}

func TestTimeoutHasItsCode(t *testing.T) {
	server, reg, client := startFiles(t)
	server.Every(1, clienttest.Stall)
	clienttest.SetTimeout(t, reg, 50*time.Millisecond)
	if _, err := client.Stat(t.Context(), statSmall); !errors.Is(err, resil.ErrTimeout) || status.Code(err) != codes.DeadlineExceeded {
		t.Errorf("got %v with code %v", err, status.Code(err))
	}
}

func TestStreamsOutlastTheTimeout(t *testing.T) {
	_, reg, client := startFiles(t)
	download, err := client.Download(t.Context(), &filesv1.DownloadRequest{Name: "large"})
	clienttest.Check(t, err)
	upload, err := client.Upload(t.Context())
	clienttest.Check(t, err)
	echo, err := client.Echo(t.Context())
	clienttest.Check(t, err)
	clienttest.OutlastTimeout(t, reg, "Echo")

	data, err := receiveAll(download)
	clienttest.Check(t, err)
	clienttest.Same(t, "the download", data, large)

	clienttest.Check(t, upload.Send(&filesv1.Chunk{Data: large}))
	if info, err := upload.CloseAndRecv(); err != nil || info.GetSize() != int64(len(large)) {
		t.Errorf("the upload gave %v and %v", info, err)
	}

	clienttest.Check(t, echo.Send(&filesv1.Chunk{Data: large}))
	clienttest.Check(t, echo.CloseSend())
	data, err = receiveAll(echo)
	clienttest.Check(t, err)
	clienttest.Same(t, "the echo", data, large)
}

func TestFailedReceivesOpenTheBreakerAndAreNotRetried(t *testing.T) {
	server, _, client := startFiles(t)
	server.Every(1, clienttest.Fail)
	admitted, err := clienttest.UntilRefused(t, func() error {
		stream, err := client.Download(t.Context(), &filesv1.DownloadRequest{Name: "small"})
		if err == nil {
			_, err = stream.Recv()
		}
		return err
	})
	if status.Code(err) != codes.Unavailable || server.Requests() != admitted {
		t.Errorf("got the code %v after %d requests for %d calls", status.Code(err), server.Requests(), admitted)
	}
}

func TestFilesLeaveNothingOver(t *testing.T) {
	server, reg, client := startFiles(t)
	server.Every(23, clienttest.Fail)
	chunk := &filesv1.Chunk{Data: []byte("hello")}
	clienttest.Soak{Registry: reg, Connections: server.rpcs.count, Calls: []func(context.Context) error{
		func(ctx context.Context) error {
			_, err := client.Stat(ctx, statSmall)
			return err
		},
		func(ctx context.Context) error {
			stream, err := client.Download(ctx, &filesv1.DownloadRequest{Name: "small"})
			if err == nil {
				_, err = receiveAll(stream)
			}
			return err
		},
		func(ctx context.Context) error {
			stream, err := client.Upload(ctx)
			if err == nil {
				_ = stream.Send(chunk) // the receive reports what went wrong
				_, err = stream.CloseAndRecv()
			}
			return err
		},
		func(ctx context.Context) error {
			stream, err := client.Echo(ctx)
			if err == nil {
				_, _ = stream.Send(chunk), stream.CloseSend() // likewise
				_, err = receiveAll(stream)
			}
			return err
		},
	}}.Run(t)
}

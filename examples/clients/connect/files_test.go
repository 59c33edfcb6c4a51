package connectclient

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"connectrpc.com/connect"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/runtime/resil"
)

func startFiles(t *testing.T) (*clienttest.Server, *resil.Registry, Files) {
	t.Helper()
	server, reg := serve(t), clienttest.NewRegistry(t)
	client, err := NewFiles(reg, server.Client(), server.URL)
	clienttest.Check(t, err)
	return server, reg, client
}

func stat(name string) *connect.Request[filesv1.StatRequest] {
	return connect.NewRequest(&filesv1.StatRequest{Name: name})
}

func download(ctx context.Context, client Files, name string) (data []byte, _ error) {
	stream, err := client.Download(ctx, connect.NewRequest(&filesv1.DownloadRequest{Name: name}))
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for stream.Receive() {
		data = append(data, stream.Msg().GetData()...)
	}
	return data, stream.Err()
}

func TestEveryMethodIsGuardedOrListed(t *testing.T) {
	_, reg, _ := startFiles(t)
	clienttest.AllGuardedBut[Files](t, reg, "files_resil.go", "Echo", "Upload")
}

func TestUnavailableServerAndDroppedConnectionAreRetried(t *testing.T) {
	server, _, client := startFiles(t)
	server.Next(clienttest.Fail, clienttest.Cut)
	res, err := client.Stat(t.Context(), stat("small"))
	clienttest.Check(t, err)
	if res.Msg.GetSize() != 5 || server.Requests() != 3 {
		t.Errorf("got %v after %d requests", res.Msg, server.Requests())
	}
}

func TestRetrySendsNoHeaderTwice(t *testing.T) {
	server, _, client := startFiles(t)
	server.Next(clienttest.Fail)
	ctx, call := connect.NewClientContext(t.Context())
	call.RequestHeader().Set("Tenant", "a")
	_, err := client.Stat(ctx, stat("small"))
	clienttest.Check(t, err)
	if got := server.Received()[1].Header["Tenant"]; !slices.Equal(got, []string{"a"}) {
		t.Errorf("the retry sent Tenant: %q", got)
	}
}

func TestWriteIsRetriedOnlyWithItsRequestID(t *testing.T) {
	server, _, client := startFiles(t)
	server.Next(clienttest.Fail, clienttest.Fail)
	_, err := client.Append(t.Context(), connect.NewRequest(&filesv1.AppendRequest{Data: large}))
	if connect.CodeOf(err) != connect.CodeUnavailable || server.Requests() != 1 {
		t.Errorf("without an ID: got %v after %d requests", err, server.Requests())
	}
	res, err := client.Append(t.Context(), connect.NewRequest(&filesv1.AppendRequest{RequestId: "r1", Data: large}))
	clienttest.Check(t, err)
	if res.Msg.GetSize() != int64(len(large)) || server.Requests() != 3 {
		t.Errorf("with an ID: got %v after %d requests", res.Msg, server.Requests())
	}
}

func TestNotFoundIsAnAnswer(t *testing.T) {
	server, _, client := startFiles(t)
	const calls = 30 // enough to open the breaker, if they were failures
	for range calls {
		if _, err := client.Stat(t.Context(), stat("missing")); connect.CodeOf(err) != connect.CodeNotFound {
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
	if _, err := client.Stat(t.Context(), stat("small")); !errors.Is(err, resil.ErrTimeout) || connect.CodeOf(err) != connect.CodeDeadlineExceeded {
		t.Errorf("got %v with code %v", err, connect.CodeOf(err))
	}
}

func TestStreamsCarryEverything(t *testing.T) {
	client, err := NewFiles(clienttest.NewRegistry(t), http2Client(), serve(t).URL)
	clienttest.Check(t, err)

	data, err := download(t.Context(), client, "large")
	clienttest.Check(t, err)
	clienttest.Same(t, "the download", data, large)

	upload := client.Upload(t.Context())
	clienttest.Check(t, upload.Send(&filesv1.Chunk{Data: large}))
	res, err := upload.CloseAndReceive()
	clienttest.Check(t, err)
	if res.Msg.GetSize() != int64(len(large)) {
		t.Errorf("the server got %d bytes", res.Msg.GetSize())
	}

	echo := client.Echo(t.Context())
	clienttest.Check(t, errors.Join(echo.Send(&filesv1.Chunk{Data: large}), echo.CloseRequest()))
	chunk, err := echo.Receive()
	clienttest.Check(t, errors.Join(err, echo.CloseResponse()))
	clienttest.Same(t, "the echo", chunk.GetData(), large)
}

func TestFilesLeaveNothingOver(t *testing.T) {
	server, reg, client := startFiles(t)
	server.Every(23, clienttest.Fail)
	clienttest.Soak{
		Registry: reg, Connections: server.BusyConnections(server.Client()), UntilDeadline: []string{"Download"},
		Calls: []func(context.Context) error{
			func(ctx context.Context) error {
				_, err := client.Stat(ctx, stat("small"))
				return err
			},
			func(ctx context.Context) error {
				_, err := download(ctx, client, "small")
				return err
			},
		},
	}.Run(t)
}

package connectclient

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"testing"

	"connectrpc.com/connect"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/examples/clients/filesv1/filesv1connect"
	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
)

var (
	large = clienttest.Payload(3 * clienttest.MiB)
	files = map[string][]byte{"large": large, "small": []byte("hello")}
)

func serve(t *testing.T) *clienttest.Server {
	// Compressing the bodies would only slow the tests down.
	_, handler := filesv1connect.NewFileServiceHandler(service{}, connect.WithCompressMinBytes(len(large)))
	return clienttest.Serve(t, handler)
}

// http2Client is for streams in both directions.
func http2Client() *http.Client {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	return &http.Client{Transport: &http.Transport{Protocols: protocols}}
}

type service struct{}

func sizeOf(data []byte) *connect.Response[filesv1.FileInfo] {
	return connect.NewResponse(&filesv1.FileInfo{Size: int64(len(data))})
}

func (service) Stat(_ context.Context, req *connect.Request[filesv1.StatRequest]) (*connect.Response[filesv1.FileInfo], error) {
	data, ok := files[req.Msg.GetName()]
	if !ok {
		return nil, connect.NewError(connect.CodeNotFound, errors.New("no such file"))
	}
	return sizeOf(data), nil
}

func (service) Append(_ context.Context, req *connect.Request[filesv1.AppendRequest]) (*connect.Response[filesv1.FileInfo], error) {
	return sizeOf(req.Msg.GetData()), nil
}

func (service) Download(_ context.Context, req *connect.Request[filesv1.DownloadRequest], stream *connect.ServerStream[filesv1.Chunk]) error {
	for data := range slices.Chunk(files[req.Msg.GetName()], clienttest.MiB) {
		if err := stream.Send(&filesv1.Chunk{Data: data}); err != nil {
			return err
		}
	}
	return nil
}

func (service) Upload(_ context.Context, stream *connect.ClientStream[filesv1.Chunk]) (*connect.Response[filesv1.FileInfo], error) {
	var data []byte
	for stream.Receive() {
		data = append(data, stream.Msg().GetData()...)
	}
	return sizeOf(data), stream.Err()
}

func (service) Echo(_ context.Context, stream *connect.BidiStream[filesv1.Chunk, filesv1.Chunk]) error {
	chunk, err := stream.Receive()
	for ; err == nil; chunk, err = stream.Receive() {
		if err := stream.Send(chunk); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

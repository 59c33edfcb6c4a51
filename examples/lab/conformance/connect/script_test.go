package connectclient

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"connectrpc.com/connect"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/examples/clients/filesv1/filesv1connect"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[FileServiceClient]{
		Serve: func(t *testing.T) string {
			_, handler := filesv1connect.NewFileServiceHandler(&service{})
			return suite.ServeHTTP(t, handler)
		},
		Dial: func(t *testing.T, addr string, own time.Duration) FileServiceClient {
			transport := suite.Transport(t)
			transport.Protocols = new(http.Protocols)
			transport.Protocols.SetUnencryptedHTTP2(true)
			return filesv1connect.NewFileServiceClient(&http.Client{Transport: transport, Timeout: own}, "http://"+addr)
		},
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain FileServiceClient) FileServiceClient {
			return suite.Must(NewResilientFileServiceClient(reg, plain))
		},
		Work: work,
		Held: func(ctx context.Context, c FileServiceClient) []string { return suite.Must(download(ctx, c, "")) },
		Write: func(ctx context.Context, c FileServiceClient, text string) error {
			return suite.Err(c.Append(ctx, connect.NewRequest(&filesv1.AppendRequest{Data: []byte(text)})))
		},
		// Not a stream, whose failures the wrapper cannot see.
		Read: func(ctx context.Context, c FileServiceClient) error {
			return suite.Err(c.Append(ctx, connect.NewRequest(&filesv1.AppendRequest{})))
		},
		Await: func(ctx context.Context, c FileServiceClient, text string) error {
			return suite.Err(download(ctx, c, text))
		},
	})
}

// download waits for a text first, unless that is empty.
func download(ctx context.Context, c FileServiceClient, awaited string) (texts []string, _ error) {
	stream, err := c.Download(ctx, connect.NewRequest(&filesv1.DownloadRequest{Name: awaited}))
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for stream.Receive() {
		texts = append(texts, string(stream.Msg().GetData()))
	}
	return texts, stream.Err()
}

func work(ctx context.Context, c FileServiceClient, log *suite.Log) {
	withInfo, call := connect.NewClientContext(ctx)
	log.OK("Append", suite.Err(c.Append(withInfo, connect.NewRequest(&filesv1.AppendRequest{Data: []byte("one")}))))
	log.Note("the CallInfo", call.Spec().Procedure, call.ResponseHeader().Get("Content-Type"))
	log.Answer("NotFound", suite.Err(c.Stat(ctx, connect.NewRequest(&filesv1.StatRequest{}))))

	upload := c.Upload(ctx)
	for range 3 {
		log.OK("Send", upload.Send(&filesv1.Chunk{Data: []byte("sent")}))
	}
	log.OK("CloseAndReceive", suite.Err(upload.CloseAndReceive()))
	texts, err := download(ctx, c, "")
	log.OK("Download", err, texts)
}

type service struct {
	filesv1connect.UnimplementedFileServiceHandler
	chunks suite.Store
}

type info = connect.Response[filesv1.FileInfo]

func (*service) Stat(context.Context, *connect.Request[filesv1.StatRequest]) (*info, error) {
	return nil, connect.NewError(connect.CodeNotFound, errors.New("no such file"))
}

func (s *service) Append(_ context.Context, req *connect.Request[filesv1.AppendRequest]) (*info, error) {
	s.chunks.Add(string(req.Msg.GetData()))
	return connect.NewResponse(&filesv1.FileInfo{}), nil
}

func (s *service) Upload(_ context.Context, stream *connect.ClientStream[filesv1.Chunk]) (*info, error) {
	for stream.Receive() {
		s.chunks.Add(string(stream.Msg().GetData()))
	}
	return connect.NewResponse(&filesv1.FileInfo{}), stream.Err()
}

func (s *service) Download(ctx context.Context, req *connect.Request[filesv1.DownloadRequest], stream *connect.ServerStream[filesv1.Chunk]) (err error) {
	if awaited := req.Msg.GetName(); awaited != "" {
		s.chunks.Await(ctx, awaited)
	}
	for _, text := range s.chunks.All() {
		err = errors.Join(err, stream.Send(&filesv1.Chunk{Data: []byte(text)}))
	}
	return err
}

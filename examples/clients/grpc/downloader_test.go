package grpcclient

import (
	"errors"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
)

func TestCallbackGetsNoChunkTwice(t *testing.T) {
	for name, test := range map[string]struct {
		fault    clienttest.Fault
		want     []byte
		code     codes.Code
		requests int
	}{
		"a failure before the first chunk is retried": {clienttest.Fail, large, codes.OK, 2},
		"a failure after the second is not":           {clienttest.Cut, large[:2*clienttest.MiB], codes.Unavailable, 1},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t)
			client, err := NewDownloader(clienttest.NewRegistry(t), filesv1.NewFileServiceClient(server.conn))
			clienttest.Check(t, err)
			server.Next(test.fault)

			var delivered []byte
			err = client.EachChunk(t.Context(), "large", func(data []byte) error {
				delivered = append(delivered, data...)
				return nil
			})
			clienttest.Same(t, "the chunks", delivered, test.want)
			if status.Code(err) != test.code || server.Requests() != test.requests {
				t.Errorf("got %v after %d requests", err, server.Requests())
			}
		})
	}
}

func TestCallbacksOwnErrorIsNoFailure(t *testing.T) {
	reg := clienttest.NewRegistry(t)
	client, err := NewDownloader(reg, filesv1.NewFileServiceClient(serve(t).conn))
	clienttest.Check(t, err)
	diskFull := errors.New("disk full")
	err = client.EachChunk(t.Context(), "large", func([]byte) error { return diskFull })
	if outcomes := clienttest.Stats(t, reg, "EachChunk").Outcomes; !errors.Is(err, diskFull) || outcomes["expected"] != 1 {
		t.Errorf("got %v and the outcomes %v", err, outcomes)
	}
}

package grpcclient

import (
	"context"
	"errors"
	"io"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/runtime/resil"
)

// Downloader reads a stream inside the attempt, so that a failed first receive can be retried.
//
//resil:client preset=grpc
type Downloader interface {
	//resil:timeout 1m
	//resil:retry backoff=20ms
	//resil:idempotent
	EachChunk(ctx context.Context, name string, use func(data []byte) error) error
}

// NewDownloader returns a guarded Downloader over an unguarded client.
func NewDownloader(reg *resil.Registry, client filesv1.FileServiceClient) (Downloader, error) {
	return NewResilientDownloader(reg, downloader{client})
}

type downloader struct{ client filesv1.FileServiceClient }

func (d downloader) EachChunk(ctx context.Context, name string, use func(data []byte) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // ends the stream if use gives up on it
	stream, err := d.client.Download(ctx, &filesv1.DownloadRequest{Name: name})
	if err != nil {
		return err
	}
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := use(chunk.GetData()); err != nil {
			return err
		}
	}
}

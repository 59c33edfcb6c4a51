// Package connectclient guards a client that protoc-gen-connect-go has generated.
package connectclient

import (
	"context"

	"connectrpc.com/connect"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/examples/clients/filesv1/filesv1connect"
	"github.com/resilgen/resilgen/runtime/resil"
)

//go:generate go tool resilgen

// Files is the whole file service.
//
//resil:timeout 2s
//resil:retry backoff=20ms
//resil:breaker
//resil:pool size=50
//resil:method Stat idempotent
//resil:method Download timeout 30s covers=all
type Files interface {
	filesv1connect.FileServiceClient

	// Append is listed again to name its request, which the generated interface does not.
	//
	//resil:idempotent key=req.Msg.RequestId
	Append(ctx context.Context, req *connect.Request[filesv1.AppendRequest]) (*connect.Response[filesv1.FileInfo], error)
}

// NewFiles returns a guarded client of the file service at baseURL.
func NewFiles(reg *resil.Registry, client connect.HTTPClient, baseURL string) (Files, error) {
	return NewResilientFiles(reg, filesv1connect.NewFileServiceClient(client, baseURL))
}

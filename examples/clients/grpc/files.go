// Package grpcclient guards a client that protoc-gen-go-grpc has generated.
package grpcclient

import (
	"google.golang.org/grpc"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/runtime/resil"
)

//go:generate go tool resilgen

// Files is the whole file service. A stream gets 2s to open, and then as long as it needs.
//
//resil:timeout 2s covers=open
//resil:retry backoff=20ms
//resil:breaker
//resil:pool size=50
//resil:method Stat,Download idempotent
//resil:method Append idempotent key=in.RequestId
type Files interface{ filesv1.FileServiceClient }

// NewFiles returns a guarded client of the file service.
func NewFiles(reg *resil.Registry, conn grpc.ClientConnInterface) (Files, error) {
	return NewResilientFiles(reg, filesv1.NewFileServiceClient(conn))
}

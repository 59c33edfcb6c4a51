package grpcclient

import (
	"context"

	"google.golang.org/grpc"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
)

// Statter asks a second time when the first answer is slow to come.
type Statter interface {
	//resil:timeout 2s detach
	//resil:pool size=50
	//resil:hedge 20ms
	//resil:idempotent
	//resil:immutable in
	Stat(ctx context.Context, in *filesv1.StatRequest, opts ...grpc.CallOption) (*filesv1.FileInfo, error)
}

package grpcclient

import (
	"context"

	"google.golang.org/grpc"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
)

// Sizes sends identical questions once, and gives the last answer while the service is down.
//
//resil:timeout 2s
type Sizes interface {
	//resil:readonly
	//resil:stale 10m for=everyone
	//resil:coalesce for=everyone
	Stat(ctx context.Context, in *filesv1.StatRequest, opts ...grpc.CallOption) (*filesv1.FileInfo, error)
}

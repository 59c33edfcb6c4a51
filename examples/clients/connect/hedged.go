package connectclient

import (
	"context"

	"connectrpc.com/connect"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
)

// Statter asks a second time when the first answer is slow to come.
type Statter interface {
	//resil:timeout 2s detach
	//resil:pool size=50
	//resil:hedge 20ms
	//resil:idempotent
	Stat(ctx context.Context, req *connect.Request[filesv1.StatRequest]) (*connect.Response[filesv1.FileInfo], error)
}

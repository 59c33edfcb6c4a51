package overload

import (
	"context"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// Layer calls the next layer in the same process.
//
//resil:timeout 2s
//resil:retry attempts=3 backoff=10ms
type Layer interface {
	//resil:idempotent
	Call(ctx context.Context) error
}

// HTTPLayer calls the next layer over HTTP.
//
//resil:timeout 10s covers=all
//resil:retry attempts=3 backoff=10ms
type HTTPLayer interface {
	//resil:idempotent
	Do(req *http.Request) (*http.Response, error)
}

// GRPCLayer calls the next layer over gRPC.
//
//resil:timeout 10s
//resil:retry attempts=3 backoff=10ms
type GRPCLayer interface {
	//resil:idempotent
	Check(ctx context.Context, in *grpc_health_v1.HealthCheckRequest, opts ...grpc.CallOption) (*grpc_health_v1.HealthCheckResponse, error)
}

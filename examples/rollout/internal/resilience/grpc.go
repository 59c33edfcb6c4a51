package resilience

import (
	"github.com/resilgen/resilgen/examples/rollout/policy"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilgrpc"
)

// GRPC guards gRPC connections with the policy below.
var GRPC = resil.Must(newResilientGrpcPolicy(Registry))

//resil:client name=grpc preset=grpc
type grpcPolicy interface {
	resilgrpc.Connection
	policy.Internal
}

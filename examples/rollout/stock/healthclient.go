package main

import (
	"github.com/resilgen/resilgen/examples/rollout/policy"
	"google.golang.org/grpc/health/grpc_health_v1"
)

//go:generate go tool resilgen

// HealthClient gives grpc_health_v1.HealthClient its policies.
//
//resil:client name=grpc.health.v1.Health
//resil:expect codes.NotFound // and the library's other answers, which resilgen explain lists
//resil:method Watch timeout off // by its name, it waits for something to happen
type HealthClient interface {
	policy.Internal
	grpc_health_v1.HealthClient
}

package redisclient

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// RetriedPipelines makes the mistake of calling every pipeline idempotent.
//
//resil:client name=RetriedPipelines
type RetriedPipelines interface {
	//resil:timeout 2s
	//resil:retry backoff=1ms
	//resil:idempotent
	Pipelined(ctx context.Context, fn func(redis.Pipeliner) error) ([]redis.Cmder, error)
}

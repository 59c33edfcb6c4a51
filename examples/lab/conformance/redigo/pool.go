package redigoclient

import (
	"context"

	"github.com/gomodule/redigo/redis"
)

// Pool is the methods of redis.Pool that are called through a wrapper.
//
//resil:client name=redis.Pool
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect redis.ErrNil // and the library's other answers, which resilgen explain lists
type Pool interface {
	ActiveCount() int
	Close() error
	Get() redis.Conn
	//resil:timeout covers=open // limits getting the result, not reading it
	GetContext(ctx context.Context) (redis.Conn, error)
	IdleCount() int
	Stats() redis.PoolStats
}

var _ Pool = (*redis.Pool)(nil)

// Package redisclient guards every command of go-redis.
package redisclient

import "github.com/redis/go-redis/v9"

//go:generate go tool resilgen

// Cache is the whole of go-redis. Reads are retried and writes are not. Blocking
// commands bring their own timeouts, and wait in a pool of their own.
//
//resil:timeout 2s
//resil:retry backoff=20ms
//resil:breaker
//resil:pool size=20
//resil:method Exists,Get,HGet,HGetAll,MGet,Ping,Scan,TTL idempotent
//resil:method BL*,BR*,BZ*,TSRead*,XRead* timeout off
//resil:method BL*,BR*,BZ*,TSRead*,XRead* pool blocking size=10
type Cache interface{ redis.Cmdable }

// Options returns the options for a client that leaves timeouts and retries to its wrapper.
func Options(addr string) *redis.Options {
	return &redis.Options{
		Addr:                  addr,
		ContextTimeoutEnabled: true,
		MaxRetries:            -1, // zero means three
		DialerRetries:         1,  // attempts, so this is no retry
		PoolSize:              30, // a connection for each slot of both pools
	}
}

package rueidisclient

import (
	"context"
	"time"

	"github.com/redis/rueidis"
)

//go:generate go tool resilgen

// Client is the methods of rueidis.Client that are called through a wrapper.
//
//resil:client name=rueidis.Client
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect rueidis.Nil // and the library's other answers, which resilgen explain lists
type Client interface {
	B() rueidis.Builder
	Close()
	Dedicate() (rueidis.DedicatedClient, func())
	//resil:skip // it does not wait for the server
	Dedicated(fn func(rueidis.DedicatedClient) error) error
	//resil:timeout mode=observe // a command such as BLPOP waits for as long as it says; resilgen tune settles it
	Do(ctx context.Context, cmd rueidis.Completed) rueidis.RedisResult
	DoCache(ctx context.Context, cmd rueidis.Cacheable, ttl time.Duration) rueidis.RedisResult
	//resil:skip // it has no error result to report a failure with
	DoMulti(ctx context.Context, multi ...rueidis.Completed) []rueidis.RedisResult
	//resil:skip // it has no error result to report a failure with
	DoMultiCache(ctx context.Context, multi ...rueidis.CacheableTTL) []rueidis.RedisResult
	//resil:timeout covers=open mode=observe // a command such as BLPOP waits for as long as it says; resilgen tune settles it
	DoMultiStream(ctx context.Context, multi ...rueidis.Completed) rueidis.MultiRedisResultStream
	//resil:timeout covers=open mode=observe // a command such as BLPOP waits for as long as it says; resilgen tune settles it
	DoStream(ctx context.Context, cmd rueidis.Completed) rueidis.RedisResultStream
	Mode() rueidis.ClientMode
	//resil:timeout off // it runs until it is stopped
	Receive(ctx context.Context, subscribe rueidis.Completed, fn func(rueidis.PubSubMessage)) error
}

var _ Client = (rueidis.Client)(nil)

package redisclient

import (
	"context"
	"time"

	redis "github.com/redis/go-redis/v9"
)

//go:generate go tool resilgen

// Cmdable is the methods of redis.Client that are called through a wrapper.
//
//resil:client name=redis.Cmdable
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect redis.Nil // and the library's other answers, which resilgen explain lists
//resil:retry
//resil:method Get,LRange,Scan readonly // the server flags the command as read-only
type Cmdable interface {
	//resil:timeout off // it waits for as long as its arguments say
	BLPop(ctx context.Context, timeout time.Duration, keys ...string) *redis.StringSliceCmd
	Eval(ctx context.Context, script string, keys []string, args ...any) *redis.Cmd
	EvalSha(ctx context.Context, sha1 string, keys []string, args ...any) *redis.Cmd
	//resil:timeout total=10s // retries do not make the worst case longer
	Get(ctx context.Context, key string) *redis.StringCmd
	Incr(ctx context.Context, key string) *redis.IntCmd
	//resil:timeout total=10s // retries do not make the worst case longer
	LRange(ctx context.Context, key string, start int64, stop int64) *redis.StringSliceCmd
	Pipeline() redis.Pipeliner
	Pipelined(ctx context.Context, fn func(redis.Pipeliner) error) ([]redis.Cmder, error)
	Process(ctx context.Context, cmd redis.Cmder) error
	RPush(ctx context.Context, key string, values ...any) *redis.IntCmd
	//resil:timeout total=10s // retries do not make the worst case longer
	Scan(ctx context.Context, cursor uint64, match string, count int64) *redis.ScanCmd
	Set(ctx context.Context, key string, value any, expiration time.Duration) *redis.StatusCmd
	XGroupCreateMkStream(ctx context.Context, stream string, group string, start string) *redis.StatusCmd
	//resil:timeout off // it waits for as long as its arguments say
	XRead(ctx context.Context, a *redis.XReadArgs) *redis.XStreamSliceCmd
}

var _ Cmdable = (*redis.Client)(nil)

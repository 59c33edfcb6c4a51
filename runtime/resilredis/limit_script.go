package resilredis

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// bucketScript is a token bucket on Redis's clock, in microseconds. It returns
// the wait for the tokens that it has taken, or -1. They may go into debt by as
// much as the caller will wait for. Taking -1 gives one back. A key expires
// once its bucket is full.
var bucketScript = redis.NewScript(`
local rate, burst = tonumber(ARGV[1]) / 1e6, tonumber(ARGV[2])
local wanted, maxWait, initial = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]

local state = redis.call('HMGET', KEYS[1], 'tokens', 'at')
local elapsed = math.max(0, now - (tonumber(state[2]) or now))
local tokens = math.min(burst, (tonumber(state[1]) or initial) + elapsed * rate)

local wait = math.max(0, math.ceil((wanted - tokens) / rate))
if wait <= maxWait then
  tokens = math.min(burst, tokens - wanted)
else
  wait = -1
end
redis.call('HSET', KEYS[1], 'tokens', tokens, 'at', now)
redis.call('PEXPIRE', KEYS[1], math.min(1e13, math.ceil((burst - tokens) / rate / 1e3) + 1000))
return wait
`)

// draw is one run of [bucketScript].
type draw struct {
	limit   resilimpl.Limit
	tokens  int
	maxWait time.Duration
	initial int // what the bucket holds if Redis does not know it
}

// run returns the wait for the tokens, which is negative if it has not taken them.
// It gives up after the fleet's timeout as far as go-redis lets it.
func (f *Fleet) run(ctx context.Context, name string, d draw) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, f.config.Timeout)
	defer cancel()
	wait, err := bucketScript.Run(ctx, f.client, []string{f.config.Prefix + name},
		d.limit.PerSecond(), d.limit.Capacity(), d.tokens, d.maxWait.Microseconds(), d.initial).Int64()
	return time.Duration(wait) * time.Microsecond, err
}

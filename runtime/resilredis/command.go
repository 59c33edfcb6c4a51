package resilredis

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// Miss is the fallback resil.Zero for a command. Its error is redis.Nil, since
// an empty value without one would read as a hit.
func Miss[T any](context.Context) (zero T, _ error) { return zero, redis.Nil }

// MissErr is [Miss] for a method that takes the command, as Process does.
func MissErr(context.Context) error { return redis.Nil }

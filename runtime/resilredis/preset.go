// Package resilredis is resilgen's adapter for go-redis. Generated code uses it
// for methods that return that library's commands.
package resilredis

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Preset expects redis.Nil, the answer for a missing key.
var Preset = &resil.Preset{Expected: resil.Is(redis.Nil)}

var transientReplies = []string{"LOADING ", "READONLY ", "MASTERDOWN ", "TRYAGAIN ", "CLUSTERDOWN "}

// Transient matches a closed connection, a timeout in go-redis's own pool, and
// the replies of a server that is starting or failing over.
func Transient(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, redis.ErrPoolTimeout) ||
		slices.ContainsFunc(transientReplies, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}

// Check returns an error if next is a go-redis client whose options would
// defeat the policies. Retried says that some method has retry or hedge.
func Check(client string, next any, retried bool) error {
	var honoursDeadlines bool
	var ownRetries int
	switch next := next.(type) {
	case interface{ Options() *redis.Options }:
		honoursDeadlines, ownRetries = next.Options().ContextTimeoutEnabled, next.Options().MaxRetries
	case interface{ Options() *redis.ClusterOptions }:
		honoursDeadlines, ownRetries = next.Options().ContextTimeoutEnabled, next.Options().MaxRetries
	case interface{ Options() *redis.RingOptions }:
		honoursDeadlines, ownRetries = next.Options().ContextTimeoutEnabled, next.Options().MaxRetries
	default:
		return nil
	}
	var errs []error
	if !honoursDeadlines {
		errs = append(errs, fmt.Errorf("resil: %s: go-redis would ignore the timeouts: set ContextTimeoutEnabled: true in its options", client))
	}
	if retried && ownRetries > 0 {
		errs = append(errs, fmt.Errorf("resil: %s: go-redis would add its own retries, of writes too: set MaxRetries: -1 in its options", client))
	}
	return errors.Join(errs...)
}

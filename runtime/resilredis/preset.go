// Package resilredis is resilgen's adapter for go-redis. Generated code uses it
// for methods that return that library's commands.
package resilredis

import (
	"errors"
	"io"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Preset expects redis.Nil, the answer for a missing key.
var Preset = &resilimpl.Preset{Expected: resilimpl.Is(redis.Nil)}

var transientReplies = []string{"LOADING ", "READONLY ", "MASTERDOWN ", "TRYAGAIN ", "CLUSTERDOWN "}

// Transient matches a closed connection, a timeout in go-redis's own pool, and
// the replies of a server that is starting or failing over.
func Transient(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, redis.ErrPoolTimeout) ||
		slices.ContainsFunc(transientReplies, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}

// Package resilredis is resilgen's adapter for go-redis. Generated code uses it
// for methods that return that library's commands.
package resilredis

import (
	"errors"
	"io"
	"strings"
)

// Transient matches a connection that was lost, and a timeout in
// go-redis's own pool. resil.Transient has the replies of a server that is
// starting or failing over.
func Transient(err error) bool {
	// Older versions of go-redis do not export the pool's error.
	return errors.Is(err, io.EOF) || isLost(err) || err != nil && strings.Contains(err.Error(), "redis: connection pool timeout")
}

package redigoclient

import "github.com/gomodule/redigo/redis"

// Conn has all that the library asks a connection for.
type Conn interface {
	redis.ConnWithContext
	redis.ConnWithTimeout
}

// Package redigoclient is redigo's pool and connection, as resilgen init wraps it.
//
//	pool.go: resilgen init github.com/gomodule/redigo/redis.Pool
//	guardedconn.go: resilgen init Conn --name GuardedConn
package redigoclient

// Package redisclient is go-redis, as resilgen init wraps it.
package redisclient

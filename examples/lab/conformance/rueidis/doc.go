// Package rueidisclient is rueidis's client, as resilgen init wraps it.
//
//	client.go: resilgen init github.com/redis/rueidis.Client
package rueidisclient

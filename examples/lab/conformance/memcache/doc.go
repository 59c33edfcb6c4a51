// Package memcacheclient is gomemcache, as resilgen init wraps it.
//
//	client.go: resilgen init github.com/bradfitz/gomemcache/memcache.Client
package memcacheclient

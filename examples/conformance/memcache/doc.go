// Package memcacheclient is gomemcache, as resilgen init wraps it.
package memcacheclient

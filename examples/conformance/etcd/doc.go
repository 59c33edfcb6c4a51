// Package etcdclient is etcd's client, as resilgen init wraps it.
package etcdclient

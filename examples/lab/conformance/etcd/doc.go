// Package etcdclient is etcd's client, as resilgen init wraps it.
//
//	kv.go: resilgen init go.etcd.io/etcd/client/v3.KV
//	lease.go: resilgen init go.etcd.io/etcd/client/v3.Lease
//	mutex.go: resilgen init go.etcd.io/etcd/client/v3/concurrency.Mutex
package etcdclient

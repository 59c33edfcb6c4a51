package etcdclient

import (
	"context"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
)

// Mutex is the methods of concurrency.Mutex that are called through a wrapper.
//
//resil:client name=concurrency.Mutex preset=etcd
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect rpctypes.ErrLeaseNotFound // and the library's other answers, which resilgen explain lists
type Mutex interface {
	Header() *etcdserverpb.ResponseHeader
	IsOwner() clientv3.Cmp
	Key() string
	//resil:timeout off // it waits for its turn
	Lock(ctx context.Context) error
	TryLock(ctx context.Context) error
	Unlock(ctx context.Context) error
}

var _ Mutex = (*concurrency.Mutex)(nil)

package etcdclient

import (
	clientv3 "go.etcd.io/etcd/client/v3"
)

// Lease gives clientv3.Lease its policies.
//
//resil:client name=clientv3.Lease
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect rpctypes.ErrLeaseNotFound // and the library's other answers, which resilgen explain lists
//resil:method KeepAlive timeout covers=open // limits getting the result, not reading it
type Lease interface {
	clientv3.Lease
}

package etcdclient

import (
	clientv3 "go.etcd.io/etcd/client/v3"
)

//go:generate go tool resilgen

// KV gives clientv3.KV its policies.
//
//resil:client name=clientv3.KV
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect rpctypes.ErrLeaseNotFound // and the library's other answers, which resilgen explain lists
//resil:method Compact timeout off // with WithCompactPhysical it waits until the old revisions are gone
//resil:method GetStream timeout covers=open // limits getting the result, not reading it
//resil:method Txn skip // it has no error result to report a failure with
type KV interface {
	clientv3.KV
}

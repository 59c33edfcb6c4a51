package consulclient

import (
	"github.com/hashicorp/consul/api"
)

//go:generate go tool resilgen

// KV is the methods of api.KV that are called through a wrapper.
//
//resil:client name=api.KV
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
type KV interface {
	Acquire(p *api.KVPair, q *api.WriteOptions) (bool, *api.WriteMeta, error)
	CAS(p *api.KVPair, q *api.WriteOptions) (bool, *api.WriteMeta, error)
	Delete(key string, w *api.WriteOptions) (*api.WriteMeta, error)
	DeleteCAS(p *api.KVPair, q *api.WriteOptions) (bool, *api.WriteMeta, error)
	DeleteTree(prefix string, w *api.WriteOptions) (*api.WriteMeta, error)
	//resil:timeout mode=observe // it may wait for as long as its argument says; resilgen tune settles it
	Get(key string, q *api.QueryOptions) (*api.KVPair, *api.QueryMeta, error)
	//resil:timeout mode=observe // it may wait for as long as its argument says; resilgen tune settles it
	Keys(prefix string, separator string, q *api.QueryOptions) ([]string, *api.QueryMeta, error)
	//resil:timeout mode=observe // it may wait for as long as its argument says; resilgen tune settles it
	List(prefix string, q *api.QueryOptions) (api.KVPairs, *api.QueryMeta, error)
	Put(p *api.KVPair, q *api.WriteOptions) (*api.WriteMeta, error)
	//resil:skip // clean-up must never be refused
	Release(p *api.KVPair, q *api.WriteOptions) (bool, *api.WriteMeta, error)
	//resil:timeout mode=observe // it may wait for as long as its argument says; resilgen tune settles it
	Txn(txn api.KVTxnOps, q *api.QueryOptions) (bool, *api.KVTxnResponse, *api.QueryMeta, error)
}

var _ KV = (*api.KV)(nil)

package memcacheclient

import (
	"github.com/bradfitz/gomemcache/memcache"
)

//go:generate go tool resilgen

// Client is the methods of memcache.Client that are called through a wrapper.
//
//resil:client name=memcache.Client preset=memcache
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect memcache.ErrCacheMiss // and the library's other answers, which resilgen explain lists
type Client interface {
	//resil:timeout off // it has no context to carry a deadline
	Add(item *memcache.Item) error
	//resil:timeout off // it has no context to carry a deadline
	Append(item *memcache.Item) error
	Close() error
	//resil:timeout off // it has no context to carry a deadline
	CompareAndSwap(item *memcache.Item) error
	//resil:timeout off // it has no context to carry a deadline
	Decrement(key string, delta uint64) (uint64, error)
	//resil:timeout off // it has no context to carry a deadline
	Delete(key string) error
	//resil:timeout off // it has no context to carry a deadline
	DeleteAll() error
	//resil:timeout off // it has no context to carry a deadline
	FlushAll() error
	//resil:timeout off // it has no context to carry a deadline
	Get(key string) (*memcache.Item, error)
	//resil:timeout off // it has no context to carry a deadline
	GetAndTouch(key string, expiration int32) (*memcache.Item, error)
	//resil:timeout off // it has no context to carry a deadline
	GetMulti(keys []string) (map[string]*memcache.Item, error)
	//resil:timeout off // it has no context to carry a deadline
	Increment(key string, delta uint64) (uint64, error)
	//resil:timeout off // it has no context to carry a deadline
	Ping() error
	//resil:timeout off // it has no context to carry a deadline
	Prepend(item *memcache.Item) error
	//resil:timeout off // it has no context to carry a deadline
	Replace(item *memcache.Item) error
	//resil:timeout off // it has no context to carry a deadline
	Set(item *memcache.Item) error
	//resil:timeout off // it has no context to carry a deadline
	Touch(key string, seconds int32) error
}

var _ Client = (*memcache.Client)(nil)

package natsclient

import (
	"github.com/nats-io/nats.go/jetstream"
)

// KeyValue gives jetstream.KeyValue its policies.
//
//resil:client name=jetstream.KeyValue
//resil:timeout 10s mode=observe // the library limits most calls itself, to 5s or its WithDefaultTimeout; resilgen tune settles the rest
//resil:breaker
//resil:expect jetstream.ErrKeyNotFound // and the library's other answers, which resilgen explain lists
//resil:method ListKeys,ListKeysFiltered timeout covers=open // limits getting the result, not reading it
//resil:method Watch,WatchAll,WatchFiltered timeout covers=open mode=observe // by its name, it may wait for something to happen; resilgen tune settles it
type KeyValue interface {
	jetstream.KeyValue
}

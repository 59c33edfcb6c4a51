package natsclient

import (
	"github.com/nats-io/nats.go/jetstream"
)

// KeyValue gives jetstream.KeyValue its policies.
//
//resil:client name=jetstream.KeyValue
//resil:timeout 10s // long enough to cut no healthy call: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect jetstream.ErrKeyNotFound // and the library's other answers, which resilgen explain lists
//resil:method ListKeys,ListKeysFiltered timeout covers=open // limits getting the result, not reading it
//resil:method Watch,WatchAll,WatchFiltered timeout off // by its name, it waits for something to happen
type KeyValue interface {
	jetstream.KeyValue
}

package rueidisclient

import (
	"github.com/redis/rueidis"
)

//go:generate go tool resilgen

// Client gives rueidis.Client its policies.
//
//resil:client name=rueidis.Client
//resil:timeout 10s // long enough to cut no healthy call: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect rueidis.Nil // and the library's other answers, which resilgen explain lists
//resil:method Dedicated skip // it does not wait for the server
//resil:method Do timeout off // a command such as BLPOP waits for as long as it says: if you send none, give this a timeout
//resil:method DoMulti,DoMultiCache skip // it has no error result to report a failure with
//resil:method DoMultiStream,DoStream timeout covers=all // limits reading the result too
//resil:method Receive timeout off // it runs until it is stopped
type Client interface {
	rueidis.Client
}

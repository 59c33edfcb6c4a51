package elasticsearchclient

import (
	"github.com/elastic/go-elasticsearch/v9/esapi"
)

//go:generate go tool resilgen

// Transport gives esapi.Transport its policies.
//
//resil:client name=esapi.Transport
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
//resil:method Perform timeout covers=open mode=observe // a reindex, or a request that says wait_for, takes as long as it needs; resilgen tune settles it
type Transport interface {
	esapi.Transport
	esapi.Instrumented
}

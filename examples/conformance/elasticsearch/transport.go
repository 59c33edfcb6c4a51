package elasticsearchclient

import (
	"github.com/elastic/go-elasticsearch/v9/esapi"
)

//go:generate go tool resilgen

// Transport gives esapi.Transport its policies.
//
//resil:client name=esapi.Transport
//resil:timeout 10s // long enough to cut no healthy call: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
//resil:method Perform timeout off // a reindex, or a request that says wait_for, takes as long as it needs: if you send none, give this a timeout
type Transport interface {
	esapi.Transport
}

// Package elasticsearchclient is go-elasticsearch's transport, as resilgen init wraps it.
//
//	transport.go: resilgen init github.com/elastic/go-elasticsearch/v9/esapi.Transport
package elasticsearchclient

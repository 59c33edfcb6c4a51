// Package httpclient is net/http, as resilgen init wraps it.
//
//	client.go: resilgen init net/http.Client
package httpclient

// Package httpclient guards an *http.Client.
package httpclient

import (
	"net/http"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

//go:generate go tool resilgen

// Doer sends requests to the media server. The headers get 2s to arrive, and
// the body as long as the request's context allows.
//
//resil:client name=media
//resil:timeout 2s covers=open
//resil:retry backoff=20ms
//resil:breaker
//resil:pool size=10
type Doer interface {
	// Do is idempotent as far as each request is: a POST without an Idempotency-Key is sent once.
	//
	//resil:idempotent
	Do(req *http.Request) (*http.Response, error)
}

// NewDoer guards client, and gives it connections of its own that fit the annotations.
func NewDoer(reg *resil.Registry, client *http.Client) (Doer, error) {
	doer, err := NewResilientDoer(reg, client)
	if err != nil {
		return nil, err
	}
	transport, err := resilhttp.NewTransport(reg, "media")
	if err != nil {
		return nil, err
	}
	client.Transport = transport
	return doer, nil
}

// Package openapiclient guards the clients that oapi-codegen has generated.
package openapiclient

import "github.com/resilgen/resilgen/examples/clients/openapi/api"

//go:generate go tool resilgen

// Documents returns responses that have been read and decoded, so nothing
// needs the context once a call has returned.
//
//resil:timeout 10s covers=call
//resil:retry backoff=20ms
//resil:breaker
//resil:pool size=20
//resil:method GetDocumentWithResponse idempotent
//resil:method PutDocumentWithResponse,PutDocumentWithBodyWithResponse idempotent
type Documents interface {
	api.ClientWithResponsesInterface
}

// RawDocuments returns responses whose bodies the caller reads and closes.
//
//resil:timeout 2s covers=open
//resil:retry backoff=20ms
//resil:breaker
//resil:pool size=20
//resil:method GetDocument,PutDocument,PutDocumentWithBody idempotent
type RawDocuments interface{ api.ClientInterface }

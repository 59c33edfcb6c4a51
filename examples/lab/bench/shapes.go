package bench

import (
	"context"
	"io"
	"net/http"
)

// Rows is a result that carries its error.
type Rows interface {
	Next() bool
	Err() error
	Close()
}

// Order is an argument that an attempt could write to.
type Order struct {
	ID    int
	Buyer string
	Items []string

	fails bool // the benchmark's own mark, which is unexported so that no wrapper looks at it
}

// Shapes has one method for each kind of result or argument that needs looking after.
//
//resil:timeout 1s
//resil:breaker
//resil:retry budget=off
type Shapes interface {
	// Open has a live result.
	//
	//resil:timeout covers=open
	Open(ctx context.Context) (io.ReadCloser, error)

	// Query has one that carries its error.
	//
	//resil:timeout covers=open
	Query(ctx context.Context) (Rows, error)

	// Do is an HTTP call.
	//
	//resil:timeout covers=open
	Do(req *http.Request) (*http.Response, error)

	// Place is retried, with as short a pause as can be declared.
	//
	//resil:idempotent
	//resil:retry backoff=1ns jitter=100%
	Place(ctx context.Context, order *Order) error
}

package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/resilgen/resilgen/runtime/resil"
)

//go:generate go tool resilgen

// Inventory talks to the stock service.
//
//resil:client name=shop.Inventory
//resil:timeout 200ms total=500ms
//resil:retry attempts=2 backoff=20ms on=resil.Transient,503
//resil:breaker
//resil:pool inventory size=20
//resil:expect ErrUnknownSKU
type Inventory interface {
	//resil:readonly
	//resil:stale 5m for=everyone
	Stock(ctx context.Context, sku string) (int, error)

	// Reserve may be retried because the service ignores a request ID that it has seen.
	//
	//resil:idempotent key=req.RequestID
	Reserve(ctx context.Context, req Reservation) error

	Close() error
}

// ErrUnknownSKU is an answer, not a failure: it never opens the breaker.
var ErrUnknownSKU = errors.New("unknown SKU")

// Reservation holds one item for an order.
type Reservation struct {
	RequestID string
	SKU       string
}

// inventoryClient is the plain HTTP client: it has no timeout or retry of its own.
type inventoryClient struct{ service }

func (c inventoryClient) Stock(ctx context.Context, sku string) (level int, _ error) {
	err := c.call(ctx, http.MethodGet, "/stock/"+url.PathEscape(sku), nil, &level)
	if resil.StatusCode(err) == http.StatusNotFound {
		return 0, ErrUnknownSKU
	}
	return level, err
}

func (c inventoryClient) Reserve(ctx context.Context, req Reservation) error {
	return c.call(ctx, http.MethodPost, "/reservations", req, nil)
}

func (c inventoryClient) Close() error {
	c.client.CloseIdleConnections()
	return nil
}

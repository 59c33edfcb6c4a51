package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"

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
	//resil:idempotent
	//resil:fallback StockCache.Stock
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

// StockCache remembers the latest stock levels, to answer while the service cannot.
type StockCache struct{ levels sync.Map }

// Stock returns the level last seen, or else the failure that it stands in for.
func (c *StockCache) Stock(ctx context.Context, sku string) (int, error) {
	if level, ok := c.levels.Load(sku); ok {
		return level.(int), nil
	}
	return 0, resil.Cause(ctx)
}

// inventoryClient is the plain HTTP client: it has no timeout or retry of its own.
type inventoryClient struct {
	service
	cache *StockCache
}

func (c inventoryClient) Stock(ctx context.Context, sku string) (level int, _ error) {
	err := c.call(ctx, http.MethodGet, "/stock/"+url.PathEscape(sku), nil, &level)
	if resil.StatusCode(err) == http.StatusNotFound {
		return 0, ErrUnknownSKU
	}
	if err == nil {
		c.cache.levels.Store(sku, level)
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

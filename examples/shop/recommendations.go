package main

import (
	"context"
	"net/http"
	"net/url"
)

// Recommendations talks to a service that a page can do without.
//
//resil:client name=shop.Recommendations
//resil:timeout 100ms
//resil:pool size=10
type Recommendations interface {
	//resil:idempotent
	//resil:fallback resil.Zero
	Related(ctx context.Context, sku string) ([]string, error)
}

type recommendationsClient struct{ service }

func (c recommendationsClient) Related(ctx context.Context, sku string) (skus []string, _ error) {
	err := c.call(ctx, http.MethodGet, "/related/"+url.PathEscape(sku), nil, &skus)
	return skus, err
}

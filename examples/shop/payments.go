package main

import (
	"context"
	"net/http"
)

// Payments talks to the payment provider.
//
//resil:client name=shop.Payments
//resil:timeout 2s
//resil:breaker
//resil:limit 200/s
type Payments interface {
	// Charge is never retried: it is not idempotent.
	Charge(ctx context.Context, cents int) (Receipt, error)
}

// Receipt proves a charge.
type Receipt struct {
	Number int64
	Cents  int
}

type paymentsClient struct{ service }

func (c paymentsClient) Charge(ctx context.Context, cents int) (receipt Receipt, _ error) {
	err := c.call(ctx, http.MethodPost, "/charges", cents, &receipt)
	return receipt, err
}

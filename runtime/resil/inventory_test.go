package resil_test

import (
	"context"
	"fmt"

	"github.com/resilgen/resilgen/runtime/resil"
)

//go:generate go tool resilgen

// Inventory is the client that the examples wrap.
//
//resil:client name=shop.Inventory
//resil:timeout 20ms
//resil:breaker
type Inventory interface {
	Stock(ctx context.Context, sku string) (int, error)

	//resil:idempotent
	//resil:fallback assumeOne
	Estimate(ctx context.Context, sku string) (int, error)
}

func assumeOne(ctx context.Context, _ string) (int, error) {
	fmt.Println("standing in for:", resil.Cause(ctx))
	return 1, nil
}

// warehouse answers at once, except for the SKU "slow".
type warehouse struct{}

func (warehouse) Stock(ctx context.Context, sku string) (int, error) {
	if sku == "slow" {
		<-ctx.Done()
		return 0, ctx.Err()
	}
	return 7, nil
}

func (w warehouse) Estimate(ctx context.Context, sku string) (int, error) { return w.Stock(ctx, sku) }

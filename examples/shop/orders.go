package main

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Orders is the order service. It knows only the interfaces, not their policies.
type Orders struct {
	inventory       Inventory
	payments        Payments
	recommendations Recommendations
}

// newOrders wraps a plain client for each service.
func newOrders(reg *resil.Registry, b *backends) (*Orders, error) {
	inventory, inventoryErr := NewResilientInventory(reg, inventoryClient{newService(b.inventory.URL)})
	payments, paymentsErr := NewResilientPayments(reg, paymentsClient{newService(b.payments.URL)})
	recommendations, recommendationsErr := NewResilientRecommendations(reg, recommendationsClient{newService(b.recommendations.URL)})
	if err := errors.Join(inventoryErr, paymentsErr, recommendationsErr); err != nil {
		return nil, err
	}
	return &Orders{inventory, payments, recommendations}, nil
}

// Page is what a visitor sees of a product.
type Page struct {
	InStock int
	Related []string
}

// View builds a product's page.
func (o *Orders) View(ctx context.Context, sku string) (Page, error) {
	level, err := o.inventory.Stock(ctx, sku)
	if err != nil {
		return Page{}, err
	}
	related, err := o.recommendations.Related(ctx, sku)
	return Page{level, related}, err
}

// Place reserves an item and charges for it.
func (o *Orders) Place(ctx context.Context, sku string, cents int) (Receipt, error) {
	if err := o.inventory.Reserve(ctx, Reservation{RequestID: rand.Text(), SKU: sku}); err != nil {
		return Receipt{}, err
	}
	return o.payments.Charge(ctx, cents)
}

package main

import (
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
)

func newTestOrders(t *testing.T) (*Orders, *backends) {
	b := startBackends()
	t.Cleanup(b.close)
	orders, err := newOrders(resil.NewRegistry(), b)
	if err != nil {
		t.Fatal(err)
	}
	return orders, b
}

func TestView(t *testing.T) {
	orders, _ := newTestOrders(t)
	if page, err := orders.View(t.Context(), "sku-1"); err != nil || page.InStock != 42 || len(page.Related) != 2 {
		t.Errorf("got %+v, %v", page, err)
	}
}

func TestPlace(t *testing.T) {
	orders, b := newTestOrders(t)
	if _, err := orders.Place(t.Context(), "sku-1", 250); err != nil {
		t.Fatal(err)
	}
	reserved := 0
	for range b.reservations.Range {
		reserved++
	}
	if charged := b.charges.Load(); reserved != 1 || charged != 1 {
		t.Errorf("one order made %d reservations and %d charges", reserved, charged)
	}
}

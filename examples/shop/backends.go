package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// health is how the inventory service behaves.
type health int32

const (
	healthy health = iota // it answers in inventoryLatency, and now and then with a 503
	slow                  // it takes far longer than its timeout
	dead                  // it drops every connection
)

const inventoryLatency = 20 * time.Millisecond

// backends are the three services, on loopback.
type backends struct {
	inventory, payments, recommendations *httptest.Server

	health       atomic.Int32
	requests     atomic.Int64 // to the inventory
	reservations sync.Map     // by request ID
	charges      atomic.Int64
}

func startBackends() *backends {
	b := new(backends)
	b.inventory = httptest.NewServer(http.HandlerFunc(b.serveInventory))
	b.payments = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var receipt Receipt
		if read(w, r, &receipt.Cents) {
			receipt.Number = b.charges.Add(1)
			reply(w, receipt)
		}
	}))
	b.recommendations = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reply(w, []string{"sku-0", "sku-1"})
	}))
	return b
}

func (b *backends) setHealth(h health) { b.health.Store(int32(h)) }

func (b *backends) close() {
	b.inventory.Close()
	b.payments.Close()
	b.recommendations.Close()
}

func (b *backends) serveInventory(w http.ResponseWriter, r *http.Request) {
	var reservation Reservation
	if r.Method == http.MethodPost && !read(w, r, &reservation) {
		return
	}
	latency := inventoryLatency
	switch health(b.health.Load()) {
	case dead:
		panic(http.ErrAbortHandler)
	case slow:
		latency = 5 * time.Second
	case healthy:
	}
	select {
	case <-time.After(latency):
	case <-r.Context().Done():
		return
	}
	switch {
	case b.requests.Add(1)%25 == 0:
		http.Error(w, "busy", http.StatusServiceUnavailable)
	case r.Method == http.MethodPost:
		b.reservations.LoadOrStore(reservation.RequestID, reservation.SKU)
	case strings.HasPrefix(r.URL.Path, "/stock/sku-"):
		reply(w, 42)
	default:
		http.NotFound(w, r)
	}
}

func read(w http.ResponseWriter, r *http.Request, into any) bool {
	err := json.NewDecoder(r.Body).Decode(into)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
	return err == nil
}

func reply(w http.ResponseWriter, value any) {
	_ = json.NewEncoder(w).Encode(value) // it fails only if the client has left
}

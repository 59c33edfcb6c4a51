package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

const visitorsPerSecond = 100

// sendTraffic has visitors view pages for the given time, and every fifth place an order.
func (s *shop) sendTraffic(ctx context.Context, length time.Duration) {
	var visitors sync.WaitGroup
	defer visitors.Wait()
	arrivals := time.NewTicker(time.Second / visitorsPerSecond)
	defer arrivals.Stop()
	end := time.After(length)
	for n := 0; ; n++ {
		select {
		case <-arrivals.C:
		case <-end:
			return
		case <-ctx.Done():
			return
		}
		// The observer in watchInventory counts how the calls end.
		visitors.Go(func() {
			ctx, span := s.tracer.Start(ctx, "visit")
			defer span.End()
			// An order makes stale forget its product's stock, so the buyers share one product.
			sku := fmt.Sprint("sku-", n%5)
			if _, err := s.orders.View(ctx, sku); err == nil && n%5 == 0 {
				_, _ = s.orders.Place(ctx, sku, 1999)
			}
		})
	}
}

// tally is what the callers of the inventory saw.
type tally struct {
	ok, retried, stale, refused, failed int
	slowest                             time.Duration
	breaker                             []string // the states that it entered
}

// watchInventory counts the inventory's calls until stop is called.
func watchInventory(reg *resil.Registry) (stop func() tally) {
	var mu sync.Mutex
	var seen tally
	stopObserving := reg.Observe(func(_ context.Context, e resil.Event) {
		mu.Lock()
		defer mu.Unlock()
		if e.Kind == resil.BreakerChanged && e.Name == "shop.Inventory" {
			seen.breaker = append(seen.breaker, e.To)
		}
		if e.Kind != resil.CallEnded || e.Client != "shop.Inventory" {
			return
		}
		seen.slowest = max(seen.slowest, e.Duration)
		switch {
		case e.Outcome == resil.OutcomeStale:
			seen.stale++
		case e.Outcome.Answered() && e.Attempt > 1:
			seen.retried++
		case e.Outcome.Answered():
			seen.ok++
		case e.Outcome.Refused():
			seen.refused++
		default:
			seen.failed++
		}
	})
	return func() tally {
		stopObserving()
		mu.Lock()
		defer mu.Unlock()
		return seen
	}
}

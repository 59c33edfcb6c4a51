package main

import (
	"context"
	"sync/atomic"
	"testing"
	"time"
)

func TestCatalogueOutage(t *testing.T) {
	want(t, rehearse(t, catalogueDown()), "naive", atMost(callsAnswered, 1))
}

func TestStampede(t *testing.T) {
	want(t, rehearse(t, stampede()), "naive", atLeast(stampedeRequests, 1000))
}

// Callers with a deadline of 1s leave long before a timeout of 10s, so only an open breaker lets stale answer them.
func TestStaleAnswersBehindAHang(t *testing.T) {
	onShift(t, kindsOfCallers[0], func(t *testing.T, s *shift) {
		remembering := must(NewResilientRemembering(s.reg, productsOf(chosenDependency)))
		var answered atomic.Int64
		s.call = func(ctx context.Context) error {
			product, err := remembering.Product(ctx, 7)
			if product == 7 && err == nil {
				answered.Add(1)
			}
			return err
		}
		s.play(5, takes(storeLatency))
		s.out.Wait()
		answered.Store(0)
		s.play(15, takes(time.Hour))
		s.out.Wait()
		if got := answered.Load(); got < 1350 {
			t.Errorf("%d of 1500 callers got the last good answer", got)
		}
	})
}

package main

import (
	"context"
	"io"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resiltest"
)

// These are the examples of docs/testing.md.

var healthy = callFunc(func(context.Context) error { return nil })

func TestCatalogRetriesAHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		faults := resiltest.NewInjector(1)
		reg := resil.NewRegistry(faults.Option())
		recorder := resiltest.Record(t, reg)
		catalog, err := NewResilientCatalog(reg, healthy, new(Cache), resil.WithName("catalog"))
		if err != nil {
			t.Fatal(err)
		}

		faults.Script("catalog", "Call", resiltest.Hang(), resiltest.Error(io.ErrUnexpectedEOF))
		if err := catalog.Call(t.Context()); err != nil {
			t.Error(err)
		}
		recorder.Events(resil.AttemptEnded).WantOutcomes(t, resil.OutcomeTimeout, resil.OutcomeFailed, resil.OutcomeOK)
	})
}

func TestCatalogBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		faults := resiltest.NewInjector(1)
		reg := resil.NewRegistry(faults.Option())
		recorder := resiltest.Record(t, reg)
		catalog := must(NewResilientCatalog(reg, healthy, new(Cache), resil.WithName("catalog")))
		call := func(times int) {
			for range times {
				if err := catalog.Call(t.Context()); err != nil {
					t.Error(err)
				}
			}
		}

		outage := faults.Share("catalog", resiltest.Any, 90, resiltest.Error(io.ErrUnexpectedEOF))
		call(20)
		outage.Remove()
		time.Sleep(time.Second) // the cooldown
		call(5)
		recorder.Events(resil.BreakerChanged).WantStates(t, resil.Open, resil.HalfOpen, resil.Closed)

		recorder.Reset()
		resiltest.ForceBreaker(t, reg, "catalog", resil.Open)
		call(1)
		recorder.Events(resil.Refused, resil.CallEnded).WantOutcomes(t, resil.OutcomeOpen, resil.OutcomeFallback)
	})
}

func TestStoreBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		faults := resiltest.NewInjector(1)
		reg := resil.NewRegistry(faults.Option())
		recorder := resiltest.Record(t, reg)
		client := must(NewResilientStore(reg, store{healthy, healthy}, resil.WithName("store")))
		callFor := func(d time.Duration) {
			for start := time.Now(); time.Since(start) < d; time.Sleep(10 * time.Millisecond) {
				_ = client.Read(t.Context())
			}
		}

		down := faults.Share("store", resiltest.Any, 100, resiltest.Error(syscall.ECONNRESET))
		callFor(time.Second)
		down.Remove()
		callFor(time.Second)
		recorder.Events(resil.BreakerChanged).WantStates(t, resil.Open, resil.Closed)
	})
}

package main

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/failsafe-go/failsafe-go/timeout"
)

// Catalogue answers from its last good answers while the dependency cannot, and sends identical calls once.
//
//resil:timeout 500ms
//resil:breaker
type Catalogue interface {
	//resil:readonly
	//resil:stale 10m for=everyone
	//resil:coalesce for=everyone
	Product(ctx context.Context, id uint64) (uint64, error)
}

// productFunc is a call for one product.
type productFunc func(ctx context.Context, id uint64) (uint64, error)

func (f productFunc) Product(ctx context.Context, id uint64) (uint64, error) { return f(ctx, id) }

func productsOf(next callFunc) productFunc {
	return func(ctx context.Context, id uint64) (uint64, error) { return id, next(ctx) }
}

// catalogueGuard is how a contender calls the catalogue.
type catalogueGuard func(s *stage, next callFunc) productFunc

func catalogueContenders(play func(catalogueGuard, *stage) result) []contender {
	plays := func(k kind, how string, guard catalogueGuard) contender {
		return k.plays(how, func(s *stage) result { return play(guard, s) })
	}
	return []contender{
		plays(naive, "It passes on the caller's deadline of 3s.", func(_ *stage, next callFunc) productFunc { return productsOf(next) }),
		plays(failsafeGo, "A timeout of 500ms. Its cache policy answers before a call, and not after a failure.", func(_ *stage, next callFunc) productFunc {
			return productsOf(withFailsafe(next, timeout.New[any](500*time.Millisecond)))
		}),
		plays(resilgen, "timeout 500ms, breaker, stale 10m and coalesce.", func(s *stage, next callFunc) productFunc {
			return must(NewResilientCatalogue(s.reg, productsOf(next))).Product
		}),
	}
}

var (
	callsAnswered    = &metric{"Calls answered", "%.1f%%"}
	knownAnswered    = &metric{"Those for products answered before", "%.1f%%"}
	stampedeRequests = &metric{"Requests", "%.0f"}

	catalogueOutage = span{45 * time.Second, 75 * time.Second}
)

func catalogueDown() scenario {
	return scenario{
		name: "catalogue", Title: "Catalogue outage",
		SetUp: "200 calls a second ask for 1,000 products, the popular ones far more often (Zipf, s = 1.2). " +
			"After 45s the catalogue fails every request for 30s. The figures are for those 30s: " +
			"nobody can answer for a product that was never asked for before.",
		length: 77 * time.Second, outage: catalogueOutage, lengthy: true, inMemory: true,
		Figures: []*metric{callsAnswered, knownAnswered}, Charts: []*metric{callsAnswered},
		targets:    []target{atLeast(callsAnswered, 95), atLeast(knownAnswered, 100)},
		Contenders: catalogueContenders(playCatalogueDown),
	}
}

func playCatalogueDown(guard catalogueGuard, s *stage) result {
	const perSecond = 200
	normal := behaviour{Latency: 10 * time.Millisecond}
	s.set("products", normal)
	s.at(catalogueOutage.from, func() { s.set("products", behaviour{Fail: 1}) })
	s.at(catalogueOutage.to, func() { s.set("products", normal) })

	popularity := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.2, 1, 999)
	ids := make([]uint64, perSecond*s.length/time.Second)
	for i := range ids {
		ids[i] = popularity.Uint64()
	}
	product := guard(s, s.route("products"))
	all := s.load(perSecond, func(ctx context.Context, n int) error {
		_, err := product(ctx, ids[n])
		return err
	})
	known := make(map[uint64]bool)
	for _, c := range all.during(span{0, catalogueOutage.from}).succeeded() {
		known[ids[c.number]] = true
	}
	during := all.during(catalogueOutage)
	return result{
		map[*metric]float64{callsAnswered: during.success(), knownAnswered: during.where(func(c call) bool { return known[ids[c.number]] }).success()},
		map[*metric]series{callsAnswered: s.overTime(all, calls.success)},
	}
}

func stampede() scenario {
	return scenario{
		name: "stampede", Title: "Stampede",
		SetUp:  "1,000 callers ask for the same product at once, and the catalogue takes 100ms to answer.",
		length: time.Second, inMemory: true, oneByOne: true,
		Figures:    []*metric{callsAnswered, stampedeRequests},
		targets:    []target{atLeast(callsAnswered, 100), atMost(stampedeRequests, 1)},
		Contenders: catalogueContenders(playStampede),
	}
}

func playStampede(guard catalogueGuard, s *stage) result {
	s.set("products", behaviour{Latency: 100 * time.Millisecond})
	product, all := guard(s, s.route("products")), make(calls, 1000)
	var callers sync.WaitGroup
	for i := range all {
		callers.Go(func() { _, all[i].err = product(s.ctx, 7) })
	}
	callers.Wait()
	return result{figures: map[*metric]float64{callsAnswered: all.success(), stampedeRequests: float64(s.ledger().Requests)}}
}

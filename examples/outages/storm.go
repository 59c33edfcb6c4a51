package main

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/failsafe-go/failsafe-go/budget"
	"github.com/failsafe-go/failsafe-go/timeout"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

// Layer is one service's client of the next.
//
//resil:timeout 1s
//resil:retry attempts=4 backoff=10ms on=resil.Transient,503
type Layer interface {
	//resil:idempotent
	Call(ctx context.Context) error
}

var (
	stormLoad    = &metric{"Load on the dependency", "%.2f×"}
	stormLatency = &metric{"Median time to fail", "%.0f ms"}
	stormRate    = &metric{"Requests to the dependency", "%.0f/s"}
)

// stormLayer is how a contender builds a service.
type stormLayer struct {
	retry      func(s *stage, url string, next callFunc) callFunc
	middleware bool
}

func retryStorm() scenario {
	const length = 8 * time.Second
	return scenario{
		name: "storm", Title: "Retry storm",
		SetUp: "200 calls a second pass through three services, each of which tries up to four times. " +
			"The dependency behind them fails every request after a millisecond. Nobody has a breaker.",
		length: length, outage: span{0, length}, oneByOne: true,
		Figures: []*metric{stormLoad, stormLatency}, Charts: []*metric{stormRate, stormLatency},
		targets: []target{atMost(stormLoad, 1.15)},
		Contenders: []contender{
			naive.plays("A loop with a pause of 10ms.", stormLayer{
				retry: func(_ *stage, _ string, next callFunc) callFunc { return retryByHand(4, next) },
			}.play),
			failsafeGo.plays("Backoff and jitter, and a budget of 10% with a minimum concurrency of 1.", stormLayer{
				retry: func(_ *stage, _ string, next callFunc) callFunc {
					tight := budget.NewBuilder().WithMaxRate(0.1).WithMinConcurrency(1).Build()
					return withFailsafe(next, failsafeRetry(4).WithBudget(tight).Build(), timeout.New[any](time.Second))
				},
			}.play),
			resilgen.plays("retry with its default budget of 10%, and the HTTP middleware.", stormLayer{
				retry: func(s *stage, url string, next callFunc) callFunc {
					return must(NewResilientLayer(s.reg, next, resil.WithName(url))).Call
				},
				middleware: true,
			}.play),
		},
	}
}

func (l stormLayer) play(s *stage) result {
	s.set("stock", behaviour{Latency: time.Millisecond, Fail: 1})
	var sent atomic.Int64
	stock := s.route("stock")
	top := l.retry(s, "stock", func(ctx context.Context) error {
		sent.Add(1)
		return stock(ctx)
	})
	for range 2 {
		top = l.inFrontOf(s, top)
	}
	rate := s.watchRate(sent.Load)
	all := s.load(200, func(ctx context.Context, _ int) error { return top(ctx) })
	return result{
		map[*metric]float64{stormLoad: float64(s.ledger().Requests) / float64(len(all)), stormLatency: all.p50()},
		map[*metric]series{stormRate: rate(), stormLatency: s.overTime(all, calls.p50)},
	}
}

// inFrontOf serves next over HTTP, and returns a retrying client of that service.
func (l stormLayer) inFrontOf(s *stage, next callFunc) callFunc {
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if next(req.Context()) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	client := s.client
	if l.middleware {
		handler, client = resilhttp.WrapHandler(handler), &http.Client{Transport: resilhttp.WrapTransport(client.Transport)}
	}
	url := s.serve(handler)
	return l.retry(s, url, get(client, url))
}

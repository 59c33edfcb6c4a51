package main

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/fallback"
	"github.com/failsafe-go/failsafe-go/timeout"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Catalog answers from a cache while its service cannot.
//
//resil:timeout 500ms
//resil:retry attempts=3 backoff=10ms
//resil:breaker min=10 window=1s cooldown=1s
type Catalog interface {
	//resil:idempotent
	//resil:fallback Cache.Call
	Call(ctx context.Context) error
}

// Cache always has an answer, and counts how often it is asked.
type Cache struct{ hits atomic.Int64 }

// Call stands in for [Catalog.Call].
func (c *Cache) Call(context.Context) error {
	c.hits.Add(1)
	return nil
}

const (
	restartRate = 100
	// recovery is a cooldown, and the time for five probes to arrive.
	recovery = time.Second + 5*time.Second/restartRate
)

var (
	answered    = &metric{"Calls answered", "%.1f%%"}
	fromCache   = &metric{"Answers from the fallback", "%.0f"}
	wasted      = &metric{"Failed requests", "%.0f"}
	openedAfter = &metric{"Breaker opens after the kill", "%.0f ms"}
	closedAfter = &metric{"Breaker closes after the restart", "%.0f ms"}
	attemptRate = &metric{"Requests to the dependency", "%.0f/s"}

	restartOutage = span{2 * time.Second, 6 * time.Second}
)

// restartGuard is how a contender guards the catalog. It calls changed when its breaker changes state.
type restartGuard func(s *stage, next callFunc, cache *Cache, changed func(resil.BreakerState)) callFunc

func killAndRestart() scenario {
	return scenario{
		name: "restart", Title: "Kill and restart",
		SetUp:  "100 calls a second. The dependency's process is killed, and started again four seconds later.",
		length: 9 * time.Second, outage: restartOutage,
		Figures: []*metric{answered, fromCache, wasted, openedAfter, closedAfter}, Charts: []*metric{answered, attemptRate},
		targets: []target{atLeast(answered, 100), atMost(openedAfter, 1000), atMost(closedAfter, millis(recovery+lateness))},
		Contenders: []contender{
			naive.plays("Three attempts in a loop.",
				restartGuard(func(_ *stage, next callFunc, _ *Cache, _ func(resil.BreakerState)) callFunc {
					return retryByHand(3, next)
				}).play),
			failsafeGo.plays("Fallback, retry, breaker and timeout, with the same numbers.", restartGuard(failsafeCatalog).play),
			resilgen.plays("retry, fallback, and breaker min=10 window=1s cooldown=1s.", restartGuard(resilientCatalog).play),
		},
	}
}

func failsafeCatalog(_ *stage, next callFunc, cache *Cache, changed func(resil.BreakerState)) callFunc {
	return withFailsafe(next,
		fallback.NewWithFunc(func(e failsafe.Execution[any]) (any, error) { return nil, cache.Call(e.Context()) }),
		failsafeRetry(3).AbortOnErrors(circuitbreaker.ErrOpen).Build(),
		circuitbreaker.NewBuilder[any]().
			WithFailureRateThreshold(0.5, 10, time.Second).WithDelay(time.Second).WithSuccessThresholdRatio(3, 5).
			OnOpen(func(circuitbreaker.StateChangedEvent) { changed(resil.Open) }).
			OnClose(func(circuitbreaker.StateChangedEvent) { changed(resil.Closed) }).
			Build(),
		timeout.New[any](500*time.Millisecond))
}

func resilientCatalog(s *stage, next callFunc, cache *Cache, changed func(resil.BreakerState)) callFunc {
	s.reg.Observe(func(_ context.Context, e resil.Event) {
		if e.Kind == resil.BreakerChanged {
			changed(resil.BreakerState(e.To))
		}
	})
	return must(NewResilientCatalog(s.reg, next, cache)).Call
}

func (guard restartGuard) play(s *stage) result {
	var restarted time.Duration
	s.at(restartOutage.from, func() {
		s.kill()
		if sleep(s.ctx, restartOutage.to-s.now()) == nil {
			s.restart()
			restarted = s.now()
		}
	})

	var cache Cache
	var sent, failed atomic.Int64
	var firstIn sync.Map // when the breaker first went to each state
	catalog := s.route("catalog")
	guarded := guard(s, func(ctx context.Context) error {
		sent.Add(1)
		err := catalog(ctx)
		if err != nil {
			failed.Add(1)
		}
		return err
	}, &cache, func(to resil.BreakerState) { firstIn.LoadOrStore(to, s.now()) })
	after := func(t time.Duration, state resil.BreakerState) float64 {
		if at, ok := firstIn.Load(state); ok {
			return millis(at.(time.Duration) - t)
		}
		return math.NaN()
	}

	rate := s.watchRate(sent.Load)
	all := s.load(restartRate, func(ctx context.Context, _ int) error { return guarded(ctx) })
	s.cues.Wait()
	return result{
		map[*metric]float64{
			answered: all.success(), fromCache: float64(cache.hits.Load()), wasted: float64(failed.Load()),
			openedAfter: after(restartOutage.from, resil.Open), closedAfter: after(restarted, resil.Closed),
		},
		map[*metric]series{answered: s.overTime(all, calls.success), attemptRate: rate()},
	}
}

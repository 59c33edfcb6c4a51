package main

import (
	"context"
	"time"

	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/timeout"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Backend may hold at most 12 of the service's 40 workers.
//
//resil:timeout 500ms
//resil:pool size=12
type Backend interface {
	Call(ctx context.Context) error
}

var (
	othersSuccess = &metric{"Success of the other calls", "%.1f%%"}
	othersP99     = &metric{"P99 of the other calls", "%.0f ms"}
	othersRise    = &metric{"That P99 against normal", "%.2f×"}
	busyWorkers   = &metric{"Busy workers", "%.0f"}

	slowOutage = span{3 * time.Second, 9 * time.Second}
)

// slowGuard is how a contender guards one of the three dependencies.
type slowGuard func(s *stage, name string, next callFunc) callFunc

func slowDependency() scenario {
	return scenario{
		name: "slow", Title: "Slow dependency",
		SetUp: "A service with 40 workers takes 150 calls a second, each of which needs one of three dependencies. " +
			"One of those goes from 50ms to 5s. The figures are for calls that do not need it, while it is slow.",
		length: 12 * time.Second, outage: slowOutage,
		Figures: []*metric{othersSuccess, othersP99, othersRise}, Charts: []*metric{othersP99, busyWorkers},
		targets: []target{atLeast(othersSuccess, 99), atMost(othersRise, 2)},
		Contenders: []contender{
			naive.plays("It passes on the caller's deadline of 3s.",
				slowGuard(func(_ *stage, _ string, next callFunc) callFunc { return next }).play),
			failsafeGo.plays("A bulkhead of 12 and a timeout of 500ms for each dependency.",
				slowGuard(func(_ *stage, _ string, next callFunc) callFunc {
					return withFailsafe(next, bulkhead.New[any](12), timeout.New[any](500*time.Millisecond))
				}).play),
			resilgen.plays("pool size=12 and timeout 500ms for each dependency.",
				slowGuard(func(s *stage, name string, next callFunc) callFunc {
					return must(NewResilientBackend(s.reg, next, resil.WithName(name))).Call
				}).play),
		},
	}
}

func (guard slowGuard) play(s *stage) result {
	normal := behaviour{Latency: 50 * time.Millisecond}
	var backends []callFunc
	for _, name := range []string{"reviews", "stock", "prices"} {
		s.set(name, normal)
		backends = append(backends, guard(s, name, s.route(name)))
	}
	s.at(slowOutage.from, func() { s.set("reviews", behaviour{Latency: 5 * time.Second}) })
	s.at(slowOutage.to, func() { s.set("reviews", normal) })

	workers := make(semaphore, 40)
	busy := s.watch(func() float64 { return float64(len(workers)) })
	others := s.load(150, func(ctx context.Context, n int) error { return workers.run(ctx, backends[n%3]) }).
		where(func(c call) bool { return c.number%3 != 0 })
	before, during := others.during(span{0, slowOutage.from}), others.during(slowOutage)
	return result{
		map[*metric]float64{othersSuccess: during.success(), othersP99: during.p99(), othersRise: during.p99() / before.p99()},
		map[*metric]series{othersP99: s.overTime(others, calls.p99), busyWorkers: busy()},
	}
}

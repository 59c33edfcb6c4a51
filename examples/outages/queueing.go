package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/timeout"
)

// LongQueue lets twice the pool's size wait.
//
//resil:timeout 1s
//resil:pool size=50 queue=100 wait=2s
type LongQueue interface {
	Call(ctx context.Context) error
}

// ShortQueue absorbs a small burst, and refuses the rest at once.
//
//resil:timeout 1s
//resil:pool size=50 queue=10 wait=2s
type ShortQueue interface {
	Call(ctx context.Context) error
}

var (
	served    = &metric{"Calls served", "%.1f%%"}
	refused   = &metric{"Calls refused", "%.1f%%"}
	timedOut  = &metric{"Calls timed out", "%.1f%%"}
	servedP50 = &metric{"P50 of those served", "%.0f ms"}
	servedP99 = &metric{"P99 of those served", "%.0f ms"}

	queueOutage = span{2 * time.Second, 12 * time.Second}
)

// queueGuard is how a contender keeps to 50 calls at once.
type queueGuard func(s *stage, next callFunc) callFunc

func (k kind) queues(length int, how string, guard queueGuard) contender {
	c := k.plays(how, guard.play)
	c.Name += fmt.Sprint(", queue=", length)
	return c
}

func queueing() scenario {
	return scenario{
		name: "queue", Title: "Queueing",
		SetUp: "200 calls a second share 50 slots, while the dependency slows from 100ms to 300ms and then 500ms. " +
			"Callers wait for up to 3s. The figures are for the calls that arrive once it has begun to slow.",
		length: queueOutage.to, outage: queueOutage,
		Figures: []*metric{served, refused, timedOut, servedP50, servedP99}, Charts: []*metric{servedP99, served},
		Contenders: []contender{
			naive.plays("A channel as a semaphore, with no bound on the queue.", queueGuard(func(_ *stage, next callFunc) callFunc {
				slots := make(semaphore, 50)
				return func(ctx context.Context) error { return slots.run(ctx, next) }
			}).play),
			failsafeGo.queues(100, "A bulkhead of 150 around one of 50 that waits.", failsafeQueue(100)),
			failsafeGo.queues(10, "A bulkhead of 60 around one of 50 that waits.", failsafeQueue(10)),
			resilgen.queues(100, "pool size=50 queue=100 wait=2s.", func(s *stage, next callFunc) callFunc {
				return must(NewResilientLongQueue(s.reg, next)).Call
			}),
			resilgen.queues(10, "pool size=50 queue=10 wait=2s.", func(s *stage, next callFunc) callFunc {
				return must(NewResilientShortQueue(s.reg, next)).Call
			}),
		},
	}
}

// failsafeQueue bounds a bulkhead's queue by putting a larger bulkhead around it.
func failsafeQueue(length uint) queueGuard {
	return func(_ *stage, next callFunc) callFunc {
		return withFailsafe(next, bulkhead.New[any](50+length),
			bulkhead.NewBuilder[any](50).WithMaxWaitTime(2*time.Second).Build(), timeout.New[any](time.Second))
	}
}

func (guard queueGuard) play(s *stage) result {
	s.set("search", behaviour{Latency: 100 * time.Millisecond})
	s.at(queueOutage.from, func() { s.set("search", behaviour{Latency: 300 * time.Millisecond}) })
	s.at(queueOutage.from+2*time.Second, func() { s.set("search", behaviour{Latency: 500 * time.Millisecond}) })

	search := guard(s, s.route("search"))
	all := s.load(200, func(ctx context.Context, _ int) error { return search(ctx) })
	during := all.during(queueOutage)
	// resilgen's refusals match failsafe-go's sentinel too.
	turnedAway := during.where(func(c call) bool { return errors.Is(c.err, bulkhead.ErrFull) })
	late := during.where(func(c call) bool {
		return errors.Is(c.err, context.DeadlineExceeded) || errors.Is(c.err, timeout.ErrExceeded)
	})
	return result{
		map[*metric]float64{
			served: during.success(), refused: turnedAway.percentOf(during), timedOut: late.percentOf(during),
			servedP50: during.succeeded().p50(), servedP99: during.succeeded().p99(),
		},
		map[*metric]series{servedP99: s.overTime(all.succeeded(), calls.p99), served: s.overTime(all, calls.success)},
	}
}

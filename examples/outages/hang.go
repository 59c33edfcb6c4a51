package main

import (
	"context"
	"sync"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
)

// Legacy is a client that ignores its context.
//
//resil:timeout 200ms detach
//resil:pool size=10
type Legacy interface {
	Call(ctx context.Context) error
}

const (
	hangTimeout = 200 * time.Millisecond
	// lateness is what a target allows for a real clock and a busy scheduler.
	lateness = 100 * time.Millisecond
)

var (
	longestWait = &metric{"Longest wait of a caller", "%.0f ms"}
	stuck       = &metric{"Goroutines in the client", "%.0f"}

	hangOutage = span{2 * time.Second, 6 * time.Second}
)

// hangGuard is how a contender limits the time of a call.
type hangGuard func(s *stage, next callFunc) callFunc

func hang() scenario {
	return scenario{
		name: "hang", Title: "Hang that ignores its context",
		SetUp: "100 calls a second go through a client that drops its context, with a timeout of 200ms. " +
			"The dependency stops answering for four seconds.",
		length: 8 * time.Second, outage: hangOutage,
		Figures: []*metric{longestWait, stuck}, Charts: []*metric{longestWait, stuck},
		targets: []target{atMost(longestWait, millis(hangTimeout+lateness)), atMost(stuck, 10)},
		Contenders: []contender{
			naive.plays("context.WithTimeout.", hangGuard(timeoutByHand).play),
			failsafeGo.plays("A bulkhead of 10 under RunAsync, and a hand-written select: its own timeout waits for the call.",
				hangGuard(failsafeDetached).play),
			resilgen.plays("timeout 200ms detach, and pool size=10.",
				hangGuard(func(s *stage, next callFunc) callFunc { return must(NewResilientLegacy(s.reg, next)).Call }).play),
		},
	}
}

func timeoutByHand(_ *stage, next callFunc) callFunc { return withTimeout(hangTimeout, next) }

func failsafeDetached(s *stage, next callFunc) callFunc {
	executor := failsafe.With(bulkhead.New[any](10))
	return timeoutByHand(s, func(ctx context.Context) error {
		running := executor.RunAsync(func() error { return next(ctx) })
		select {
		case <-running.Done():
			return running.Error()
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func (guard hangGuard) play(s *stage) result {
	normal := behaviour{Latency: 20 * time.Millisecond}
	s.set("legacy", normal)
	s.at(hangOutage.from, func() { s.set("legacy", behaviour{Hang: true}) })
	s.at(hangOutage.to, func() { s.set("legacy", normal) })

	var inside gauge
	legacy := s.route("legacy")
	guarded := guard(s, func(context.Context) error {
		inside.add(1)
		defer inside.add(-1)
		return legacy(s.ctx)
	})
	goroutines := s.watch(inside.value)
	all := s.load(100, func(ctx context.Context, _ int) error { return guarded(ctx) })
	return result{
		map[*metric]float64{longestWait: all.longest(), stuck: inside.highest()},
		map[*metric]series{longestWait: s.overTime(all, calls.longest), stuck: goroutines()},
	}
}

// gauge is a count that remembers its peak.
type gauge struct {
	mu        sync.Mutex
	now, peak float64
}

func (g *gauge) add(n float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.peak = max(g.peak, g.now)
}

func (g *gauge) value() float64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.now
}

func (g *gauge) highest() float64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.peak
}

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/adaptivelimiter"
	"github.com/failsafe-go/failsafe-go/adaptivethrottler"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/sony/gobreaker/v2"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Store has the annotations that init writes.
//
//resil:timeout 10s
//resil:breaker
type Store interface {
	Read(ctx context.Context) error
	List(ctx context.Context) error
}

// store is a [Store] made of two functions.
type store struct{ read, list callFunc }

func (s store) Read(ctx context.Context) error { return s.read(ctx) }
func (s store) List(ctx context.Context) error { return s.list(ctx) }

const (
	storeTimeout = 10 * time.Second
	storeLatency = 20 * time.Millisecond

	// The fault begins after calm. The aftermath is long enough for every contender's cooldown.
	calm, aftermath = 30 * time.Second, 60 * time.Second
)

var (
	servedDuring = &metric{"Calls served", "%.1f%%"}
	readsServed  = &metric{"Calls of the healthy method served", "%.1f%%"}
	waitedOut    = &metric{"Calls that keep their caller waiting", "%.1f%%"}
	capacityUsed = &metric{"Capacity put to use", "%.1f%%"}
	lostAfter    = &metric{"Traffic lost after it is back", "%.1f s"}
)

// A fault is what befalls the store.
type fault struct {
	callers             callers
	perSecond, replicas int
	lasts               time.Duration
	killed              bool      // its process is
	behaviour           behaviour // or else it behaves like this
	onlyList            bool      // seven calls in ten are List, and Read is spared
}

// breakerScenarios compares breakers that were given no numbers.
func breakerScenarios(c callers) []scenario {
	const minute = time.Minute
	hung := behaviour{Latency: time.Hour}
	// Nothing is refused before calls have failed, and those of callers without a deadline take the whole timeout to fail.
	waits, fleetUses := 3.0, map[int]float64{1: 90, 20: 90, 100: 70}
	switch {
	case c.hangUp:
		waits, fleetUses = 4.5, map[int]float64{1: 85, 20: 75, 100: 30}
	case c.patience == 0:
		waits, fleetUses = 16, map[int]float64{1: 55, 20: 55, 100: 35}
	}
	overload := func(name string, replicas int) scenario {
		return fault{callers: c, perSecond: 200, replicas: replicas, lasts: minute, behaviour: behaviour{Latency: 5 * storeLatency, Workers: 10}}.scenario(
			name, fmt.Sprintf("Twice its capacity, from %d", replicas), fmt.Sprintf("The number of replicas is %d. The dependency's ten workers "+
				"slow to 100ms a call, and finish a call even if its caller has left.", replicas), atLeast(capacityUsed, fleetUses[replicas]))
	}
	return []scenario{
		fault{callers: c, perSecond: 100, lasts: 8 * time.Second, killed: true}.scenario(
			"blip", "Down for 8 seconds", "The dependency's process is killed, and started again.", atMost(lostAfter, 2)),
		fault{callers: c, perSecond: 100, lasts: 70 * time.Second, behaviour: hung}.scenario(
			"hung", "Hung for 70 seconds", "The dependency stops answering.", atMost(waitedOut, waits)).withoutSockets(),
		fault{callers: c, perSecond: 1, lasts: 70 * time.Second, behaviour: hung}.scenario(
			"hung-quiet", "Hung, with little traffic", "The dependency stops answering.", atMost(waitedOut, 70)).withoutSockets(),
		fault{callers: c, perSecond: 100, lasts: minute, behaviour: behaviour{Fail: 1}, onlyList: true}.scenario(
			"one-method", "One method down", "The method that gets 70% of them answers 503.", atLeast(readsServed, 99)).withoutSockets(),
		fault{callers: c, perSecond: 100, lasts: minute, behaviour: behaviour{Latency: storeLatency, Fail: 0.6}}.scenario(
			"flaky", "Most calls fail", "60% of them get a 503.", atLeast(servedDuring, 38)).withoutSockets(),
		fault{callers: c, perSecond: 100, lasts: minute, behaviour: behaviour{Latency: storeLatency, Miss: 0.8}}.scenario(
			"misses", "An answer that nobody listed", "80% of them get a 404.", atLeast(servedDuring, 19.5)).withoutSockets(),
		overload("overload-1", 1).withoutSockets(), overload("overload-20", 20), overload("overload-100", 100).withoutSockets(),
	}
}

func (f fault) span() span { return span{calm, calm + f.lasts} }

func (f fault) scenario(name, title, setUp string, goal target) scenario {
	d := scenario{
		name: name, Title: title, SetUp: fmt.Sprintf("The timeout is 10s, and callers %s. Calls come at %d a second. %s", f.callers.habit, f.perSecond, setUp),
		length: f.span().to + aftermath, outage: f.span(), lengthy: true,
		Figures: []*metric{goal.figure}, Charts: []*metric{servedDuring}, targets: []target{goal},
		Contenders: []contender{
			f.contender(naive, "no breaker", "The timeout alone.", rival(func() guard { return func(next callFunc) callFunc { return next } })),
			f.contender(otherLibrary, "gobreaker", "At its defaults.", rival(newGobreaker)),
			f.contender(failsafeGo, "failsafe-go's breaker", "At its defaults.",
				rival(func() guard { return policy(circuitbreaker.NewWithDefaults[any]()) })),
			f.contender(failsafeGo, "failsafe-go's throttler", "At its defaults.",
				rival(func() guard { return policy(adaptivethrottler.NewWithDefaults[any]()) })),
			f.contender(failsafeGo, "failsafe-go's limiter", "The adaptive one, at its defaults.",
				rival(func() guard { return policy(adaptivelimiter.NewWithDefaults[any]()) })),
			f.contender(resilgen, "resilgen", "What init writes.", func(s *stage, replica int, next store) Store {
				return must(NewResilientStore(s.reg, next, resil.WithName(fmt.Sprint("replica", replica))))
			}),
		},
	}
	if goal.figure != lostAfter {
		d.Figures, d.targets = append(d.Figures, lostAfter), append(d.targets, atMost(lostAfter, 8))
	}
	if goal.figure == waitedOut {
		d.Charts = append(d.Charts, waitedOut)
	}
	return d
}

func (d scenario) withoutSockets() scenario {
	d.inMemory = true
	d.SetUp += " The network is in memory."
	return d
}

// A guard puts one breaker round any number of methods.
type guard func(next callFunc) callFunc

func newGobreaker() guard {
	breaker := gobreaker.NewCircuitBreaker[any](gobreaker.Settings{})
	return func(next callFunc) callFunc {
		return func(ctx context.Context) error {
			_, err := breaker.Execute(func() (any, error) { return nil, next(ctx) })
			return err
		}
	}
}

func policy(p failsafe.Policy[any]) guard {
	return func(next callFunc) callFunc { return withFailsafe(next, p) }
}

// rival gives each replica a guard of its own, round a hand-written timeout.
func rival(newGuard func() guard) func(*stage, int, store) Store {
	return func(_ *stage, _ int, next store) Store {
		guarded := newGuard()
		return store{guarded(withTimeout(storeTimeout, next.read)), guarded(withTimeout(storeTimeout, next.list))}
	}
}

func (f fault) contender(k kind, name, how string, wrap func(s *stage, replica int, next store) Store) contender {
	return contender{Name: name, How: how, kind: k, play: func(s *stage) result {
		replicas := make([]Store, max(1, f.replicas))
		for i := range replicas {
			replicas[i] = wrap(s, i, store{s.route("read"), s.route("list")})
		}
		f.cue(s, f.span(), behaviour{Latency: storeLatency, Workers: f.behaviour.Workers})
		return f.measure(s, s.loadFrom(f.callers, f.perSecond, func(ctx context.Context, number int) error {
			replica := replicas[rand.New(rand.NewPCG(uint64(number), 0)).IntN(len(replicas))]
			if f.isList(number) {
				return replica.List(ctx)
			}
			return replica.Read(ctx)
		}))
	}}
}

func (f fault) isList(number int) bool { return f.onlyList && number%10 < 7 }

// cue has the fault befall the dependency during the outage.
func (f fault) cue(s *stage, outage span, normal behaviour) {
	route := "read"
	if f.onlyList {
		s.set("read", normal)
		route = "list"
	}
	s.set(route, normal)
	s.at(outage.from, func() {
		if f.killed {
			s.kill()
		} else {
			s.set(route, f.behaviour)
		}
		if sleep(s.ctx, outage.to-s.now()) != nil {
			return
		}
		if f.killed {
			s.restart()
		}
		s.set(route, normal)
	})
}

func (f fault) measure(s *stage, all calls) result {
	waited := func(cs calls) float64 {
		return cs.where(func(c call) bool { return c.took >= 900*time.Millisecond }).percentOf(cs)
	}
	during, after := all.during(f.span()), all.during(span{f.span().to, s.length})
	capacity := float64(f.behaviour.Workers) * f.lasts.Seconds() / f.behaviour.Latency.Seconds()
	return result{
		map[*metric]float64{
			servedDuring: during.success(), waitedOut: waited(during),
			readsServed:  during.where(func(c call) bool { return !f.isList(c.number) }).success(),
			capacityUsed: 100 * float64(len(during.succeeded().where(func(c call) bool { return f.span().holds(c.at + c.took) }))) / capacity,
			lostAfter:    float64(len(after)-len(after.succeeded())) / float64(f.perSecond),
		},
		map[*metric]series{servedDuring: s.overTime(all, calls.success), waitedOut: s.overTime(all, waited)},
	}
}

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/failsafe-go/failsafe-go/hedgepolicy"
	"github.com/failsafe-go/failsafe-go/retrypolicy"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Records has all three cures for an ordinary bad day, and no number that was tuned to one.
//
//resil:timeout 10s
//resil:breaker wait=5s
//resil:limit adaptive wait=30s
type Records interface {
	//resil:readonly
	//resil:retry
	//resil:hedge
	Read(ctx context.Context) error

	Write(ctx context.Context) error
}

// records is a [Records] made of two functions.
type records struct{ read, write callFunc }

func (r records) Read(ctx context.Context) error  { return r.read(ctx) }
func (r records) Write(ctx context.Context) error { return r.write(ctx) }

var (
	callsLost     = &metric{"Calls that fail", "%.2f%%"}
	extraRequests = &metric{"Extra requests", "%.2f%%"}
)

// warmUp is how long the contenders have to learn what is usual.
const warmUp = 10 * time.Second

// A recordsGuard is one way to guard a replica's calls. No contender repeats a write.
type recordsGuard struct {
	contender
	wrap func(s *stage, replica int, next records) Records
}

func recordsGuards() []recordsGuard {
	return []recordsGuard{
		{contender{Name: "no wrapper", How: "Each call is sent once.", kind: naive}, func(_ *stage, _ int, next records) Records { return next }},
		{contender{Name: "backoff", How: "cenkalti/backoff at its defaults, round reads.", kind: otherLibrary}, withBackoff},
		{contender{Name: "failsafe-go", How: "Three attempts, and a hedge at P95, round reads.", kind: failsafeGo}, withFailsafeHedge},
		{contender{Name: "resilgen", How: "breaker wait=5s and limit adaptive; retry and hedge for reads.", kind: resilgen}, func(s *stage, replica int, next records) Records {
			return must(NewResilientRecords(s.reg, next, resil.WithName(fmt.Sprint("replica", replica))))
		}},
	}
}

func withBackoff(_ *stage, _ int, next records) Records {
	return records{write: next.write, read: func(ctx context.Context) error {
		_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, next.read(ctx) })
		return err
	}}
}

func withFailsafeHedge(_ *stage, _ int, next records) Records {
	retry := retrypolicy.NewBuilder[any]().WithBackoff(100*time.Millisecond, time.Second).ReturnLastFailure().Build()
	return records{write: next.write, read: withFailsafe(next.read, retry, hedgepolicy.NewWithDelayQuantile[any](0.95, 1000, 100))}
}

// contenders has each guard play.
func contenders(guards []recordsGuard, play func(*stage, recordsGuard) result) (all []contender) {
	for _, g := range guards {
		g.play = func(s *stage) result { return play(s, g) }
		all = append(all, g.contender)
	}
	return all
}

func everydayScenarios() []scenario {
	restart := func(name, title, setUp string, writes float64, replicas int, most float64) scenario {
		day := badDay{fault: fault{lasts: 3 * time.Second, killed: true, replicas: replicas}, writes: writes}
		return day.scenario(name, title, "The dependency's process is killed for 3s. "+setUp, atMost(callsLost, most))
	}
	sick := badDay{fault: fault{callers: kindsOfCallers[0], lasts: time.Minute, behaviour: behaviour{Latency: storeLatency, Spread: 0.2, Stuck: 0.05}}}
	healthy := badDay{fault: fault{lasts: time.Minute, behaviour: behaviour{Latency: storeLatency, Spread: 0.2}}}
	return []scenario{
		restart("ride", "A restart", "A fifth of the calls are writes.", 0.2, 1, 1),
		restart("ride-writes", "A restart, with only writes", "Every call is a write.", 1, 1, 2),
		restart("ride-20", "A restart, from 20 replicas", "A fifth of the calls are writes.", 0.2, 20, 2).withoutSockets(),
		sick.scenario("sick", "One host in twenty hangs", "Callers allow 1s, and only read.", atMost(callsLost, 0.05)).withoutSockets(),
		healthy.scenario("healthy", "A healthy day", "Nothing goes wrong, and callers only read.", atMost(extraRequests, 0.5)).withoutSockets(),
		quotaJob(),
	}
}

// A badDay is a fault that befalls 100 calls a second.
type badDay struct {
	fault
	writes float64 // their share of the calls
}

func (d badDay) scenario(name, title, setUp string, goal target) scenario {
	outage := span{warmUp, warmUp + d.lasts}
	return scenario{
		name: name, Title: title, SetUp: "Calls come at 100 a second, and take 20ms. " + setUp,
		length: outage.to + 5*time.Second, outage: outage, lengthy: true,
		Figures: []*metric{goal.figure}, Charts: []*metric{servedDuring}, targets: []target{goal},
		Contenders: contenders(recordsGuards(), func(s *stage, g recordsGuard) result { return d.play(s, g, outage) }),
	}
}

func (d badDay) play(s *stage, g recordsGuard, outage span) result {
	replicas := make([]Records, max(1, d.replicas))
	for i := range replicas {
		replicas[i] = g.wrap(s, i, records{s.route("read"), s.route("read")})
	}
	d.cue(s, outage, behaviour{Latency: storeLatency, Spread: 0.2})
	all := s.loadFrom(d.callers, 100, func(ctx context.Context, number int) error {
		chance := rand.New(rand.NewPCG(uint64(number), 0))
		replica := replicas[chance.IntN(len(replicas))]
		if chance.Float64() < d.writes {
			return replica.Write(ctx)
		}
		return replica.Read(ctx)
	})
	// What fails after the fault has ended counts too, so the share may be above 100%.
	failed := all.during(span{outage.from, s.length}).where(func(c call) bool { return c.err != nil })
	return result{
		map[*metric]float64{
			callsLost:     failed.percentOf(all.during(outage)),
			extraRequests: 100 * (float64(s.ledger().Requests)/float64(len(all)) - 1),
		},
		map[*metric]series{servedDuring: s.overTime(all, calls.success)},
	}
}

package main

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"
)

const (
	// callerDeadline is every caller's deadline, unless a scenario says otherwise.
	callerDeadline = 3 * time.Second
	// step is the time between the points of a series.
	step = 500 * time.Millisecond
)

// A series has a value for each step of a scenario, or NaN.
type series []float64

// call is what became of one call.
type call struct {
	number   int
	at, took time.Duration
	err      error
}

type calls []call

// callers says how long a scenario's callers stay.
type callers struct {
	name, habit string
	patience    time.Duration // zero for no end
	hangUp      bool          // they cancel, as a browser does, and show no deadline
}

var kindsOfCallers = []callers{
	{name: "deadline", habit: "have a deadline of 1s", patience: time.Second},
	{name: "hangup", habit: "hang up after 2s", patience: 2 * time.Second, hangUp: true},
	{name: "patient", habit: "have no deadline"},
}

func (c callers) context(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.patience > 0 && !c.hangUp {
		return context.WithTimeout(ctx, c.patience)
	}
	ctx, cancel := context.WithCancel(ctx)
	if c.hangUp {
		time.AfterFunc(c.patience, cancel)
	}
	return ctx, cancel
}

// load is loadFrom for callers with [callerDeadline].
func (s *stage) load(perSecond int, do func(ctx context.Context, number int) error) calls {
	return s.loadFrom(callers{patience: callerDeadline}, perSecond, do)
}

// loadFrom makes calls at a steady rate, whether or not earlier ones have returned, and waits for them.
func (s *stage) loadFrom(who callers, perSecond int, do func(ctx context.Context, number int) error) calls {
	interval := time.Second / time.Duration(perSecond)
	all := make(calls, s.length/interval)
	var out sync.WaitGroup
	for i := range all {
		at := time.Duration(i) * interval
		if sleep(s.ctx, at-s.now()) != nil {
			break
		}
		out.Go(func() {
			ctx, cancel := who.context(s.ctx)
			defer cancel()
			start := time.Now()
			err := do(ctx, i)
			all[i] = call{i, at, time.Since(start), err}
		})
	}
	out.Wait()
	return all
}

// watch reads a gauge at the end of each step. The function that it returns waits for the last reading.
func (s *stage) watch(read func() float64) func() series {
	values := make(series, s.length/step)
	var reading sync.WaitGroup
	reading.Go(func() {
		for i := range values {
			if sleep(s.ctx, time.Duration(i+1)*step-s.now()) == nil {
				values[i] = read()
			}
		}
	})
	return func() series {
		reading.Wait()
		return values
	}
}

// watchRate is watch for the growth of a counter, by the second.
func (s *stage) watchRate(count func() int64) func() series {
	var before int64
	var then time.Duration
	return s.watch(func() float64 {
		total, now := count(), s.now()
		// A reading that comes late is followed at once by the next.
		if now-then < step/2 {
			return math.NaN()
		}
		rate := float64(total-before) / (now - then).Seconds()
		before, then = total, now
		return rate
	})
}

// overTime measures the calls that began in each step.
func (s *stage) overTime(cs calls, measure func(calls) float64) series {
	values := make(series, s.length/step)
	for i := range values {
		values[i] = measure(cs.during(span{time.Duration(i) * step, time.Duration(i+1) * step}))
	}
	return values
}

func (cs calls) where(keep func(call) bool) (kept calls) {
	for _, c := range cs {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

func (cs calls) during(s span) calls { return cs.where(func(c call) bool { return s.holds(c.at) }) }
func (cs calls) succeeded() calls    { return cs.where(func(c call) bool { return c.err == nil }) }

func (cs calls) percentOf(all calls) float64 { return 100 * float64(len(cs)) / float64(len(all)) }
func (cs calls) success() float64            { return cs.succeeded().percentOf(cs) }

func (cs calls) p50() float64     { return cs.latency(50) }
func (cs calls) p99() float64     { return cs.latency(99) }
func (cs calls) longest() float64 { return cs.latency(100) }

// latency returns a percentile by nearest rank, in milliseconds.
func (cs calls) latency(percentile int) float64 {
	if len(cs) == 0 {
		return math.NaN()
	}
	took := make([]time.Duration, len(cs))
	for i, c := range cs {
		took[i] = c.took
	}
	slices.Sort(took)
	return millis(took[(len(took)*percentile+99)/100-1])
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

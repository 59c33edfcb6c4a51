package pool

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// adaptiveModel drives a pool event by event from one goroutine, which makes it
// repeatable and quick. Its times are
// multiples of the dependency's unloaded latency.
type adaptiveModel struct {
	pool     *Pool
	random   *rand.Rand
	latency  time.Duration
	whenLate health.Verdict
	sharing  bool // calls beyond the capacity slow all down, and do not queue

	now   float64
	calls []adaptiveCall // in order of arrival
}

type adaptiveCall struct {
	claim       Claim
	start, work float64
	fails       bool
}

// adaptivePhase is a stretch of steady conditions.
type adaptivePhase struct {
	length    float64
	capacity  int
	lane      int
	rate      float64                  // arrivals, at random times
	burst     int                      // calls in each arrival, if more than one
	work      func(*rand.Rand) float64 // nil means 1 ± 20%
	byWork    bool                     // slow calls go in a lane of their own
	failing   float64                  // the share of calls that fail almost at once
	failsLate bool                     // they take as long as the others
	timeout   float64                  // zero means none
}

type adaptiveTally struct {
	refused    int
	latencies  []float64 // of successes
	throughput float64
}

func (t adaptiveTally) p99() float64 {
	if len(t.latencies) == 0 {
		return math.Inf(1)
	}
	return slices.Sorted(slices.Values(t.latencies))[len(t.latencies)*99/100]
}

func newAdaptiveModel(size int, seed uint64, latency time.Duration, sharing bool) *adaptiveModel {
	return &adaptiveModel{
		pool:   New(policy.Pool{Size: size, Adaptive: true}),
		random: rand.New(rand.NewPCG(seed, 0)), latency: latency, sharing: sharing, whenLate: health.TimedOut,
	}
}

func (m *adaptiveModel) run(p adaptivePhase) (tally adaptiveTally) {
	end, arrival := m.now+p.length, m.now+m.random.ExpFloat64()/p.rate
	for m.now < end {
		served, speed := m.calls[:min(len(m.calls), p.capacity)], 1.0
		if m.sharing {
			served, speed = m.calls, min(1, float64(p.capacity)/float64(len(m.calls)))
		}
		next, ending, late := min(arrival, end), -1, false
		for i := range served {
			if at := m.now + served[i].work/speed; at < next {
				next, ending = at, i
			}
		}
		if p.timeout > 0 && len(m.calls) > 0 && m.calls[0].start+p.timeout < next {
			next, ending, late = max(m.now, m.calls[0].start+p.timeout), 0, true
		}
		for i := range served {
			served[i].work -= (next - m.now) * speed
		}
		m.now = next
		switch {
		case ending >= 0:
			m.finish(ending, late, &tally)
		case next == arrival:
			m.arrive(p, &tally)
			arrival += m.random.ExpFloat64() / p.rate
		}
	}
	tally.throughput = float64(len(tally.latencies)) / p.length
	return tally
}

func (m *adaptiveModel) arrive(p adaptivePhase, tally *adaptiveTally) {
	for range max(1, p.burst) {
		c := adaptiveCall{start: m.now, work: 0.8 + 0.4*m.random.Float64()}
		if p.work != nil {
			c.work = p.work(m.random)
		}
		lane := p.lane
		if p.byWork && c.work > 1 {
			lane++
		}
		if m.random.Float64() < p.failing {
			c.fails = true
			if !p.failsLate {
				c.work = 0.01
			}
		}
		c.claim.Lane = lane
		if granted, _ := m.pool.Take(context.Background(), &c.claim, policy.Normal, m.time(), 0); granted {
			m.calls = append(m.calls, c)
		} else {
			tally.refused++
		}
	}
}

func (m *adaptiveModel) finish(i int, late bool, tally *adaptiveTally) {
	c := m.calls[i]
	m.calls = slices.Delete(m.calls, i, i+1)
	report := health.Report{Verdict: health.Healthy, Took: time.Duration((m.now - c.start) * float64(m.latency))}
	switch {
	case late:
		report.Verdict = m.whenLate
	case c.fails:
		report.Verdict = health.Unwell
	default:
		tally.latencies = append(tally.latencies, m.now-c.start)
	}
	m.pool.Release(c.claim, report)
}

func (m *adaptiveModel) time() time.Time { return time.Unix(0, int64(m.now*float64(m.latency))) }

func (m *adaptiveModel) limit() int { return m.pool.Usage(m.time()).Limit }

// adaptiveWorkloads are distributions of work with a mean of 1.
var adaptiveWorkloads = map[string]func(*rand.Rand) float64{
	"even":        nil,
	"exponential": (*rand.Rand).ExpFloat64,
	"lognormal":   func(r *rand.Rand) float64 { return math.Exp(r.NormFloat64() - 0.5) },
	"two methods": func(r *rand.Rand) float64 { return []float64{0.05, 1.95}[r.IntN(2)] },
}

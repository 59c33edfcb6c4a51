package breaker

import (
	"container/heap"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
)

// outage is a dependency's bad minute. Calls arrive at random, whether or not
// earlier ones have returned. Times are in seconds.
type outage struct {
	rate     float64 // calls a second, over all replicas
	replicas int
	lanes    []float64 // each lane's share of the calls; nil for one lane
	usual    float64   // the median latency
	spread   float64   // the deviation of the latency's logarithm
	timeout  float64
	workers  int // if set, calls queue for one, and are worked on even after their caller has left

	lasts   float64
	resets  float64 // the share of calls that fail at once
	hangs   float64 // the share that is never answered
	unknown float64 // the share that gets an error that is no sign of illness
	slower  float64 // how many times longer a call takes
	surge   float64 // how many times more calls arrive
	spared  int     // the number of lanes, from the first, that the fault leaves alone
}

// score holds shares of the calls made during the fault.
type score struct {
	served, sent, waited float64
	sparedServed         float64
	capacity             float64 // successes, as a share of what the workers could do
	lostAfter            float64 // failures outside the fault, in seconds of traffic
	calls                float64
	closed               bool // every breaker was closed in the end
}

func (s score) String() string {
	return fmt.Sprintf("served %.1f%%, sent %.1f%%, waited %.1f%%, capacity %.0f%%, lost after %.1fs",
		100*s.served, 100*s.sent, 100*s.waited, 100*s.capacity, s.lostAfter)
}

const calm, aftermath = 5.0, 40.0

func (o outage) withDefaults() outage {
	o.replicas, o.slower, o.surge = max(o.replicas, 1), max(o.slower, 1), max(o.surge, 1)
	o.usual, o.spread, o.timeout, o.lasts = or(o.usual, 0.02), or(o.spread, 0.2), or(o.timeout, 1), or(o.lasts, 60)
	if o.lanes == nil {
		o.lanes = []float64{1}
	}
	return o
}

func or(value, otherwise float64) float64 {
	if value == 0 {
		return otherwise
	}
	return value
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func at(seconds float64) time.Time { return epoch.Add(duration(seconds)) }

// play runs the outage event by event, with an automatic breaker in each
// replica or with none. Both meet the same calls with the same fates.
func (o outage) play(seed uint64, guarded bool) (s score) {
	o = o.withDefaults()
	random := rand.New(rand.NewPCG(seed, 1))
	jitter = rand.New(rand.NewPCG(seed, 2)).Float64
	defer func() { jitter = rand.Float64 }()
	breakers := make([]*Breaker, o.replicas)
	for i := range breakers {
		breakers[i] = New(Config{}, new(recorder))
	}
	var (
		out         endings
		free        = make([]float64, o.workers) // when each worker is next free
		sparedCalls float64
		end         = calm + o.lasts + aftermath + o.timeout
	)
	for now := 0.0; now < end; {
		for len(out) > 0 && out[0].at <= now {
			e := heap.Pop(&out).(*ending)
			e.permit.Report(e.report)
		}
		during, lane, e := now >= calm && now < calm+o.lasts, pick(o.lanes, random.Float64()), new(ending)
		takes, verdict := o.fate(during && lane >= o.spared, random)
		breaker := breakers[random.IntN(o.replicas)]
		sent := !guarded || breaker.Admit(0, lane, at(now), &e.permit)
		if sent {
			if o.workers > 0 && verdict != health.Unwell && verdict != health.TimedOut {
				worker := slices.Index(free, slices.Min(free))
				free[worker] = max(free[worker], now) + takes
				takes = free[worker] - now
			}
			if takes >= o.timeout {
				takes, verdict = o.timeout, health.TimedOut
			}
			e.at, e.report = now+takes, health.Report{Verdict: verdict, Took: duration(takes)}
			heap.Push(&out, e)
		}
		served, rate := sent && verdict == health.Healthy, o.rate
		if during {
			rate *= o.surge
			s.calls++
			s.served += one(served)
			s.sent += one(sent)
			s.waited += one(sent && takes >= 0.9*o.timeout)
			sparedCalls += one(lane < o.spared)
			s.sparedServed += one(lane < o.spared && served)
		} else {
			s.lostAfter += one(!served) / o.rate
		}
		now += random.ExpFloat64() / rate
	}
	if o.workers > 0 {
		s.capacity = s.served / (float64(o.workers) * o.lasts / (o.usual * o.slower))
	}
	s.served, s.sent, s.waited, s.sparedServed = s.served/s.calls, s.sent/s.calls, s.waited/s.calls, s.sparedServed/max(1, sparedCalls)
	s.closed = !slices.ContainsFunc(breakers, func(b *Breaker) bool { return b.Snapshot(at(end)).State != Closed })
	return s
}

func (o outage) fate(exposed bool, random *rand.Rand) (takes float64, _ health.Verdict) {
	takes, draw := o.usual*math.Exp(o.spread*random.NormFloat64()), random.Float64()
	switch {
	case !exposed:
		return takes, health.Healthy
	case draw < o.resets:
		return 0.001, health.Unwell
	case draw < o.resets+o.hangs:
		return o.timeout, health.TimedOut
	case draw < o.resets+o.hangs+o.unknown:
		return takes * o.slower, health.Failed
	}
	return takes * o.slower, health.Healthy
}

func pick(shares []float64, draw float64) int {
	for i, share := range shares {
		if draw -= share; draw < 0 {
			return i
		}
	}
	return len(shares) - 1
}

func one(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

type ending struct {
	at     float64
	permit Permit
	report health.Report
}

// endings is a heap of the attempts in flight, the first to end on top.
type endings []*ending

func (e endings) Len() int           { return len(e) }
func (e endings) Less(i, j int) bool { return e[i].at < e[j].at }
func (e endings) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *endings) Push(v any)        { *e = append(*e, v.(*ending)) }

func (e *endings) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}

// recorder is a listener that keeps what it hears.
type recorder struct {
	changes  []string
	flushed  int // how many of them have been flushed
	warnings int
}

func (r *recorder) Changed(from, to State) {
	r.changes = append(r.changes, from.String()+">"+to.String())
}
func (r *recorder) Flush()     { r.flushed = len(r.changes) }
func (r *recorder) KeysShare() { r.warnings++ }

package breaker

import (
	"container/heap"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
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
	patience float64 // if set, callers leave after this long
	hangsUp  bool    // and they show no deadline
	loops    int     // if set, so many callers each make a call when their last has returned, and rate is unused
	workers  int     // if set, calls queue for one, and are worked on even after their caller has left

	lasts   float64
	resets  float64 // the share of calls that fail at once
	hangs   float64 // the share that is never answered
	unknown float64 // the share that gets an error that is no sign of illness
	slower  float64 // how many times longer a call takes
	surge   float64 // how many times more calls arrive
	spared  int     // the number of lanes, from the first, that the fault leaves alone
	badKey  float64 // calls a second that one more caller adds; the fault hits these alone, and they are not scored
	downFor float64 // with badKey, the fault hits the others too for this long
	cold    bool    // no call comes before the fault
}

func (o outage) String() string {
	text := fmt.Sprintf("%.3g calls/s from %d replicas in %d lanes, taking %.3gs (spread %.2g), for %.0fs:", o.rate, o.replicas, len(o.lanes), o.usual, o.spread, o.lasts)
	for _, set := range []struct {
		name  string
		value float64
	}{
		{"patience", o.patience}, {"hangsUp", one(o.hangsUp)}, {"loops", float64(o.loops)}, {"workers", float64(o.workers)}, {"resets", o.resets},
		{"hangs", o.hangs}, {"unknown", o.unknown}, {"slower", o.slower}, {"surge", o.surge}, {"spared", float64(o.spared)}, {"badKey", o.badKey},
		{"downFor", o.downFor}, {"cold", one(o.cold)},
	} {
		if set.value != 0 {
			text += fmt.Sprintf(" %s=%.3g", set.name, set.value)
		}
	}
	return text
}

// score holds shares of the calls made during the fault.
type score struct {
	served, sent, waited float64
	sparedServed         float64
	capacity             float64 // successes, as a share of what the workers could do
	lostAfter            float64 // failures outside the fault, in seconds of traffic
	calls                float64
	total                float64 // the number of calls served in the whole run
	slowest              float64 // what the slowest of them took
	timeouts             float64 // the number that ran out of time
	closed               bool    // every breaker was closed in the end
}

func (s score) String() string {
	return fmt.Sprintf("served %.1f%%, sent %.1f%%, waited %.1f%%, capacity %.0f%%, lost after %.1fs",
		100*s.served, 100*s.sent, 100*s.waited, 100*s.capacity, s.lostAfter)
}

const calm, aftermath = 30.0, 60.0

func (o outage) withDefaults() outage {
	o.replicas, o.slower, o.surge = max(o.replicas, 1), max(o.slower, 1), max(o.surge, 1)
	o.usual, o.spread, o.timeout, o.lasts = or(o.usual, 0.02), or(o.spread, 0.2), or(o.timeout, 10), or(o.lasts, 60)
	if o.loops > 0 {
		o.rate = float64(o.loops) / o.usual
	}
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

// run is an outage being played.
type run struct {
	outage
	score
	random      *rand.Rand
	breakers    []*Breaker // nil for a bare timeout
	events      events
	free        []float64 // when each worker is next free
	sparedCalls float64
}

// play runs the outage event by event, with an automatic breaker in each
// replica or with none. Unless they loop, both meet the same calls with the same fates.
func (o outage) play(seed uint64, guarded bool) score {
	o = o.withDefaults()
	jitter = rand.New(rand.NewPCG(seed, 2)).Float64
	defer func() { jitter = rand.Float64 }()
	r := &run{outage: o, random: rand.New(rand.NewPCG(seed, 1)), free: make([]float64, o.workers)}
	for i := 0; guarded && i < o.replicas; i++ {
		r.breakers = append(r.breakers, New(policy.Breaker{}, new(recorder)))
	}
	r.traffic()
	end := calm + o.lasts + aftermath
	for len(r.events) > 0 && r.events[0].at < end {
		e := heap.Pop(&r.events).(event)
		e.do(e.at)
	}
	s := r.score
	if o.workers > 0 {
		s.capacity = s.served / (float64(o.workers) * o.lasts / (o.usual * o.slower))
	}
	s.served, s.sent, s.waited, s.sparedServed = s.served/s.calls, s.sent/s.calls, s.waited/s.calls, s.sparedServed/max(1, r.sparedCalls)
	s.closed = !slices.ContainsFunc(r.breakers, func(b *Breaker) bool { return b.Snapshot(at(end)).State != Closed })
	return s
}

func (r *run) faulty(now float64) bool { return now >= calm && now < calm+r.lasts }

// repeat runs step at first, and again at each time that it returns.
func (r *run) repeat(first float64, step func(now float64) (next float64)) {
	heap.Push(&r.events, event{first, func(now float64) { r.repeat(step(now), step) }})
}

func (r *run) traffic() {
	for loop := range r.loops {
		r.repeat(0, func(now float64) float64 { return r.call(now, loop%r.replicas, false) + 0.0001 })
	}
	if r.loops == 0 {
		r.repeat(one(r.cold)*(calm+1), func(now float64) float64 {
			r.call(now, r.random.IntN(r.replicas), false)
			if r.faulty(now) {
				return now + r.random.ExpFloat64()/(r.rate*r.surge)
			}
			return now + r.random.ExpFloat64()/r.rate
		})
	}
	if r.badKey > 0 {
		r.repeat(calm, func(now float64) float64 {
			if !r.faulty(now) {
				return math.Inf(1)
			}
			r.call(now, 0, true)
			return now + 1/r.badKey
		})
	}
}

// simulated is a context whose deadline is on the simulation's clock.
type simulated struct {
	context.Context
	deadline time.Time
	shown    bool
}

func (c simulated) Deadline() (time.Time, bool) { return c.deadline, c.shown }

// call makes and scores one call, and returns when it ends.
func (r *run) call(now float64, replica int, bad bool) (end float64) {
	during, lane := r.faulty(now), pick(r.lanes, r.random.Float64())
	takes, verdict := r.fate(during && lane >= r.spared && (bad || r.badKey == 0 || now < calm+r.downFor), r.random)
	var permit Permit
	sent, pause := true, time.Duration(0)
	limit := min(r.timeout, or(r.patience, r.timeout))
	ctx := simulated{context.Background(), at(now + limit), r.patience > 0 && !r.hangsUp}
	request := &Request{Lane: lane, Allowed: duration(r.timeout)}
	if r.breakers != nil {
		d := r.breakers[replica].Admit(ctx, request, at(now), &permit)
		sent, pause = d.Admitted, d.Pause
	}
	if sent {
		permit.Started(ctx, request, at(now))
		if r.workers > 0 && verdict != health.Unwell && verdict != health.TimedOut {
			worker := slices.Index(r.free, slices.Min(r.free))
			r.free[worker] = max(r.free[worker], now) + takes
			takes = r.free[worker] - now
		}
		report := health.Report{Verdict: verdict}
		if takes >= limit {
			takes, report.Verdict = limit, health.TimedOut
			if limit < r.timeout {
				report.Verdict, report.Abandoned, report.HungUp = health.Neutral, true, r.hangsUp
			}
		}
		verdict, report.Took = report.Verdict, duration(takes)
		heap.Push(&r.events, event{now + takes, func(float64) { permit.Report(report) }})
	} else {
		takes = pause.Seconds()
	}
	served := sent && verdict == health.Healthy
	r.slowest, r.timeouts = max(r.slowest, takes*one(served)), r.timeouts+one(sent && takes >= limit)
	r.total += one(served)
	switch {
	case bad:
	case during:
		r.calls++
		r.served += one(served)
		r.sent += one(sent)
		r.waited += one(takes >= 0.9*min(1, limit))
		r.sparedCalls += one(lane < r.spared)
		r.sparedServed += one(lane < r.spared && served)
	default:
		r.lostAfter += one(!served) / r.rate
	}
	return now + takes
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
		draw -= share
		if draw < 0 {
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

type event struct {
	at float64
	do func(now float64)
}

// events is a heap, the earliest on top.
type events []event

func (e events) Len() int           { return len(e) }
func (e events) Less(i, j int) bool { return e[i].at < e[j].at }
func (e events) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *events) Push(v any)        { *e = append(*e, v.(event)) }

func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}

// recorder is a listener that keeps what it hears.
type recorder struct {
	changes  []string
	reason   string // of the latest
	flushed  int    // how many of them have been flushed
	warnings int
}

func (r *recorder) Changed(from, to State, reason string) {
	r.reason = reason
	r.changes = append(r.changes, from.String()+">"+to.String())
}
func (r *recorder) Flush()     { r.flushed = len(r.changes) }
func (r *recorder) KeysShare() { r.warnings++ }

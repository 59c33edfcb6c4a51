package breaker

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var (
	sweep     = flag.Uint64("sweep", 60, "the number of random outages in TestNeverClearlyWorseThanNone")
	sweepFrom = flag.Uint64("sweep.from", 0, "the seed of the first")
)

func atLeast(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(got >= want) {
		t.Errorf("%s = %.3g, want at least %.3g", what, got, want)
	}
}

func atMost(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(got <= want) {
		t.Errorf("%s = %.3g, want at most %.3g", what, got, want)
	}
}

func evenLanes(n int) []float64 { return slices.Repeat([]float64{1 / float64(n)}, n) }

func TestDown(t *testing.T) {
	for name, c := range map[string]struct {
		outage
		sent, lostAfter float64
	}{
		"for a moment":            {outage{rate: 100, lasts: 8, resets: 1}, 0.1, 1},
		"for long":                {outage{rate: 100, lasts: 70, resets: 1}, 0.03, 1},
		"under heavy traffic":     {outage{rate: 1000, lasts: 20, resets: 1, usual: 0.005}, 0.04, 1},
		"hung":                    {outage{rate: 100, lasts: 70, hangs: 1}, 0.04, 2.5},
		"hung, with a deadline":   {outage{rate: 100, lasts: 70, hangs: 1, patience: 1}, 0.03, 2.5},
		"hung, and they hang up":  {outage{rate: 100, lasts: 70, hangs: 1, patience: 2, hangsUp: true}, 0.04, 2.5},
		"hung, and usually slow":  {outage{rate: 300, lasts: 70, hangs: 1, usual: 0.4, patience: 1}, 0.03, 5},
		"hung, and quiet":         {outage{rate: 1, lasts: 70, hangs: 1, timeout: 1}, 0.6, 2},
		"hung, with many lanes":   {outage{rate: 30, lasts: 70, hangs: 1, timeout: 1, lanes: evenLanes(30)}, 0.15, 1.5},
		"hung, with a fleet":      {outage{rate: 500, replicas: 100, lasts: 70, hangs: 1, patience: 1}, 0.25, 1},
		"hung, with long timeout": {outage{rate: 50, lasts: 120, hangs: 1, timeout: 30}, 0.08, 2.5},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				s := c.play(seed, true)
				t.Log(s)
				atMost(t, "sent", s.sent, c.sent)
				atMost(t, "lost after", s.lostAfter, c.lostAfter)
			}
		})
	}
}

func TestDeadLanesSpareTheOthers(t *testing.T) {
	for _, lanes := range [][]float64{{0.3, 0.7}, {0.01, 0.99}, {0.02, 0.49, 0.49}, evenLanes(10)} {
		for _, o := range []outage{{resets: 1}, {hangs: 1, usual: 0.4, timeout: 1}, {hangs: 1}} {
			o.rate, o.lanes, o.spared = 100, lanes, 1
			s := o.play(1, true)
			atLeast(t, fmt.Sprint("served, of the healthy lane in ", lanes), s.sparedServed, o.play(1, false).sparedServed)
			atMost(t, fmt.Sprint("sent, of the dead lanes in ", lanes), s.sent-lanes[0], 0.16)
		}
	}
}

func TestPartlyDownIsLeftAlone(t *testing.T) {
	for _, o := range []outage{
		{resets: 0.6}, {hangs: 0.6}, {hangs: 0.6, patience: 1}, {unknown: 0.8}, {unknown: 1},
		{usual: 0.4, slower: 2.5, timeout: 1}, {slower: 75}, {slower: 45, spread: 0.5, patience: 1},
		{usual: 0.1, spread: 0.5, patience: 0.06, hangsUp: true}, // type-ahead
		{rate: 1, badKey: 200, resets: 1}, {rate: 1, badKey: 200, hangs: 1}, {rate: 1, badKey: 20, hangs: 1, patience: 1},
	} {
		o.rate = or(o.rate, 100)
		for seed := range uint64(3) {
			atLeast(t, fmt.Sprintf("sent in %+v", o), o.play(seed, true).sent, 0.995)
		}
	}
}

// One caller repeats a bad key, while the breaker is open already or has never had an answer.
func TestABadKeyDoesNotHoldItOpen(t *testing.T) {
	for _, fault := range []outage{{resets: 1}, {hangs: 1}, {hangs: 1, patience: 1}} {
		for _, o := range []outage{{rate: 1, downFor: 20}, {rate: 20, downFor: 20}, {rate: 1, cold: true}} {
			o.resets, o.hangs, o.patience, o.badKey, o.lasts = fault.resets, fault.hangs, fault.patience, 100, 120
			var none, guarded float64
			for seed := range uint64(2) {
				none, guarded = none+o.play(seed, false).served, guarded+o.play(seed, true).served
			}
			atLeast(t, fmt.Sprint("the others' calls served against no breaker in ", o), guarded/none, 0.9)
		}
	}
}

// With few calls, several timeouts in a row happen by chance.
func TestChanceTimeoutsCostLittle(t *testing.T) {
	for _, o := range []outage{{rate: 3, hangs: 0.6}, {rate: 10, hangs: 0.8}, {rate: 20, usual: 0.4, slower: 2.7}} {
		o.timeout = 1
		var none, guarded float64
		for seed := range uint64(20) {
			none, guarded = none+o.play(seed, false).served, guarded+o.play(seed, true).served
		}
		atLeast(t, fmt.Sprintf("served against no breaker in %+v", o), guarded/none, 0.92)
	}
}

func TestOverload(t *testing.T) {
	for name, o := range map[string]outage{
		"callers who hang up":     {rate: 200, workers: 10, slower: 5, patience: 2, hangsUp: true},
		"callers who wait":        {rate: 200, workers: 10, slower: 5},
		"a quick dependency":      {rate: 1000, workers: 10, usual: 0.005, slower: 4, patience: 1},
		"a surge, when slow":      {rate: 100, workers: 60, usual: 0.4, surge: 3, timeout: 1},
		"a short timeout":         {rate: 400, workers: 20, slower: 5, timeout: 0.5},
		"with several lanes":      {rate: 400, workers: 20, slower: 5, timeout: 1, lanes: evenLanes(3)},
		"five times its capacity": {rate: 500, workers: 20, slower: 10, patience: 1},
	} {
		for replicas, capacity := range map[int]float64{1: 0.88, 20: 0.75, 100: 0.45} {
			o.replicas = replicas
			t.Run(fmt.Sprint(name, ", replicas=", replicas), func(t *testing.T) {
				s := o.play(1, true)
				t.Log(s)
				atLeast(t, "capacity used", s.capacity, capacity)
				atMost(t, "lost after", s.lostAfter, 6)
			})
		}
	}
}

// The queue takes most of a minute to reach the timeout.
func TestAQueueThatGrowsGentlyIsHeld(t *testing.T) {
	for _, surge := range []float64{2.3, 2.5, 2.8} {
		for _, spread := range []float64{0.1, 0.45} {
			o := outage{rate: 200, usual: 0.1, spread: spread, workers: int(40 * math.Exp(spread*spread/2)), surge: surge, lasts: 90}
			atMost(t, fmt.Sprint("timeouts in ", o), o.play(1, true).timeouts, 0)
		}
	}
}

func TestTwiceItsCapacity(t *testing.T) {
	for replicas, capacity := range map[int]float64{1: 0.95, 20: 0.9, 100: 0.7} {
		for seed := range uint64(5) {
			o := outage{rate: 200, replicas: replicas, workers: 10, slower: 5, patience: 1}
			atLeast(t, fmt.Sprint("capacity used from ", replicas), o.play(seed, true).capacity, capacity)
			o.patience = 0
			atLeast(t, fmt.Sprint("capacity used, with no deadline, from ", replicas), o.play(seed, true).capacity, min(0.95, capacity+0.05))
		}
	}
}

// randomOutage has the timeout that init writes.
func randomOutage(random *rand.Rand) outage {
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	o := outage{
		rate: between(1, 1000), usual: between(0.005, 0.4), spread: between(0.1, 0.5), lasts: between(5, 90), timeout: 10,
		lanes: [][]float64{{1}, {0.3, 0.7}, evenLanes(8)}[random.IntN(3)],
	}
	o.replicas = int(between(1, min(o.rate, 100)+1))
	if callers := random.IntN(3); callers > 0 {
		o.patience, o.hangsUp = max(between(0.2, 5), o.usual*between(0.6, 10)), callers == 2
	}
	if random.IntN(5) == 0 {
		o.loops = max(o.replicas, int(o.rate*o.usual))
		o.rate = float64(o.loops) / o.usual
	}
	share := []float64{1, random.Float64()}[random.IntN(2)]
	switch random.IntN(7) {
	case 0:
		o.resets = share
	case 1:
		o.hangs = share
	case 2:
		o.resets, o.hangs, o.unknown = share/3, share/3, share/3
	case 3:
		o.slower = max(1, between(0.1, 2)*or(o.patience, o.timeout)/o.usual)
	case 4:
		o.workers, o.slower = int(2*o.rate*o.usual)+2, between(1.5, 10)
	case 5:
		o.workers, o.surge = int(2*o.rate*o.usual)+2, between(1.5, 6)
	case 6:
		o.badKey, o.resets = between(1, 200), float64(random.IntN(2))
		o.hangs = 1 - o.resets
	}
	if len(o.lanes) > 1 && random.IntN(3) == 0 {
		o.spared = 1
	}
	return o
}

// excuse names what a breaker cannot tell an outage from, if anything, and
// bounds the calls that this may cost. It goes by the run without a breaker.
func excuse(o outage, none score) (kind string, calls float64) {
	rate := o.rate // of the calls that could be served
	if o.surge > 0 {
		rate = min(o.rate*o.surge, float64(o.workers)/o.usual)
	}
	switch {
	case none.slowest > leastHang.Seconds():
		// A hang or a growing queue must be refused long before the first timeout. Whether callers
		// would have outwaited it is known only when the slowest answer comes.
		return "late answers", rate * (none.slowest - leastHang.Seconds())
	case none.timeouts > 0 && o.rate < 10*float64(o.replicas*len(o.lanes)):
		// A quiet lane in an overloaded fleet sees a handful of timeouts, and must then stay away
		// for a pause. It sees the same if it is alone and unlucky.
		return "quiet lanes", rate * longestDrainPause.Seconds()
	}
	return "", 0
}

// Over a whole run, the breaker must serve at most 2% fewer calls than the timeout alone, or have an excuse.
func TestNeverClearlyWorseThanNone(t *testing.T) {
	var better, worse, worst float64
	excused := make(map[string]int)
	for seed := *sweepFrom; seed < *sweepFrom+*sweep; seed++ {
		o := randomOutage(rand.New(rand.NewPCG(seed, 0)))
		none, guarded := o.play(seed, false), o.play(seed, true)
		loss := 1 - guarded.total/none.total
		better, worse, worst = better+one(loss < -0.02), worse+one(loss > 0.02), max(worst, loss)
		if kind, calls := excuse(o, none); loss > 0.02 {
			report := t.Errorf
			if none.total-guarded.total <= calls {
				report = t.Logf
				excused[kind]++
			}
			report("seed %d: %.1f%% fewer (%s) in %v\n\twith none:      %v\n\twith a breaker: %v", seed, 100*loss, kind, o, none, guarded)
		}
		if !guarded.closed && none.lostAfter < aftermath/2 {
			t.Errorf("seed %d: a breaker is not closed a minute after %v", seed, o)
		}
	}
	t.Logf("of %d outages, %v served over 2%% more calls and %v over 2%% fewer, at worst %.1f%%; excused: %v", *sweep, better, worse, 100*worst, excused)
	atMost(t, "the share that served over 2% fewer", worse/float64(*sweep), 0.01)
	atMost(t, "the worst loss", worst, 0.1)
}

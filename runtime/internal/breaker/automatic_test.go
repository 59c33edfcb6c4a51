package breaker

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var sweep = flag.Int("sweep", 80, "the number of random outages in TestNeverClearlyWorseThanNone")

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
		"for a moment":           {outage{rate: 100, lasts: 8, resets: 1}, 0.1, 1.5},
		"for long":               {outage{rate: 100, lasts: 70, resets: 1}, 0.02, 3},
		"under heavy traffic":    {outage{rate: 1000, lasts: 20, resets: 1, usual: 0.005}, 0.02, 3},
		"hung":                   {outage{rate: 100, lasts: 70, hangs: 1}, 0.03, 3.5},
		"hung, and usually slow": {outage{rate: 300, lasts: 70, hangs: 1, usual: 0.4}, 0.03, 5},
		"hung, and quiet":        {outage{rate: 1, lasts: 70, hangs: 1}, 0.5, 6},
		"hung, with many lanes":  {outage{rate: 30, lasts: 70, hangs: 1, lanes: evenLanes(30)}, 0.1, 3},
		"hung, with a fleet":     {outage{rate: 500, replicas: 100, lasts: 70, hangs: 1}, 0.15, 2},
		"with a long timeout":    {outage{rate: 50, lasts: 120, hangs: 1, timeout: 30}, 0.3, 3.5},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				s := c.play(seed, true)
				atMost(t, "sent", s.sent, c.sent)
				atMost(t, "lost after", s.lostAfter, c.lostAfter)
			}
		})
	}
}

func TestDeadLanesSpareTheOthers(t *testing.T) {
	for _, lanes := range [][]float64{{0.3, 0.7}, {0.01, 0.99}, {0.02, 0.49, 0.49}, evenLanes(10)} {
		for _, o := range []outage{{resets: 1}, {hangs: 1, usual: 0.4}} {
			o.rate, o.lanes, o.spared = 100, lanes, 1
			s := o.play(1, true)
			atLeast(t, fmt.Sprint("served, of the healthy lane in ", lanes), s.sparedServed, 1)
			atMost(t, fmt.Sprint("sent, of the dead lanes in ", lanes), s.sent-lanes[0], 0.12)
		}
	}
}

func TestPartlyDownIsLeftAlone(t *testing.T) {
	for _, o := range []outage{{resets: 0.6}, {hangs: 0.6}, {unknown: 0.8}, {unknown: 1}, {usual: 0.4, slower: 2.5}} {
		o.rate = 100
		s := o.play(1, true)
		atLeast(t, fmt.Sprintf("sent in %+v", o), s.sent, 1)
	}
}

// With few calls, several timeouts in a row happen by chance.
func TestChanceTimeoutsCostLittle(t *testing.T) {
	for _, o := range []outage{{rate: 3, hangs: 0.6}, {rate: 10, hangs: 0.8}, {rate: 20, usual: 0.4, slower: 2.7}} {
		var none, guarded float64
		for seed := range uint64(20) {
			none, guarded = none+o.play(seed, false).served, guarded+o.play(seed, true).served
		}
		atLeast(t, fmt.Sprintf("served against no breaker in %+v", o), guarded/none, 0.88)
	}
}

func TestOverload(t *testing.T) {
	for name, o := range map[string]outage{
		"twice its capacity": {rate: 200, workers: 10, slower: 5},
		"a quick dependency": {rate: 1000, workers: 10, usual: 0.005, slower: 4},
		"a surge, when slow": {rate: 100, workers: 60, usual: 0.4, surge: 3},
		"a short timeout":    {rate: 400, workers: 20, slower: 5, timeout: 0.5},
		"with several lanes": {rate: 400, workers: 20, slower: 5, lanes: evenLanes(3)},
	} {
		for _, o.replicas = range []int{1, 20, 100} {
			t.Run(fmt.Sprint(name, ", replicas=", o.replicas), func(t *testing.T) {
				s := o.play(1, true)
				t.Log(s)
				atLeast(t, "capacity used", s.capacity, 0.75)
				atMost(t, "lost after", s.lostAfter, 3)
			})
		}
	}
}

func randomOutage(random *rand.Rand) outage {
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	o := outage{
		rate: between(1, 1000), usual: between(0.005, 0.4), spread: between(0.1, 0.5), lasts: between(5, 90),
		lanes: [][]float64{{1}, {0.3, 0.7}, evenLanes(8)}[random.IntN(3)],
	}
	o.replicas, o.timeout = int(between(1, min(o.rate, 100)+1)), max(between(0.2, 5), o.usual*math.Exp(4.5*o.spread))
	share := []float64{1, random.Float64()}[random.IntN(2)]
	switch random.IntN(6) {
	case 0:
		o.resets = share
	case 1:
		o.hangs = share
	case 2:
		o.resets, o.hangs, o.unknown = share/3, share/3, share/3
	case 3:
		o.slower = between(0.5, 2) * o.timeout / o.usual
	case 4:
		o.workers, o.slower = int(2*o.rate*o.usual)+2, between(1.5, 10)
	case 5:
		o.workers, o.surge = int(2*o.rate*o.usual)+2, between(1.5, 6)
	}
	if len(o.lanes) > 1 && random.IntN(3) == 0 {
		o.spared = 1
	}
	return o
}

// A breaker cannot know that an outage has ended until it has sent a probe, so
// it may lose a few seconds of traffic afterwards. During the outage it may lose
// a little while it finds out whether refusing helps.
func TestNeverClearlyWorseThanNone(t *testing.T) {
	for seed := range uint64(*sweep) {
		o := randomOutage(rand.New(rand.NewPCG(seed, 0)))
		none, guarded := o.play(seed, false), o.play(seed, true)
		luck := 1.5 / math.Sqrt(none.calls)
		if guarded.served < none.served-0.05-luck || guarded.lostAfter > none.lostAfter+5+3/math.Sqrt(o.rate) ||
			guarded.waited > none.waited+0.02+luck || !guarded.closed && none.lostAfter < aftermath/2 {
			t.Errorf("seed %d: %+v\n\twith none:      %v\n\twith a breaker: %v, closed in the end: %v", seed, o, none, guarded, guarded.closed)
		}
	}
}

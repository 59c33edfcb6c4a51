package breaker

import (
	"fmt"
	"slices"
	"testing"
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
		"for long":                {outage{rate: 100, lasts: 70, resets: 1}, 0.03, 1.3},
		"under heavy traffic":     {outage{rate: 1000, lasts: 20, resets: 1, usual: 0.005}, 0.04, 1},
		"hung":                    {outage{rate: 100, lasts: 70, hangs: 1}, 0.16, 2.5},
		"hung, with a deadline":   {outage{rate: 100, lasts: 70, hangs: 1, patience: 1}, 0.03, 2.5},
		"hung, and they hang up":  {outage{rate: 100, lasts: 70, hangs: 1, patience: 2, hangsUp: true}, 0.045, 2.5},
		"hung, and usually slow":  {outage{rate: 300, lasts: 70, hangs: 1, usual: 0.4, patience: 1}, 0.035, 5},
		"hung, and quiet":         {outage{rate: 1, lasts: 70, hangs: 1, timeout: 1}, 0.65, 2},
		"hung, with many lanes":   {outage{rate: 30, lasts: 70, hangs: 1, timeout: 1, lanes: evenLanes(30)}, 0.15, 1.5},
		"hung, with quiet lanes":  {outage{rate: 10, lasts: 70, hangs: 1, timeout: 1, lanes: evenLanes(20)}, 0.17, 1.5},
		"hung, with a fleet":      {outage{rate: 500, replicas: 100, lasts: 70, hangs: 1, patience: 1}, 0.25, 1},
		"hung, with long timeout": {outage{rate: 50, lasts: 120, hangs: 1, timeout: 30}, 0.27, 2.5},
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
			atMost(t, fmt.Sprint("sent, of the dead lanes in ", lanes), s.sent-lanes[0], 0.25)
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
		"a quick dependency":      {rate: 1000, workers: 10, usual: 0.005, slower: 4, patience: 1},
		"a surge, when slow":      {rate: 100, workers: 60, usual: 0.4, surge: 3, timeout: 1},
		"a short timeout":         {rate: 400, workers: 20, slower: 5, timeout: 0.5},
		"with several lanes":      {rate: 400, workers: 20, slower: 5, timeout: 1, lanes: evenLanes(3)},
		"five times its capacity": {rate: 500, workers: 20, slower: 10, patience: 1},
	} {
		for replicas, capacity := range map[int]float64{1: 0.85, 20: 0.75, 100: 0.35} {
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

func TestTwiceItsCapacity(t *testing.T) {
	for replicas, capacity := range map[int]float64{1: 0.9, 20: 0.9, 100: 0.7} {
		for seed := range uint64(5) {
			o := outage{rate: 200, replicas: replicas, workers: 10, slower: 5, patience: 1}
			atLeast(t, fmt.Sprint("capacity used from ", replicas), o.play(seed, true).capacity, capacity)
			// Nothing fails in the first 20s, and by then the queue holds another 20s of work that nobody will wait for.
			o.patience = 0
			atLeast(t, fmt.Sprint("capacity used, with no deadline, from ", replicas), o.play(seed, true).capacity, capacity-0.25)
		}
	}
}

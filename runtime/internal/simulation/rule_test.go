//go:build go1.26

package simulation

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

var (
	sweep     = flag.Uint64("sweep", 40, "the number of random days in TestTheRule")
	sweepFrom = flag.Uint64("sweep.from", 0, "the seed of the first; by default one that has not been seen")
)

// The guards that the rule is checked for.
var guards = map[string]guard{
	"breaker":    {all: []string{"breaker"}},
	"everything": {all: []string{"breaker wait=5s", "limit adaptive wait=30s"}, reads: []string{"retry", "hedge"}},
}

type dice struct{ *rand.Rand }

// between is even in the logarithm.
func (d dice) between(low, high float64) float64 { return low * math.Pow(high/low, d.Float64()) }

func (d dice) span(low, high time.Duration) time.Duration {
	return time.Duration(d.between(float64(low), float64(high)))
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func randomDay(seed uint64) day {
	roll := dice{rand.New(rand.NewPCG(seed, 0))}
	d := day{Seed: seed, Rate: roll.between(2, 200), Calls: 1, Writes: 0.3, Methods: []int{1, 1, 4}[roll.IntN(3)]}
	d.Usual, d.Spread, d.Deaf = roll.span(5*ms, 300*ms), roll.between(0.05, 0.5), roll.oneIn(6)
	d.From, d.Lasts = 15*second, roll.span(second, 30*second)
	d.Length = d.From + d.Lasts + roll.span(10*second, 80*second)
	d.Replicas, d.Habits = int(roll.between(1, min(d.Rate, 20))), randomHabits(roll, d.Usual)
	if roll.oneIn(3) {
		d.Calls = 2 + roll.IntN(3)
		d.Rate /= 2
	}
	if roll.oneIn(4) {
		d.Costly = roll.between(0.005, 0.1)
	}
	busy := d.Rate * float64(d.Calls) * d.Usual.Seconds() * (1 + 50*d.Costly)
	if roll.oneIn(3) {
		d.Connections = int(busy*roll.between(1.5, 5)) + 3
	}
	share := []float64{1, roll.Float64()}[roll.IntN(2)]
	switch roll.IntN(8) {
	case 0, 1:
		d.Stalls, d.Lasts = true, roll.span(200*ms, 12*second)
	case 2: // for good
		d.Slower, d.Lasts = roll.between(2, 40), d.Length
	case 3:
		d.Slower = roll.between(2, 200)
	case 4:
		d.FanOut, d.Connections = int(roll.between(50, 1500)), int(2*busy)+10
	case 5:
		d.Workers, d.Slower = int(2*busy)+2, roll.between(1.5, 8)
	case 6:
		d.Hangs = share
	case 7:
		d.Refuses = share
	}
	return d
}

// randomHabits mixes up to three deadlines with callers who hang up and callers who stay. Those who stay are
// never the fewer of those two: nothing can tell them apart until one has stayed, and the rule does not claim to.
func randomHabits(roll dice, usual time.Duration) (habits []habit) {
	for range roll.IntN(4) {
		habits = append(habits, habit{Share: roll.between(0.02, 1), Patience: roll.span(usual, 8*second)})
	}
	least := 0.02
	if roll.oneIn(2) {
		least = roll.between(least, 1)
		habits = append(habits, habit{Share: least, Patience: roll.span(usual, 5*second), HangsUp: true})
	}
	if habits == nil || !roll.oneIn(4) {
		habits = append(habits, habit{Share: roll.between(least, 1)})
	}
	var sum float64
	for _, h := range habits {
		sum += h.Share
	}
	for i := range habits {
		habits[i].Share /= sum
	}
	return habits
}

// notEnough returns the most patience that did not get a call served, although it was not refused. After an error, no patience would have.
func (r record) notEnough() (most time.Duration) {
	for _, c := range r.calls {
		switch {
		case c.served(), refused(c):
		case c.took < c.patience:
			return timeout
		default:
			most = max(most, c.patience)
		}
	}
	return most
}

// enough returns the patience above which no call failed. Those that differ by less than 1% are alike, as they are on a real clock.
func (r record) enough() time.Duration { return r.notEnough() + r.notEnough()/99 }

func refused(c call) bool { return errors.Is(c.err, resil.ErrOpen) }

// Where the bare timeout serves every call of a given patience, so does the breaker.
// And once every call that is sent is answered in time, all refusals end within a minute.
func TestTheRule(t *testing.T) {
	from := *sweepFrom
	if from == 0 {
		from = rand.Uint64N(1 << 31)
	}
	if testing.Short() {
		*sweep = min(*sweep, 5)
	}
	var checked float64
	var changes []float64
	for seed := from; seed < from+*sweep; seed++ {
		d := randomDay(seed)
		bare := d.play(t, guard{})
		enough := bare.enough()
		checked += bare.count(func(c call) bool { return c.patience > enough })
		for name, g := range guards {
			guarded := d.play(t, g)
			limit := enough
			if slices.Contains(g.reads, "hedge") && (d.Workers+d.Connections > 0 || d.Calls > 1) {
				// A hedge takes a place in the dependency's queue, and moves the later calls of its task. The day
				// is then not the bare timeout's, so refusals are held against the failures that it had itself.
				limit = max(enough, guarded.enough())
			}
			problem := guarded.breaksTheRule(limit)
			if problem != "" {
				t.Errorf("-sweep.from %d, under %s: %s\n%+v", seed, name, problem, d)
			}
			if name == "breaker" {
				change := (1+guarded.count(call.served))/(1+bare.count(call.served)) - 1
				changes = append(changes, change)
				if change < -0.02 {
					t.Logf("seed %d: %.1f%% fewer calls served on %+v", seed, -100*change, d)
				}
			}
		}
	}
	slices.Sort(changes)
	fewer, _ := slices.BinarySearch(changes, -0.02)
	notMore, _ := slices.BinarySearch(changes, 0.02)
	t.Logf("%d days from seed %d, with %.0f calls that the rule protects. The breaker served over 2%% more calls on %d, and over 2%% fewer on %d, at worst %.1f%%",
		*sweep, from, checked, len(changes)-notMore, fewer, -100*changes[0])
	if checked == 0 {
		t.Error("no call was checked")
	}
}

// breaksTheRule describes a call that shows so, if there is one.
func (r record) breaksTheRule(enough time.Duration) string {
	var failures []time.Duration // when each call that was sent failed, or may have had an attempt that did
	for _, c := range r.calls {
		if c.sent > 1 || !refused(c) && !c.served() {
			failures = append(failures, c.at+min(c.took, c.patience))
		}
	}
	slices.Sort(failures)
	for _, c := range r.calls {
		since, _ := slices.BinarySearch(failures, c.at+c.took-time.Minute)
		switch {
		case c.write && c.sent > 1:
			return fmt.Sprintf("a write was sent twice: %+v", c)
		case c.patience > enough && !c.served():
			return fmt.Sprintf("nothing failed that allowed over %v, and this one failed: %+v", enough, c)
		case refused(c) && (since == len(failures) || failures[since] > c.at+c.took):
			return fmt.Sprintf("nothing had failed for a minute, and this was refused: %+v", c)
		}
	}
	return ""
}

package main

import (
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// rehearse runs a drill on the fake clock, and checks resilgen's targets.
func rehearse(t *testing.T, d drill) (o outcome) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var err error
		if o, err = d.run(t.Context(), newMemory()); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute) // lets detached calls end
	})
	var table strings.Builder
	if err := printTable(&table, o); err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + table.String())
	if !o.Met() {
		t.Error("resilgen missed a target")
	}
	return o
}

// want checks one figure of one contender.
func want(t *testing.T, o outcome, name string, bound target) {
	t.Helper()
	for i, c := range o.Contenders {
		if c.Name == name {
			if !bound.metBy(o.results[i]) {
				t.Errorf("%s: %s is %v, want %v", name, bound.figure.Name, o.results[i].figures[bound.figure], bound)
			}
			return
		}
	}
	t.Errorf("no contender is named %s", name)
}

func TestRetryStorm(t *testing.T) {
	ours, rivals := retryStorm(), retryStorm()
	ours.Contenders = ours.Contenders[2:]
	o := rehearse(t, ours)
	want(t, o, "resilgen", atMost(stormLoad, 1.15))
	want(t, o, "resilgen", atLeast(stormLoad, 1.05))

	// A second of storm is plenty.
	rivals.Contenders, rivals.length = rivals.Contenders[:2], time.Second
	want(t, rehearse(t, rivals), "naive", atLeast(stormLoad, 4*4*4))
}

func TestSlowDependency(t *testing.T) {
	o := rehearse(t, slowDependency())
	for _, name := range []string{"resilgen", "failsafe-go"} {
		want(t, o, name, atLeast(othersSuccess, 99))
		want(t, o, name, atMost(othersRise, 2))
	}
	want(t, o, "naive", atLeast(othersRise, 10))
}

func TestHang(t *testing.T) {
	o := rehearse(t, hang())
	for _, name := range []string{"resilgen", "failsafe-go"} {
		want(t, o, name, atMost(longestWait, millis(hangTimeout)))
		want(t, o, name, atMost(stuck, 10))
	}
	want(t, o, "naive", atLeast(stuck, 300))
}

func TestKillAndRestart(t *testing.T) {
	o := rehearse(t, killAndRestart())
	for _, name := range []string{"resilgen", "failsafe-go"} {
		want(t, o, name, atLeast(answered, 100))
		want(t, o, name, atLeast(fromCache, 390))
		want(t, o, name, atLeast(openedAfter, 0))
		want(t, o, name, atLeast(closedAfter, 0))
		want(t, o, name, atMost(closedAfter, millis(recovery)))
	}
	want(t, o, "naive", atMost(answered, 60))
}

func TestLostReplies(t *testing.T) {
	bare, keyed := rehearse(t, lostReplies(false)), rehearse(t, lostReplies(true))
	for _, name := range []string{"resilgen", "failsafe-go"} {
		want(t, bare, name, atMost(doubleCharges, 0))
		want(t, keyed, name, atMost(doubleCharges, 0))
		want(t, keyed, name, atLeast(confirmed, 99))
	}
	want(t, bare, "naive", atLeast(doubleCharges, 50))
}

func TestQueueing(t *testing.T) {
	o := rehearse(t, queueing())
	// By Little's law, 100 calls a second take 1s to clear a queue of 100, and 100ms for one of 10.
	want(t, o, "resilgen, queue=100", atLeast(servedP99, 1400))
	want(t, o, "resilgen, queue=10", atMost(servedP99, 800))
	for _, name := range []string{"resilgen, queue=100", "resilgen, queue=10"} {
		want(t, o, name, atLeast(refused, 30))
		want(t, o, name, atMost(refused, 50))
		want(t, o, name, atMost(timedOut, 0))
	}
	want(t, o, "naive", atLeast(timedOut, 30))
}

func TestAMissedTargetShows(t *testing.T) {
	for _, load := range []float64{1.2, math.NaN()} {
		r := result{figures: map[*metric]float64{stormLoad: load}}
		o := outcome{retryStorm(), []result{r, r, r}}
		var table, page strings.Builder
		if printTable(&table, o) != nil || writeReport(&page, []outcome{o}) != nil {
			t.Fatal("could not print")
		}
		if o.Met() || !strings.Contains(table.String(), "MISSED") || !strings.Contains(page.String(), "missed a target") {
			t.Errorf("a load of %v passes:\n%s", load, &table)
		}
	}
}

package main

import (
	"errors"
	"flag"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var rivals = flag.Bool("rivals", false, "let the other libraries play in the long scenarios, with every kind of caller")

// rehearse runs a scenario, and checks resilgen's targets. Those are for the median run, since probes
// and pauses are drawn by chance. So after a miss, three of five runs have to meet them.
func rehearse(t *testing.T, d scenario) outcome {
	t.Helper()
	o := playOnce(t, d)
	if o.Met() {
		return o
	}
	met := 0
	for range 4 {
		again := playOnce(t, d)
		if again.Met() {
			o, met = again, met+1
		}
	}
	if met < 3 {
		t.Errorf("resilgen met its targets in %d of 5 runs", met)
	}
	return o
}

// playOnce runs a scenario on the fake clock, and logs its table.
func playOnce(t *testing.T, d scenario) (o outcome) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var err error
		o, err = d.run(t.Context(), newMemory())
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute) // lets detached calls end
	})
	var table strings.Builder
	if err := printTable(&table, o); err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + table.String())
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
	ours, others := retryStorm(), retryStorm()
	ours.Contenders = ours.Contenders[2:]
	o := rehearse(t, ours)
	want(t, o, "resilgen", atMost(stormLoad, 1.15))
	want(t, o, "resilgen", atLeast(stormLoad, 1.05))

	// A second of storm is plenty.
	others.Contenders, others.length = others.Contenders[:2], time.Second
	want(t, rehearse(t, others), "naive", atLeast(stormLoad, 4*4*4))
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

func TestBreakers(t *testing.T) {
	for _, who := range kindsOfCallers {
		for _, d := range breakerScenarios(who) {
			if !*rivals && who.name != "deadline" && d.name != "hung" && d.name != "overload-20" {
				continue // the kind of caller matters only where calls wait
			}
			t.Run(who.name+"/"+d.name, func(t *testing.T) {
				if !*rivals {
					d.Contenders = slices.DeleteFunc(d.Contenders, func(c contender) bool { return c.kind != resilgen })
				}
				rehearse(t, d)
			})
		}
	}
}

func TestAnOrdinaryBadDay(t *testing.T) {
	for _, d := range everydayScenarios() {
		t.Run(d.name, func(t *testing.T) {
			d.Contenders = slices.DeleteFunc(d.Contenders, func(c contender) bool { return c.Name == awsAdaptive || !*rivals && c.kind != resilgen })
			rehearse(t, d)
		})
	}
}

// render returns the table and the page for a storm in which the contenders put these loads on the dependency.
func render(t *testing.T, loads ...float64) (o outcome, table, page string) {
	t.Helper()
	o.scenario = retryStorm()
	for _, load := range loads {
		o.results = append(o.results, result{map[*metric]float64{stormLoad: load}, map[*metric]series{stormLoad: {0, 77}}})
	}
	o.Charts = []*metric{stormLoad}
	var text, html strings.Builder
	if err := errors.Join(printTable(&text, o), writeReport(&html, []outcome{o})); err != nil {
		t.Fatal(err)
	}
	return o, text.String(), html.String()
}

func TestAMissedTargetShows(t *testing.T) {
	for _, load := range []float64{1.2, math.NaN()} {
		o, table, page := render(t, 64, 5, load)
		if o.Met() || !strings.Contains(table, "MISSED") {
			t.Errorf("a load of %v passes:\n%s", load, table)
		}
		// Once in the summary, and once beside the figure.
		if strings.Count(page, `class="missed"`) != 2 || strings.Contains(page, "✓") || !strings.Contains(page, "✗ ≤ 1.15×") {
			t.Errorf("a load of %v passes:\n%s", load, page)
		}
	}
}

func TestTheReportSaysWhoWon(t *testing.T) {
	for load, want := range map[float64]string{1.12: "failsafe-go and resilgen tie.", 5: "resilgen wins.", 1: "failsafe-go wins."} {
		if _, _, page := render(t, 64, load, 1.1); !strings.Contains(page, want) {
			t.Errorf("with failsafe-go at %v, the report does not say %q", load, want)
		}
	}
}

func TestCaptionsAgreeWithTheTable(t *testing.T) {
	o, _, _ := render(t, 64, 5, 1.1)
	for i, c := range o.ChartsOf(stormLoad) {
		if want := o.Rows()[0].Values[i]; c.Figure != want {
			t.Errorf("%s has the caption %q, and %q in the table", c.Contender.Name, c.Figure, want)
		}
	}
}

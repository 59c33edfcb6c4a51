package waits

import (
	"testing"
	"time"
)

const ms = time.Millisecond

func TestBucketsHoldWhatTheyAreGiven(t *testing.T) {
	for d := resolution; d < time.Hour; d += d / 37 {
		i := bucketOf(d)
		if d < bucketStart(i) || d >= bucketStart(i+1) || bucketStart(i+1) > d*5/4 {
			t.Fatalf("%v is in the bucket from %v to %v", d, bucketStart(i), bucketStart(i+1))
		}
	}
	if got := bucketOf(10 * 365 * 24 * time.Hour); got != bucketCount-1 {
		t.Errorf("ten years are in bucket %d", got)
	}
}

// clock plays whole seconds to a tracker.
type clock struct {
	Tracker
	now time.Duration
}

func (c *clock) since() time.Duration { return max(0, c.now-5*time.Second) }

// second begins a cohort of calls. The first few stay out, and the rest are answered after took.
func (c *clock) second(calls, stayOut int, took time.Duration) *Cohort {
	cohort := c.Open(c.now, c.now+time.Second, c.since())
	for i := range calls {
		cohort.Start()
		if i >= stayOut {
			cohort.End(Call{Took: took})
		}
	}
	c.now += time.Second
	return cohort
}

func (c *clock) play(seconds int, took time.Duration) Reading {
	for range seconds {
		c.second(100, 0, took)
	}
	return c.Read(c.now, c.since())
}

func TestTheUsualWaitsForTheSlowCallsOfTheFirstSecond(t *testing.T) {
	var c clock
	first := c.second(100, 10, ms)
	for range 5 {
		c.second(100, 10, ms)
	}
	r := c.Read(c.now, c.since())
	if r.LateAfter != 0 || r.InFlight != 60 || r.Oldest != 5*time.Second {
		t.Errorf("while they are out: %+v", r)
	}
	for range 10 {
		first.End(Call{Took: 6 * time.Second})
	}
	c.second(100, 10, ms)
	r = c.Read(c.now, c.since())
	if r.LateAfter < 6*time.Second || r.Stuck != 0 || r.Unusual.Late != 0 {
		t.Errorf("once they are back: %+v", r)
	}
}

func TestASlowdownBecomesUsualOnlyAfterLong(t *testing.T) {
	for watched, lasts := range map[int]int{30: 600, 1200: 1200, 7200: 3600} {
		var c clock
		c.play(watched, 20*ms)
		r := c.play(lasts-10, 500*ms)
		if r.Unusual.Late == 0 || r.Usual.Round(ms) != 20*ms {
			t.Errorf("after %d good seconds and %d slow ones: %+v", watched, lasts-10, r)
		}
		r = c.play(30, 500*ms)
		if r.Unusual.Late != 0 || r.Usual.Round(ms) != 500*ms {
			t.Errorf("after %d good seconds and %d slow ones: %+v", watched, lasts+20, r)
		}
	}
}

func TestAnOldCallNeitherRaisesNorHidesAnAlarm(t *testing.T) {
	var c clock
	c.play(10, 20*ms)
	c.second(100, 1, 20*ms)
	r := c.play(1000, 20*ms)
	if r.Stuck != 1 || r.Unusual.Late != 0 || len(c.cohorts) > 2*keptCohorts {
		t.Errorf("with %d cohorts kept: %+v", len(c.cohorts), r)
	}
	for range 5 {
		c.second(100, 6, 20*ms)
	}
	r = c.Read(c.now, c.since())
	if r.Unusual.Late != 24 || r.Unusual.Of != 400 {
		t.Errorf("with six in a hundred stuck: %+v", r)
	}
}

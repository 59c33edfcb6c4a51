//go:build go1.26

package simulation

import (
	"testing"
	"time"
)

// badDay returns a day of 100 calls a second, whose fault begins after 20s.
func badDay(f fault) day {
	f.From = 20 * second
	return day{fault: f, Rate: 100, Length: f.From + f.Lasts + 10*second}
}

// shares returns, for each call made during the fault and over several seeds, the failures, the requests and the waits of 900ms or more.
func (d day) shares(t *testing.T, g guard, seeds uint64) (failed, sent, waited float64) {
	var calls float64
	for d.Seed = range seeds {
		for _, c := range d.play(t, g).calls {
			if c.write && c.sent > 1 {
				t.Errorf("a write was sent twice: %+v", c)
			}
			if c.err != nil && c.at >= d.From {
				failed++
			}
			if !d.holdsAt(c.at) {
				continue
			}
			calls++
			sent += float64(c.sent)
			if c.took >= 900*ms {
				waited++
			}
		}
	}
	return failed / calls, sent / calls, waited / calls
}

func TestRestart(t *testing.T) {
	waits := guard{all: []string{"breaker wait=5s"}, reads: []string{"retry"}}
	for name, c := range map[string]struct {
		fault
		writes               float64
		replicas             int
		failed, sent, waited float64
	}{
		"a fifth are writes":   {fault{Lasts: 3 * second, Refuses: 1}, 0.2, 1, 0.01, 1.2, 1},
		"all are writes":       {fault{Lasts: 3 * second, Refuses: 1}, 1, 1, 0.02, 1, 1},
		"from 20 replicas":     {fault{Lasts: 3 * second, Refuses: 1}, 0.2, 20, 0.02, 3, 1},
		"it outlasts the wait": {fault{Lasts: 60 * second, Refuses: 1}, 0.2, 1, 1.03, 0.04, 0.08},
		"one host in ten":      {fault{Lasts: 60 * second, Refuses: 0.1}, 0.2, 1, 0.025, 1.1, 0},
		"one host in three":    {fault{Lasts: 60 * second, Refuses: 0.33}, 1, 1, 0.35, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			d := badDay(c.fault)
			d.Writes, d.Replicas = c.writes, c.replicas
			failed, sent, waited := d.shares(t, waits, uint64(max(1, 30*second/c.Lasts)))
			atMost(t, "failed", failed, c.failed)
			atMost(t, "sent", sent, c.sent)
			atMost(t, "waited", waited, c.waited)
		})
	}
	t.Run("held calls do not stampede", func(t *testing.T) {
		d := badDay(fault{Lasts: 3 * second, Refuses: 1})
		d.Rate, d.Writes, d.Workers = 200, 0.2, 8
		r := d.play(t, waits)
		atLeast(t, "held", float64(r.snapshots[0].Breakers[0].Held), 500)
		atMost(t, "the most requests at once", float64(r.peak), 60)
	})
	t.Run("a caller with a deadline is no worse off", func(t *testing.T) {
		d := badDay(fault{Lasts: 3 * second, Refuses: 1})
		d.Writes, d.Habits = 0.2, []habit{{Share: 1, Patience: second}}
		failed, _, _ := d.shares(t, waits, 5)
		atMost(t, "failed", failed, 0.85)
	})
}

func TestSickHost(t *testing.T) {
	hedges := guard{all: []string{"breaker"}, reads: []string{"retry", "hedge"}}
	for name, c := range map[string]struct {
		service
		fault
		failed, sent float64
	}{
		"one in twenty":                {service{}, fault{Hangs: 0.05}, 0.0005, 1.06},
		"one in five":                  {service{}, fault{Hangs: 0.2}, 0.012, 1.42},
		"one in twenty, costly calls":  {service{Usual: 10 * ms, Costly: 0.02}, fault{Hangs: 0.05}, 0.01, 1.12},
		"none, with uneven latency":    {service{Spread: 0.5}, fault{}, 0, 1.005},
		"none, with costly calls":      {service{Usual: 5 * ms, Costly: 0.05}, fault{}, 0, 1.005},
		"none, but all have got slow":  {service{}, fault{Slower: 10}, 0, 1.005},
		"none, but all are overloaded": {service{Workers: 4}, fault{Slower: 4}, 0.6, 1},
	} {
		t.Run(name, func(t *testing.T) {
			c.Lasts = time.Minute
			d := badDay(c.fault)
			d.service, d.Habits = c.service, []habit{{Share: 1, Patience: second}}
			failed, sent, _ := d.shares(t, hedges, 2)
			atMost(t, "failed", failed, c.failed)
			atMost(t, "sent", sent, c.sent)
		})
	}
}

func TestQuota(t *testing.T) {
	adapts := guard{all: []string{"breaker", "limit adaptive wait=30s per=tenant"}}
	for name, c := range map[string]struct {
		day
		failed, pace float64
	}{
		"a busy job":        {day{service: service{Quota: 100}, Job: 10000, Loops: 50}, 0.02, 0.9},
		"from ten replicas": {day{service: service{Quota: 100}, Job: 10000, Loops: 50, Replicas: 10}, 0.03, 0.9},
		"for five tenants":  {day{service: service{Quota: 20}, Job: 10000, Loops: 50, Tenants: 5}, 0.02, 0.9},
		"with Retry-After":  {day{service: service{Quota: 5, RetryAfter: second, Usual: 300 * ms}, Job: 1000, Loops: 8}, 0.03, 0.85},
		"a small quota":     {day{service: service{Quota: 0.5, RetryAfter: 2 * second}, Job: 300, Loops: 2}, 0.08, 0.55},
	} {
		t.Run(name, func(t *testing.T) {
			c.Writes = 1
			r := c.play(t, adapts)
			last := r.calls[len(r.calls)-1]
			failed := r.count(func(c call) bool { return c.err != nil })
			atMost(t, "failed", failed/float64(c.Job), c.failed)
			atLeast(t, "pace", (float64(c.Job)-failed)/(c.Quota*float64(max(1, c.Tenants))*(1+(last.at+last.took).Seconds())), c.pace)
		})
	}
	t.Run("it lets go when the quota does", func(t *testing.T) {
		d := day{service: service{Quota: 20}, fault: fault{From: 20 * second, Lasts: time.Hour, NoQuota: true}, Job: 20000, Loops: 10, Writes: 1}
		r := d.play(t, adapts)
		atMost(t, "the job's seconds", r.calls[len(r.calls)-1].at.Seconds(), 100)
		atMost(t, "the quota in the end", r.snapshots[0].Limits[0].PerSecond, 0)
	})
	t.Run("it shows the quota that it has found", func(t *testing.T) {
		s := day{service: service{Quota: 50}, Job: 2000, Loops: 10, Writes: 1}.play(t, adapts).snapshots[0]
		atLeast(t, "the quota", s.Limits[0].PerSecond, 40)
		atMost(t, "the quota", s.Limits[0].PerSecond, 65)
		atLeast(t, "throttled", float64(s.Methods[1].Throttled), 1)
	})
	t.Run("it limits nothing without one", func(t *testing.T) {
		r := day{Rate: 500, Length: 10 * second, Writes: 1}.play(t, adapts)
		atMost(t, "calls that failed or waited", r.count(func(c call) bool { return c.err != nil || c.took > 100*ms }), 0)
	})
}

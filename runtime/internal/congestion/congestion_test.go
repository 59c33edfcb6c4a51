package congestion

import (
	"math"
	"testing"
	"time"
)

// settle keeps the limit full for some round trips, with a base latency of 1 and a ceiling of 3.
func settle(c *Controller, latency func(load float64) float64) {
	now := time.Now()
	c.Start(100, 0, now)
	for range 200 {
		start, load := now, c.Limit()
		now = now.Add(time.Second)
		for range int(math.Ceil(load)) {
			c.Observe(Sample{Start: start, End: now, InFlight: int(math.Ceil(load)), Latency: math.Log(latency(load)), Ceiling: c.Base() + math.Log(3)})
		}
		if c.Limit() > 1000 {
			return
		}
	}
}

func TestAimsHalfwayToTheCeiling(t *testing.T) {
	for _, c := range []Controller{{}, {Careful: true}} {
		settle(&c, func(load float64) float64 { return max(1, load/10) })
		if math.Abs(c.Limit()-20) > 1 {
			t.Errorf("careful=%t: the limit is %.1f for a capacity of 10, want 20", c.Careful, c.Limit())
		}
	}
}

func TestAReplicaMayGetLessThanOneSlot(t *testing.T) {
	var c Controller
	settle(&c, func(load float64) float64 { return max(1, load*5) })
	if math.Abs(c.Limit()-0.4) > 0.05 {
		t.Errorf("the limit is %.2f for a capacity of 0.2, want 0.4", c.Limit())
	}
}

func TestTakesBackACutThatDoesNotHelp(t *testing.T) {
	for _, c := range []Controller{{}, {Careful: true}} {
		settle(&c, func(float64) float64 { return 5 })
		if c.Limit() < 100 || math.Abs(math.Exp(c.Base())-5) > 0.01 {
			t.Errorf("careful=%t: the limit is %.1f and the base %.1f, want at least 100 and 5", c.Careful, c.Limit(), math.Exp(c.Base()))
		}
	}
}

func TestExpires(t *testing.T) {
	var c Controller
	now := time.Now()
	c.Start(5, 0, now)
	c.Reached(now.Add(time.Second))
	if c.Expired(now.Add(time.Minute), time.Minute) {
		t.Error("a limit that was met lately has expired")
	}
	if !c.Expired(now.Add(time.Hour), time.Minute) {
		t.Error("a limit that nothing meets stays")
	}
}

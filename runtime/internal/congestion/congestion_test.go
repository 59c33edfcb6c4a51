package congestion

import (
	"math"
	"testing"
)

// A queue's latency is in proportion to the load, and is heard of a round trip late.
func TestSettlesWithoutSwinging(t *testing.T) {
	for _, ideal := range []float64{0.3, 5, 400} {
		limit, highest := Limit(1), 1.0
		for range 30 {
			inFlight := int(math.Ceil(float64(limit)))
			load, factor := limit.Load(inFlight), min(3, ideal/float64(limit))
			for range inFlight {
				limit.Steer(load, factor, 1)
			}
			highest = max(highest, float64(limit))
		}
		if math.Abs(float64(limit)/ideal-1) > 0.05 || highest > max(1, 1.1*ideal) {
			t.Errorf("the limit is %.2f, and has been %.2f; want %v", limit, highest, ideal)
		}
	}
}

func TestDoesNotOutgrowItsUse(t *testing.T) {
	limit := Limit(1)
	for range 1000 {
		limit.Steer(limit.Load(1), 3, 1)
	}
	if limit > 3+headroom {
		t.Errorf("one attempt at a time raised the limit to %v", limit)
	}
}

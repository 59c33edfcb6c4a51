package stats

import (
	"math"
	"testing"
	"time"
)

func TestBucketsHoldTheirDurations(t *testing.T) {
	for d := time.Duration(100); d < 9*time.Hour; d += d / 7 {
		var h Histogram
		h.Add(d)
		b := h.Buckets()[0]
		if off := math.Abs(float64(b.From+b.To)/2/float64(d) - 1); d < b.From || d >= b.To || off > 0.032 {
			t.Fatalf("%v is in %+v", d, b)
		}
	}
}

func TestHistogramCountsExtremes(t *testing.T) {
	var h Histogram
	if got := h.Buckets(); got != nil {
		t.Errorf("an empty histogram has %v", got)
	}
	for _, d := range []time.Duration{-time.Second, 0, 1000 * time.Hour} {
		h.Add(d)
	}
	if got := h.Buckets(); len(got) != 2 || got[0].Count != 2 || h.Seconds() != 3.6e6 {
		t.Errorf("buckets %v, with a sum of %vs", got, h.Seconds())
	}
}

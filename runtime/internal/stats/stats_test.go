package stats

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestBucketsHoldTheirDurations(t *testing.T) {
	for d := time.Duration(100); d < 9*time.Hour; d += d / 7 {
		var h Histogram
		h.Add(d)
		b := slices.Collect(h.Buckets())[0]
		if off := math.Abs(float64(b.From+b.To)/2/float64(d) - 1); d < b.From || d >= b.To || off > 0.032 {
			t.Fatalf("%v is in %+v", d, b)
		}
	}
}

func TestHistogramCountsExtremes(t *testing.T) {
	var h Histogram
	if got := slices.Collect(h.Buckets()); got != nil {
		t.Errorf("an empty histogram has %v", got)
	}
	for _, d := range []time.Duration{-time.Second, 0, 1000 * time.Hour} {
		h.Add(d)
	}
	if got := slices.Collect(h.Buckets()); len(got) != 2 || got[0].Count != 2 || h.Seconds() != 3.6e6 {
		t.Errorf("buckets %v, with a sum of %vs", got, h.Seconds())
	}
}

func TestPeakRate(t *testing.T) {
	var p PeakRate
	for _, ms := range []time.Duration{0, 900, 1000, 1500, 1999, 5000} {
		p.Count(ms * time.Millisecond)
	}
	if got := p.Peak(); got != 3 {
		t.Errorf("peak = %d, want 3", got)
	}
}

package bench

import (
	"slices"
	"testing"
	"time"
)

// BenchmarkRatios has the stacks take turns in short rounds, so that the host's drift reaches all alike.
// It reports the median of each one's time over that of its baseline in the same round.
func BenchmarkRatios(b *testing.B) {
	five, two := generated(b, selects), starter(b)
	ctx, bare := b.Context(), floor(selects)
	pairs := []struct {
		name         string
		do, baseline call
	}{
		{"five/floor", five.Get, bare}, {"five-keyed/floor", five.Keyed, bare},
		{"starter/floor", two.Get, bare}, {"starter-keyed/floor", two.Keyed, bare},
		{"hedged/five", five.Hedged, five.Get},
	}
	round := func(do call) float64 {
		const calls = 20_000 // enough for several collections
		start := time.Now()
		for range calls {
			if _, err := do(ctx, 7); err != nil {
				b.Fatal(err)
			}
		}
		return time.Since(start).Seconds()
	}
	ratios := make([][]float64, len(pairs))
	for b.Loop() {
		for i, pair := range pairs {
			ratios[i] = append(ratios[i], round(pair.do)/round(pair.baseline))
		}
	}
	for i, pair := range pairs {
		slices.Sort(ratios[i])
		b.ReportMetric(ratios[i][len(ratios[i])/2], pair.name)
	}
}

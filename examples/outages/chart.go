package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A chart is one contender's series. Its coordinates are percentages, from the top left.
type chart struct {
	Contender             contender
	Line, Area            string // SVG paths
	Figure                string // as in the table; empty if that does not have the metric
	Top, Middle, End      string // labels
	OutageFrom, OutageFor float64
}

// ChartsOf returns a chart for each contender, all on one scale.
func (o outcome) ChartsOf(m *metric) []chart {
	var highest float64
	for _, r := range o.results {
		if peak := r.series[m].peak(); peak > highest {
			highest = peak
		}
	}
	top := roundUp(highest)
	// An axis needs no decimals.
	axis := metric{format: strings.NewReplacer(".1f", ".0f", ".2f", ".0f").Replace(m.format)}
	along := func(t time.Duration) float64 { return 100 * float64(t) / float64(o.length) }

	charts := make([]chart, len(o.results))
	for i, r := range o.results {
		charts[i] = chart{
			Contender: o.Contenders[i],
			Top:       axis.text(top), Middle: axis.text(top / 2), End: fmt.Sprint(o.length.Seconds()),
			OutageFrom: along(o.outage.from), OutageFor: along(o.outage.to - o.outage.from),
		}
		if slices.Contains(o.Figures, m) {
			charts[i].Figure = m.text(r.figures[m])
		}
		charts[i].Line, charts[i].Area = r.series[m].paths(top)
	}
	return charts
}

// peak returns NaN if the series has no value.
func (s series) peak() float64 {
	peak := math.NaN()
	for _, v := range s {
		if v > peak || math.IsNaN(peak) {
			peak = v
		}
	}
	return peak
}

// paths draws each value across its step, and leaves a gap where there is none.
func (s series) paths(top float64) (line, area string) {
	var l, a strings.Builder
	width, move := 100/float64(len(s)), "M"
	for i, v := range s {
		if math.IsNaN(v) {
			move = "M"
			continue
		}
		x, y := float64(i)*width, 100-100*v/top
		fmt.Fprintf(&l, "%s%.2f %.2fH%.2f", move, x, y, x+width)
		fmt.Fprintf(&a, "M%.2f 100V%.2fH%.2fV100Z", x, y, x+width)
		move = "L"
	}
	return l.String(), a.String()
}

// roundUp returns a round, even number that is at least v.
func roundUp(v float64) float64 {
	v = max(v, 2)
	unit := max(2, math.Pow(10, math.Floor(math.Log10(v))))
	return math.Ceil(v/unit) * unit
}

// Package resilprom exports a registry's counts and state to Prometheus.
//
//	prometheus.MustRegister(resilprom.NewCollector(reg))
//
// Labels hold only declared names and fixed words: never an argument, a per= key
// or an error's text.
package resilprom

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/resilgen/resilgen/runtime/internal/metrics"
	"github.com/resilgen/resilgen/runtime/resil"
)

// NewCollector returns a collector that takes one snapshot of reg for each
// scrape, and so adds nothing to the cost of a call. It also covers the clients
// that are constructed later.
func NewCollector(reg *resil.Registry) prometheus.Collector {
	c := collector{reg: reg}
	for _, m := range metrics.All {
		var labels []string
		for _, label := range m.Labels {
			labels = append(labels, label.Prometheus)
		}
		if m.Prometheus != "" {
			c.families = append(c.families, family{m, prometheus.NewDesc(m.Prometheus, m.Help, labels, nil)})
		}
	}
	return c
}

type collector struct {
	reg      *resil.Registry
	families []family
}

type family struct {
	metrics.Metric
	desc *prometheus.Desc
}

func (c collector) Describe(out chan<- *prometheus.Desc) {
	for _, f := range c.families {
		out <- f.desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	view := metrics.ViewOf(c.reg.Snapshot())
	for _, f := range c.families {
		for _, s := range f.Samples(view) {
			out <- f.series(s)
		}
	}
}

func (f family) series(s metrics.Sample) prometheus.Metric {
	switch d := s.Distribution; f.Kind {
	case metrics.Histogram:
		return prometheus.MustNewConstHistogram(f.desc, d.Count, float64(d.Sum), cumulative(d), s.Labels...)
	case metrics.Counter, metrics.Seconds:
		return prometheus.MustNewConstMetric(f.desc, prometheus.CounterValue, s.Value, s.Labels...)
	default:
		return prometheus.MustNewConstMetric(f.desc, prometheus.GaugeValue, s.Value, s.Labels...)
	}
}

// The bounds of a histogram are powers of two nanoseconds, from 131µs to 69s,
// because a snapshot's counts are exact at those.
const (
	lowestBound  time.Duration = 1 << 17
	highestBound time.Duration = 1 << 36
)

func cumulative(d resil.Distribution) map[float64]uint64 {
	counts, rest, below := make(map[float64]uint64), d.Buckets, uint64(0)
	for bound := lowestBound; bound <= highestBound; bound *= 2 {
		for ; len(rest) > 0 && rest[0].To.Duration() <= bound; rest = rest[1:] {
			below += rest[0].Count
		}
		counts[bound.Seconds()] = below
	}
	return counts
}

// Package resilprom exports a registry's counts and state to Prometheus.
//
//	prometheus.MustRegister(resilprom.NewCollector(reg))
//
// Labels hold only declared names and fixed words: never an argument, a per= key
// or an error's text.
package resilprom

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/resilgen/resilgen/runtime/resil"
)

// NewCollector returns a collector that takes one snapshot of reg for each
// scrape, and so adds nothing to the cost of a call. It also covers the clients
// that are constructed later.
func NewCollector(reg *resil.Registry) prometheus.Collector { return collector{reg} }

type collector struct{ reg *resil.Registry }

func (collector) Describe(out chan<- *prometheus.Desc) {
	methods.describe(out)
	pools.describe(out)
	breakers.describe(out)
	limits.describe(out)
	registry.describe(out)
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s := c.reg.Snapshot()
	methods.collect(out, s.Methods...)
	pools.collect(out, s.Pools...)
	breakers.collect(out, s.Breakers...)
	limits.collect(out, s.Limits...)
	registry.collect(out, s)
}

// group is the metrics of one kind of thing, T, which share the labels that name it.
type group[T any] struct {
	labels   []string
	identify func(T) []string
	families []family[T]
}

type family[T any] struct {
	desc   *prometheus.Desc
	sample func(out chan<- prometheus.Metric, of T, labels []string)
}

func (g *group[T]) describe(out chan<- *prometheus.Desc) {
	for _, f := range g.families {
		out <- f.desc
	}
}

func (g *group[T]) collect(out chan<- prometheus.Metric, all ...T) {
	for _, item := range all {
		labels := g.identify(item)
		for i, label := range labels {
			labels[i] = strings.ToValidUTF8(label, "\uFFFD") // resil.WithName takes any string
		}
		for _, f := range g.families {
			f.sample(out, item, labels)
		}
	}
}

func (g *group[T]) value(kind prometheus.ValueType, name, help string, read func(T) float64) {
	desc := prometheus.NewDesc(name, help, g.labels, nil)
	g.families = append(g.families, family[T]{desc, func(out chan<- prometheus.Metric, of T, labels []string) {
		out <- prometheus.MustNewConstMetric(desc, kind, read(of), labels...)
	}})
}

func (g *group[T]) gauge(name, help string, read func(T) float64) {
	g.value(prometheus.GaugeValue, name, help, read)
}

func (g *group[T]) counter(name, help string, read func(T) uint64) {
	g.value(prometheus.CounterValue, name, help, func(of T) float64 { return float64(read(of)) })
}

// split adds a family with one more label, and a series for each key of the map.
func (g *group[T]) split(kind prometheus.ValueType, name, help, label string, read func(T) map[string]uint64) {
	desc := prometheus.NewDesc(name, help, append([]string{label}, g.labels...), nil)
	g.families = append(g.families, family[T]{desc, func(out chan<- prometheus.Metric, of T, labels []string) {
		for key, n := range read(of) {
			out <- prometheus.MustNewConstMetric(desc, kind, float64(n), append([]string{key}, labels...)...)
		}
	}})
}

// The bounds of a histogram are powers of two nanoseconds, from 131µs to 69s,
// because a snapshot's counts are exact at those.
const (
	lowestBound  time.Duration = 1 << 17
	highestBound time.Duration = 1 << 36
)

func (g *group[T]) histogram(name, help string, read func(T) resil.Distribution) {
	desc := prometheus.NewDesc(name, help, g.labels, nil)
	g.families = append(g.families, family[T]{desc, func(out chan<- prometheus.Metric, of T, labels []string) {
		d := read(of)
		cumulative, rest, below := make(map[float64]uint64), d.Buckets, uint64(0)
		for bound := lowestBound; bound <= highestBound; bound *= 2 {
			for ; len(rest) > 0 && rest[0].To.Duration() <= bound; rest = rest[1:] {
				below += rest[0].Count
			}
			cumulative[bound.Seconds()] = below
		}
		out <- prometheus.MustNewConstHistogram(desc, d.Count, float64(d.Sum), cumulative, labels...)
	}})
}

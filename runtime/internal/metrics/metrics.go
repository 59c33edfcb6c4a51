// Package metrics is the one list of what Prometheus and OpenTelemetry are told.
package metrics

import (
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Kind says how a metric's values behave.
type Kind uint8

// The kinds.
const (
	Counter   Kind = iota // a whole number that only rises
	Seconds               // a time that only rises
	Level                 // a whole number that rises and falls, and adds up across processes
	Gauge                 // a number that does not add up
	Histogram             // of durations
)

// Label is a label's name in each system.
type Label struct{ Prometheus, OTel string }

// The labels that name what a metric is about.
var (
	ClientLabel  = Label{"client", "resil.client.name"}
	MethodLabel  = Label{"method", "resil.method.name"}
	OutcomeLabel = Label{"outcome", "resil.outcome"}
)

// Info describes a metric. A system that has no name for it does not get it.
type Info struct {
	Kind             Kind
	Prometheus, OTel string
	Unit             string // as OpenTelemetry writes it
	Help             string
}

// Metric is one family of series.
type Metric struct {
	Info
	Of      string // "method", "pool"
	Labels  []Label
	Samples func(*View) []Sample
}

// Sample is the value of one series.
type Sample struct {
	Labels       []string // the values of the metric's
	Value        float64
	Distribution resil.Distribution // of a histogram
}

// View is the part of a snapshot that is exported.
type View struct {
	resil.Snapshot
	clients []clientCalls
}

type clientCalls struct {
	name     string
	outcomes map[string]uint64
}

// wide is the most methods that a client may have for all to be exported before
// their first call. Most of a wider one's, such as Redis's 600, are never called.
const wide = 10

// ViewOf returns what is exported of s.
func ViewOf(s resil.Snapshot) *View {
	v := &View{Snapshot: s}
	v.Methods = nil
	size := make(map[string]int)
	for _, m := range s.Methods {
		size[m.Client]++
	}
	for _, m := range s.Methods {
		if size[m.Client] <= wide || m.PeakCallsPerSecond > 0 {
			v.Methods = append(v.Methods, m)
		}
		if len(v.clients) == 0 || v.clients[len(v.clients)-1].name != m.Client {
			v.clients = append(v.clients, clientCalls{m.Client, make(map[string]uint64)})
		}
		for outcome, n := range m.Outcomes {
			v.clients[len(v.clients)-1].outcomes[outcome] += n
		}
	}
	return v
}

// Text returns a name as a label. resil.WithName takes any string, but both systems refuse
// a whole export for one label that is not UTF-8, and Prometheus for two that have become the same.
func Text(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return strconv.Quote(name)
}

// group is one kind of thing, T, and the labels that name one.
type group[T any] struct {
	name     string
	labels   []Label
	all      func(*View) []T
	identify func(T) []string
}

// metric is given a function that returns the samples of one T, with the values of the extra labels alone.
func (g group[T]) metric(info Info, extra []Label, read func(T) []Sample) Metric {
	return Metric{Info: info, Of: g.name, Labels: slices.Concat(g.labels, extra), Samples: func(v *View) (all []Sample) {
		for _, item := range g.all(v) {
			names := g.identify(item)
			for i, name := range names {
				names[i] = Text(name)
			}
			for _, s := range read(item) {
				s.Labels = slices.Concat(names, s.Labels)
				all = append(all, s)
			}
		}
		return all
	}}
}

// one is a metric with one series for each T.
func one[T any, N ~int | ~uint64 | ~float64](g group[T], info Info, read func(T) N) Metric {
	return g.metric(info, nil, func(item T) []Sample { return []Sample{{Value: float64(read(item))}} })
}

// split is a metric with one more label, and a series for each key of the map.
func split[T any](g group[T], info Info, by Label, read func(T) map[string]uint64) Metric {
	return g.metric(info, []Label{by}, func(item T) (samples []Sample) {
		for key, n := range read(item) {
			samples = append(samples, Sample{Labels: []string{key}, Value: float64(n)})
		}
		return samples
	})
}

func histogram[T any](g group[T], info Info, read func(T) resil.Distribution) Metric {
	return g.metric(info, nil, func(item T) []Sample { return []Sample{{Distribution: read(item)}} })
}

// withZeros gives each of keys a series, so that none appears or goes stale on a change.
func withZeros(values map[string]uint64, keys ...string) map[string]uint64 {
	all := make(map[string]uint64, len(keys))
	for _, key := range keys {
		all[key] = 0
	}
	maps.Copy(all, values)
	return all
}

func oneOf(current string, states ...string) map[string]uint64 {
	return withZeros(map[string]uint64{current: 1}, states...)
}

func flag(on bool) int {
	if on {
		return 1
	}
	return 0
}

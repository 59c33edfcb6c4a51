package resilotel

import (
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/resilgen/resilgen/runtime/resil"
)

// builder collects the instruments for one callback, and the errors of making them.
type builder struct {
	meter       metric.Meter
	instruments []metric.Observable
	err         error
}

// group is the instruments of one kind of thing, T, which share the attributes that name it.
type group[T any] struct {
	*builder
	identify func(T) []attribute.KeyValue
	readings []reading[T]
}

type reading[T any] func(o metric.Observer, of T, identity metric.ObserveOption)

func (g *group[T]) observe(o metric.Observer, all ...T) {
	for _, item := range all {
		identity := metric.WithAttributes(g.identify(item)...)
		for _, read := range g.readings {
			read(o, item, identity)
		}
	}
}

func (g *group[T]) add(instrument metric.Observable, err error, read reading[T]) {
	g.instruments, g.err = append(g.instruments, instrument), errors.Join(g.err, err)
	g.readings = append(g.readings, read)
}

func (g *group[T]) counter(name, unit, help string, read func(T) uint64) {
	instrument, err := g.meter.Int64ObservableCounter(name, metric.WithUnit(unit), metric.WithDescription(help))
	g.add(instrument, err, func(o metric.Observer, of T, identity metric.ObserveOption) {
		o.ObserveInt64(instrument, int64(read(of)), identity)
	})
}

// counterBy is a counter with one more attribute, and a series for each key of the map.
func (g *group[T]) counterBy(key attribute.Key, name, unit, help string, read func(T) map[string]uint64) {
	instrument, err := g.meter.Int64ObservableCounter(name, metric.WithUnit(unit), metric.WithDescription(help))
	g.add(instrument, err, func(o metric.Observer, of T, identity metric.ObserveOption) {
		for value, n := range read(of) {
			// Series of zeros would use up the SDK's cardinality limit on a wide interface.
			if n > 0 {
				o.ObserveInt64(instrument, int64(n), identity, metric.WithAttributes(key.String(value)))
			}
		}
	})
}

func (g *group[T]) seconds(name, help string, read func(T) resil.Seconds) {
	instrument, err := g.meter.Float64ObservableCounter(name, metric.WithUnit("s"), metric.WithDescription(help))
	g.add(instrument, err, func(o metric.Observer, of T, identity metric.ObserveOption) {
		o.ObserveFloat64(instrument, float64(read(of)), identity)
	})
}

// level is for a number that rises and falls, and that adds up across processes.
func (g *group[T]) level(name, unit, help string, read func(T) int) {
	instrument, err := g.meter.Int64ObservableUpDownCounter(name, metric.WithUnit(unit), metric.WithDescription(help))
	g.add(instrument, err, func(o metric.Observer, of T, identity metric.ObserveOption) {
		o.ObserveInt64(instrument, int64(read(of)), identity)
	})
}

// gauge is for a number that does not add up.
func (g *group[T]) gauge(name, unit, help string, read func(T) float64) {
	instrument, err := g.meter.Float64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(help))
	g.add(instrument, err, func(o metric.Observer, of T, identity metric.ObserveOption) {
		o.ObserveFloat64(instrument, read(of), identity)
	})
}

// oneOf reports 1 for the current state and 0 for each other, so that a sum counts the processes in a state.
func (g *group[T]) oneOf(key attribute.Key, states []string, name, help string, read func(T) string) {
	instrument, err := g.meter.Int64ObservableUpDownCounter(name, metric.WithUnit("1"), metric.WithDescription(help))
	g.add(instrument, err, func(o metric.Observer, of T, identity metric.ObserveOption) {
		for _, state := range states {
			var n int64
			if state == read(of) {
				n = 1
			}
			o.ObserveInt64(instrument, n, identity, metric.WithAttributes(key.String(state)))
		}
	})
}

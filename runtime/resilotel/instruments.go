package resilotel

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/resilgen/resilgen/runtime/internal/metrics"
)

// instrument is a metric that is read from a snapshot.
type instrument struct {
	metrics.Metric
	observable metric.Observable
}

func newInstrument(meter metric.Meter, m metrics.Metric) (i instrument, err error) {
	i.Metric = m
	unit, help := metric.WithUnit(m.Unit), metric.WithDescription(m.Help)
	switch m.Kind {
	case metrics.Counter:
		i.observable, err = meter.Int64ObservableCounter(m.OTel, unit, help)
	case metrics.Seconds:
		i.observable, err = meter.Float64ObservableCounter(m.OTel, unit, help)
	case metrics.Level:
		i.observable, err = meter.Int64ObservableUpDownCounter(m.OTel, unit, help)
	default:
		i.observable, err = meter.Float64ObservableGauge(m.OTel, unit, help)
	}
	return i, err
}

func (i instrument) observe(o metric.Observer, view *metrics.View) {
	for _, s := range i.Samples(view) {
		// A method's series for each outcome or reason would use up the SDK's cardinality limit.
		if i.Kind == metrics.Counter && s.Value == 0 && len(s.Labels) > 2 {
			continue
		}
		attributes := make([]attribute.KeyValue, len(s.Labels))
		for n, label := range i.Labels {
			attributes[n] = attribute.String(label.OTel, s.Labels[n])
		}
		switch observable := i.observable.(type) {
		case metric.Int64Observable:
			o.ObserveInt64(observable, int64(s.Value), metric.WithAttributes(attributes...))
		case metric.Float64Observable:
			o.ObserveFloat64(observable, s.Value, metric.WithAttributes(attributes...))
		}
	}
}

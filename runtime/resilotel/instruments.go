package resilotel

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/resilgen/resilgen/runtime/internal/metrics"
)

func newInstrument(meter metric.Meter, m metrics.Metric) (metric.Observable, error) {
	unit, help := metric.WithUnit(m.Unit), metric.WithDescription(m.Help)
	switch m.Kind {
	case metrics.Counter:
		return meter.Int64ObservableCounter(m.OTel, unit, help)
	case metrics.Seconds:
		return meter.Float64ObservableCounter(m.OTel, unit, help)
	case metrics.Level:
		return meter.Int64ObservableUpDownCounter(m.OTel, unit, help)
	default:
		return meter.Float64ObservableGauge(m.OTel, unit, help)
	}
}

func observe(o metric.Observer, instrument metric.Observable, m metrics.Metric, view *metrics.View) {
	for _, s := range m.Samples(view) {
		// A method's series for each outcome or reason would use up the SDK's cardinality limit.
		if m.Kind == metrics.Counter && s.Value == 0 && len(s.Labels) > 2 {
			continue
		}
		attributes := make([]attribute.KeyValue, len(s.Labels))
		for n, label := range m.Labels {
			attributes[n] = attribute.String(label.OTel, s.Labels[n])
		}
		switch observable := instrument.(type) {
		case metric.Int64Observable:
			o.ObserveInt64(observable, int64(s.Value), metric.WithAttributes(attributes...))
		case metric.Float64Observable:
			o.ObserveFloat64(observable, s.Value, metric.WithAttributes(attributes...))
		}
	}
}

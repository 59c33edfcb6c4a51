// Package resilotel reports a registry to OpenTelemetry: metrics, and an event
// on the caller's span for each retry, hedge, refusal and fallback.
//
//	reg := resil.NewRegistry(resil.WithObserver(resilotel.SpanEvents))
//	stop, err := resilotel.Metrics(reg, otel.GetMeterProvider())
//
// Attributes hold only declared names, fixed words and numbers: never an
// argument, a per= key or an error's text.
package resilotel

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/resilgen/resilgen/runtime/internal/metrics"
	"github.com/resilgen/resilgen/runtime/resil"
)

// ScopeName is the instrumentation scope of the metrics.
const ScopeName = "github.com/resilgen/resilgen/runtime/resilotel"

var (
	clientKey  = attribute.Key(metrics.ClientLabel.OTel)
	methodKey  = attribute.Key(metrics.MethodLabel.OTel)
	outcomeKey = attribute.Key(metrics.OutcomeLabel.OTel)
)

const (
	attemptKey attribute.Key = "resil.attempt.number"
	pauseKey   attribute.Key = "resil.retry.pause"
)

// durationBounds are those of OpenTelemetry's HTTP and RPC durations, with two
// more below for caches and databases.
var durationBounds = []float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10}

// Metrics reports reg's metrics to provider until stop is called. Durations are
// recorded as attempts end, with the caller's context so that they can have
// exemplars. All else comes from one snapshot for each collection.
func Metrics(reg *resil.Registry, provider metric.MeterProvider) (stop func() error, _ error) {
	if reg == nil || provider == nil {
		return nil, errors.New("resilotel: the registry or the meter provider is nil")
	}
	meter := provider.Meter(ScopeName)
	var durations metric.Float64Histogram
	var observed []metrics.Metric
	var instruments []metric.Observable // one for each of those
	for _, m := range metrics.All {
		var err error
		switch {
		case m.OTel == "":
		case m.Kind == metrics.Histogram: // no snapshot can fill one, so this is the attempts', which are observed
			durations, err = meter.Float64Histogram(m.OTel, metric.WithUnit(m.Unit), metric.WithDescription(m.Help), metric.WithExplicitBucketBoundaries(durationBounds...))
		default:
			var instrument metric.Observable
			instrument, err = newInstrument(meter, m)
			observed, instruments = append(observed, m), append(instruments, instrument)
		}
		if err != nil {
			return nil, fmt.Errorf("resilotel: %w", err)
		}
	}
	registration, err := meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		view := metrics.ViewOf(reg.Snapshot())
		for i, m := range observed {
			observe(o, instruments[i], m, view)
		}
		return nil
	}, instruments...)
	if err != nil {
		return nil, fmt.Errorf("resilotel: %w", err)
	}
	stopRecording := reg.Observe(recordAttempts(durations))
	return func() error {
		stopRecording()
		return registration.Unregister()
	}, nil
}

type series struct {
	client, method string
	outcome        resil.Outcome
}

// recordAttempts returns an observer. It keeps each series' attributes, which are costly to build for every attempt.
func recordAttempts(durations metric.Float64Histogram) resil.Observer {
	var known sync.Map // of series to []metric.RecordOption
	return func(ctx context.Context, e resil.Event) {
		if e.Kind != resil.AttemptEnded {
			return
		}
		options, ok := known.Load(series{e.Client, e.Method, e.Outcome})
		if !ok {
			options = []metric.RecordOption{metric.WithAttributes(clientKey.String(metrics.Text(e.Client)), methodKey.String(e.Method), outcomeKey.String(e.Outcome.String()))}
			known.Store(series{e.Client, e.Method, e.Outcome}, options)
		}
		durations.Record(ctx, e.Duration.Seconds(), options.([]metric.RecordOption)...)
	}
}

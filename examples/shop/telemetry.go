package main

import (
	"context"
	"errors"
	"os"

	"go.opentelemetry.io/otel/exporters/stdout/stdoutmetric"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilotel"
)

// startTelemetry writes OpenTelemetry spans and metrics to the file at path. A
// real service would export them to a collector.
func startTelemetry(reg *resil.Registry, path string) (_ trace.Tracer, stop func() error, _ error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, nil, err
	}
	spanExporter, spanErr := stdouttrace.New(stdouttrace.WithWriter(file))
	metricExporter, metricErr := stdoutmetric.New(stdoutmetric.WithWriter(file))
	if err := errors.Join(spanErr, metricErr); err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	tracers := sdktrace.NewTracerProvider(sdktrace.WithBatcher(spanExporter))
	meters := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewPeriodicReader(metricExporter)))
	flush := func() error {
		return errors.Join(tracers.Shutdown(context.Background()), meters.Shutdown(context.Background()), file.Close())
	}

	reg.Observe(resilotel.SpanEvents)
	stopMetrics, err := resilotel.Metrics(reg, meters)
	if err != nil {
		return nil, nil, errors.Join(err, flush())
	}
	return tracers.Tracer("shop"), func() error { return errors.Join(flush(), stopMetrics()) }, nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
)

// options choose the optional parts. An empty string leaves one out.
type options struct {
	listen, settings, otel string
	logger                 *slog.Logger
}

// shop is the running example: the order service, and all that is around it.
type shop struct {
	backends *backends
	reg      *resil.Registry
	orders   *Orders
	tracer   trace.Tracer
	url      string // of the status page's and the metrics' server
	stops    []func() error
}

func openShop(o options) (*shop, error) {
	s := &shop{backends: startBackends(), reg: resil.NewRegistry(resil.WithLogger(o.logger)), tracer: noop.Tracer{}}
	if err := s.start(o); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *shop) start(o options) (err error) {
	// The clients come first, because settings may name only what the registry knows.
	s.orders, err = newOrders(s.reg, s.backends)
	if err != nil {
		return err
	}
	s.stops = append(s.stops, s.orders.inventory.Close)
	var stop func() error
	if o.settings != "" {
		stop, err = watchSettings(s.reg, o.settings)
		if err != nil {
			return err
		}
		s.stops = append(s.stops, stop)
	}
	if o.otel != "" {
		s.tracer, stop, err = startTelemetry(s.reg, o.otel)
		if err != nil {
			return err
		}
		s.stops = append(s.stops, stop)
	}
	if o.listen != "" {
		s.url, stop, err = serve(o.listen, operations(s.reg))
		if err != nil {
			return err
		}
		s.stops = append(s.stops, stop)
	}
	return nil
}

func (s *shop) close() (err error) {
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	s.backends.close()
	return err
}

// watchSettings has the file's settings in force when it returns, and follows their changes until stop is called.
func watchSettings(reg *resil.Registry, path string) (stop func() error, _ error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := resilconfig.Apply(reg, data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- resilconfig.Watch(ctx, reg, path) }()
	return func() error {
		cancel()
		return <-ended
	}, nil
}

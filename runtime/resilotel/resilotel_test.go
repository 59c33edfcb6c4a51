//go:build go1.26

package resilotel_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilotel"
)

type methods struct{ get, find, send resilimpl.Method }

func newRegistry(t *testing.T) (*resil.Registry, *methods) {
	t.Helper()
	reg := resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)), resil.WithObserver(resilotel.SpanEvents))
	m, err := resilimpl.Register(reg, "shop", func(m *methods, client *resilimpl.Declaration) {
		timeout, breaker := resilimpl.Timeout{Attempt: time.Second}, *policytest.Of("breaker failures=50%").Breaker
		breaker.Name, breaker.Min = "db", 2
		client.Budget(0)
		m.get = client.Method("Get", resilimpl.Policy{
			Timeout: timeout, Breaker: &breaker, Fallback: &resilimpl.Fallback{},
			Retry: &resilimpl.Retry{Attempts: 2, Backoff: 250 * time.Millisecond, On: []resilimpl.Matcher{resil.Transient}},
		})
		m.find = client.Method("Find", resilimpl.Policy{Timeout: timeout, Hedge: &resilimpl.Hedge{Delay: 100 * time.Millisecond, Extra: 1}})
		m.send = client.Method("Send", resilimpl.Policy{
			Timeout: timeout, Pool: &resilimpl.Pool{Name: "out", Size: 1, Queue: 3, Wait: time.Second},
			Limit: &resilimpl.Limit{Name: "quota", Rate: 2, Per: time.Second},
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return reg, m
}

func hang(ctx context.Context) error { <-ctx.Done(); return errors.New("secret") }
func slow(context.Context) error     { time.Sleep(250 * time.Millisecond); return nil }

func outage(ctx context.Context, m *methods) {
	_ = resilimpl.Do(ctx, m.get, hang, resilimpl.Succeed)
	_ = resilimpl.Do(ctx, m.get, hang, hang)
	_ = resilimpl.DoAsync(ctx, m.find, slow)
}

func describe(name string, attributes []attribute.KeyValue) string {
	for _, a := range attributes {
		name += fmt.Sprintf(" %v", a.Value.AsInterface())
	}
	return name
}

func TestSpanEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, m := newRegistry(t)
		recorder := tracetest.NewSpanRecorder()
		ctx, span := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer("test").Start(t.Context(), "request")
		_ = resilimpl.Do(ctx, m.send, slow)
		outage(ctx, m)
		for range 8 { // the rest of the budget, outside the span
			_ = resilimpl.DoAsync(t.Context(), m.find, slow)
		}
		_ = resilimpl.DoAsync(ctx, m.find, slow)
		span.End()

		var got []string
		for _, event := range recorder.Ended()[0].Events() {
			got = append(got, describe(event.Name, event.Attributes))
		}
		want := []string{
			"resil.retry shop Get 2 timeout 0.25", "resil.fallback shop Get ok",
			"resil.refusal shop Get 1 open", "resil.fallback shop Get timeout",
			"resil.hedge shop Find 2", "resil.budget.refusal shop Find 2",
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("events (-want +got):\n%s", diff)
		}
	})
}

// collect returns every series by its name and its attribute values. A histogram gives its sum.
func collect(t *testing.T, reader sdkmetric.Reader) map[string]float64 {
	t.Helper()
	var all metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &all); err != nil {
		t.Fatal(err)
	}
	series := make(map[string]float64)
	for _, scope := range all.ScopeMetrics {
		for _, m := range scope.Metrics {
			switch data := m.Data.(type) {
			case metricdata.Sum[int64]:
				addPoints(series, m.Name, data.DataPoints)
			case metricdata.Sum[float64]:
				addPoints(series, m.Name, data.DataPoints)
			case metricdata.Gauge[float64]:
				addPoints(series, m.Name, data.DataPoints)
			case metricdata.Histogram[float64]:
				for _, p := range data.DataPoints {
					series[describe(m.Name, p.Attributes.ToSlice())] = p.Sum
				}
			}
		}
	}
	return series
}

func addPoints[N int64 | float64](series map[string]float64, name string, points []metricdata.DataPoint[N]) {
	for _, p := range points {
		series[describe(name, p.Attributes.ToSlice())] = float64(p.Value)
	}
}

func TestMetrics(t *testing.T) {
	manual, err := os.ReadFile("../../docs/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		reg, m := newRegistry(t)
		reader := sdkmetric.NewManualReader()
		stop, err := resilotel.Metrics(reg, sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)))
		if err != nil {
			t.Fatal(err)
		}
		for range 3 {
			go func() { _ = resilimpl.Do(t.Context(), m.send, slow) }()
		}
		outage(t.Context(), m)

		got := collect(t, reader)
		for name, want := range map[string]float64{
			"resil.calls shop Get fallback": 1, "resil.calls shop Get open": 1, "resil.calls shop Send ok": 2,
			"resil.attempt.duration shop Get timeout": 2, "resil.attempt.duration shop Send ok": 0.5, "resil.attempt.timeout shop Get": 1,
			"resil.retries shop Get": 1, "resil.hedges shop Find": 1, "resil.timeouts shop Get": 2,
			"resil.fallbacks shop Get": 2, "resil.fallback.failures shop Get": 1, "resil.call.peak_rate shop Send": 3,
			"resil.breaker.status db open": 1, "resil.breaker.status db closed": 0, "resil.breaker.control auto db": 1,
			"resil.breaker.openings db": 1, "resil.breaker.refusals db": 1, "resil.breaker.failure_ratio db": 1,
			"resil.pool.size out": 1, "resil.pool.usage out": 0, "resil.pool.queue.limit out": 3,
			"resil.pool.queue.waits out": 1, "resil.pool.queue.time out": 0.25,
			"resil.limit.rate quota": 2, "resil.limit.refusals quota": 1, "resil.limit.status quota process": 1, "resil.override.count": 0,
		} {
			if have, ok := got[name]; !ok || have != want {
				t.Errorf("%s = %v (exported: %t), want %v", name, have, ok, want)
			}
		}
		for series := range got {
			if name, _, _ := strings.Cut(series, " "); !strings.Contains(string(manual), "`"+name+"`") {
				t.Errorf("metrics.md lacks %s", name)
			}
		}

		if err := stop(); err != nil {
			t.Fatal(err)
		}
		_ = resilimpl.Do(t.Context(), m.send, slow)
		got = collect(t, reader)
		if _, observed := got["resil.calls shop Send ok"]; observed || got["resil.attempt.duration shop Send ok"] != 0.5 {
			t.Errorf("still reporting after stop: %v", got)
		}
	})
}

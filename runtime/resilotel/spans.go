package resilotel

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/resilgen/resilgen/runtime/internal/metrics"
	"github.com/resilgen/resilgen/runtime/resil"
)

// SpanEvents is a [resil.Observer] that adds an event to the caller's span for
// each retry, hedge, refusal and fallback. It starts no span and sets no status,
// and a call that simply succeeds or fails adds nothing.
func SpanEvents(ctx context.Context, e resil.Event) {
	name, ok := eventNames[e.Kind]
	if !ok {
		return
	}
	span := trace.SpanFromContext(ctx)
	if !span.IsRecording() {
		return
	}
	attributes := []attribute.KeyValue{clientKey.String(metrics.Text(e.Client)), methodKey.String(e.Method)}
	if e.Kind != resil.FallbackEnded {
		attributes = append(attributes, attemptKey.Int(e.Attempt))
	}
	if e.Kind != resil.Hedging && e.Kind != resil.BudgetExhausted {
		attributes = append(attributes, outcomeKey.String(e.Outcome.String()))
	}
	if e.Kind == resil.Retrying {
		attributes = append(attributes, pauseKey.Float64(e.Duration.Seconds()))
	}
	span.AddEvent(name, trace.WithAttributes(attributes...))
}

var eventNames = map[resil.EventKind]string{
	resil.Retrying:        "resil.retry",
	resil.Hedging:         "resil.hedge",
	resil.Refused:         "resil.refusal",
	resil.BudgetExhausted: "resil.budget.refusal",
	resil.FallbackEnded:   "resil.fallback",
}

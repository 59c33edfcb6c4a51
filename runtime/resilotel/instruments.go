package resilotel

import (
	"go.opentelemetry.io/otel/attribute"

	"github.com/resilgen/resilgen/runtime/resil"
)

type (
	method  = resil.MethodSnapshot
	pool    = resil.PoolSnapshot
	breaker = resil.BreakerSnapshot
	limit   = resil.LimitSnapshot
)

func methodInstruments(b *builder) *group[method] {
	g := &group[method]{builder: b, identify: func(s method) []attribute.KeyValue {
		return []attribute.KeyValue{clientKey.String(s.Client), methodKey.String(s.Method)}
	}}
	g.counterBy(outcomeKey, "resil.calls", "{call}", "Calls that have ended, by outcome.",
		func(s method) map[string]uint64 { return s.Outcomes })
	g.gauge("resil.call.peak_rate", "{call}/s", "The most calls that began in one second.",
		func(s method) float64 { return float64(s.PeakCallsPerSecond) })
	g.gauge("resil.attempt.timeout", "s", "The current timeout of one attempt; zero for none.",
		func(s method) float64 { return float64(s.Timeout) })
	g.counter("resil.retries", "{attempt}", "Retries sent.",
		func(s method) uint64 { return s.Retries })
	g.counter("resil.hedges", "{attempt}", "Hedged attempts sent.",
		func(s method) uint64 { return s.Hedges })
	g.counter("resil.budget.refusals", "{attempt}", "Retries and hedges that the budget refused.",
		func(s method) uint64 { return s.RetriesDenied })
	g.counter("resil.timeouts", "{attempt}", "Attempts that failed after their deadline.",
		func(s method) uint64 { return s.Timeouts })
	g.counter("resil.overruns", "{attempt}", "Attempts that answered after their deadline.",
		func(s method) uint64 { return s.Overruns })
	g.counter("resil.fallbacks", "{fallback}", "Fallbacks run.",
		func(s method) uint64 { return s.Fallbacks })
	g.counter("resil.fallback.failures", "{fallback}", "Fallbacks that failed.",
		func(s method) uint64 { return s.FallbacksFailed })
	return g
}

func poolInstruments(b *builder) *group[pool] {
	g := &group[pool]{builder: b, identify: func(s pool) []attribute.KeyValue {
		return []attribute.KeyValue{poolKey.String(s.Name)}
	}}
	g.level("resil.pool.size", "{slot}", "The configured number of slots.",
		func(s pool) int { return s.Size })
	g.level("resil.pool.limit", "{slot}", "Slots that may be used now: the size, or less in an adaptive pool.",
		func(s pool) int { return s.Limit })
	g.level("resil.pool.usage", "{slot}", "Slots in use.",
		func(s pool) int { return s.InFlight })
	g.gauge("resil.pool.peak_usage", "{slot}", "The most slots that were in use at once.",
		func(s pool) float64 { return float64(s.PeakInFlight) })
	g.level("resil.pool.queue.limit", "{call}", "The most calls that may wait for a slot.",
		func(s pool) int { return s.Queue })
	g.level("resil.pool.queue.usage", "{call}", "Calls waiting for a slot.",
		func(s pool) int { return s.Queued })
	g.counter("resil.pool.queue.waits", "{call}", "Calls that have left the queue.",
		func(s pool) uint64 { return s.QueueWait.Count })
	g.seconds("resil.pool.queue.time", "Time that those calls waited in all.",
		func(s pool) resil.Seconds { return s.QueueWait.Sum })
	g.level("resil.pool.key.count", "{key}", "Keys with calls in flight or queued, in a pool with per=.",
		func(s pool) int { return s.Keys })
	g.counter("resil.pool.refusals", "{attempt}", "Attempts that the pool refused.",
		func(s pool) uint64 { return s.Refused })
	return g
}

func breakerInstruments(b *builder) *group[breaker] {
	g := &group[breaker]{builder: b, identify: func(s breaker) []attribute.KeyValue {
		return []attribute.KeyValue{breakerKey.String(s.Name)}
	}}
	g.oneOf(stateKey, []string{"closed", "half-open", "open"}, "resil.breaker.status", "1 for the current state; with per=, the worst among the keys.",
		func(s breaker) string { return string(s.State) })
	g.oneOf(modeKey, []string{"auto", "open", "closed", "observe"}, "resil.breaker.control", "1 for the current mode.",
		func(s breaker) string { return s.Mode })
	g.gauge("resil.breaker.failure_ratio", "1", "The share of failed attempts in the window.",
		func(s breaker) float64 { return s.FailureRate })
	g.gauge("resil.breaker.slow_ratio", "1", "The share of slow attempts in the window.",
		func(s breaker) float64 { return s.SlowRate })
	g.level("resil.breaker.key.count", "{key}", "Keys tracked by a breaker with per=.",
		func(s breaker) int { return s.Keys })
	g.level("resil.breaker.open_key.count", "{key}", "Keys whose breaker is open.",
		func(s breaker) int { return s.OpenKeys })
	g.counter("resil.breaker.openings", "{opening}", "Times that the breaker opened.",
		func(s breaker) uint64 { return s.Openings })
	g.counter("resil.breaker.refusals", "{attempt}", "Attempts that the breaker refused.",
		func(s breaker) uint64 { return s.Refused })
	g.counter("resil.breaker.observed_refusals", "{attempt}", "Attempts let through only because of mode=observe.",
		func(s breaker) uint64 { return s.WouldRefuse })
	return g
}

func limitInstruments(b *builder) *group[limit] {
	g := &group[limit]{builder: b, identify: func(s limit) []attribute.KeyValue {
		return []attribute.KeyValue{limitKey.String(s.Name)}
	}}
	g.gauge("resil.limit.rate", "{token}/s", "The configured rate.",
		func(s limit) float64 { return s.PerSecond })
	g.gauge("resil.limit.burst", "{token}", "The size of the token bucket.",
		func(s limit) float64 { return float64(s.Burst) })
	g.level("resil.limit.key.count", "{key}", "Keys tracked by a limit with per=.",
		func(s limit) int { return s.Keys })
	g.oneOf(scopeKey, []string{"process", "fleet", "degraded"}, "resil.limit.status", "1 for where the tokens are kept now.", scopeOf)
	g.counter("resil.limit.refusals", "{attempt}", "Attempts that the limit refused.",
		func(s limit) uint64 { return s.Refused })
	return g
}

func scopeOf(s limit) string {
	switch {
	case s.Degraded:
		return "degraded"
	case s.Shared:
		return "fleet"
	}
	return "process"
}

func registryInstruments(b *builder) *group[resil.Snapshot] {
	g := &group[resil.Snapshot]{builder: b, identify: func(resil.Snapshot) []attribute.KeyValue { return nil }}
	g.level("resil.override.count", "{override}", "Values that live settings have changed from their annotations.",
		func(s resil.Snapshot) int { return len(s.Overrides) })
	return g
}

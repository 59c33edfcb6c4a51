package resilprom

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/resilgen/resilgen/runtime/resil"
)

type (
	method  = resil.MethodSnapshot
	pool    = resil.PoolSnapshot
	breaker = resil.BreakerSnapshot
	limit   = resil.LimitSnapshot
)

var methods = func() *group[method] {
	g := &group[method]{labels: []string{"client", "method"}, identify: func(s method) []string { return []string{s.Client, s.Method} }}
	g.split(prometheus.CounterValue, "resil_calls_total", "Calls that have ended, by outcome.", "outcome",
		func(s method) map[string]uint64 { return s.Outcomes })
	g.gauge("resil_peak_calls_per_second", "The most calls that began in one second.",
		func(s method) float64 { return float64(s.PeakCallsPerSecond) })
	g.histogram("resil_attempt_duration_seconds", "Time that attempts took, without the time spent queueing.",
		func(s method) resil.Distribution { return s.Latency })
	g.gauge("resil_attempt_timeout_seconds", "The current timeout of one attempt; zero for none.",
		func(s method) float64 { return float64(s.Timeout) })
	g.counter("resil_retries_total", "Retries sent.",
		func(s method) uint64 { return s.Retries })
	g.counter("resil_hedges_total", "Hedged attempts sent.",
		func(s method) uint64 { return s.Hedges })
	g.counter("resil_retries_denied_total", "Retries and hedges that the budget refused.",
		func(s method) uint64 { return s.RetriesDenied })
	g.counter("resil_timeouts_total", "Attempts that failed after their deadline.",
		func(s method) uint64 { return s.Timeouts })
	g.counter("resil_overruns_total", "Attempts that answered after their deadline.",
		func(s method) uint64 { return s.Overruns })
	g.counter("resil_fallbacks_total", "Fallbacks run.",
		func(s method) uint64 { return s.Fallbacks })
	g.counter("resil_fallbacks_failed_total", "Fallbacks that failed.",
		func(s method) uint64 { return s.FallbacksFailed })
	return g
}()

var pools = func() *group[pool] {
	g := &group[pool]{labels: []string{"pool"}, identify: func(s pool) []string { return []string{s.Name} }}
	g.gauge("resil_pool_size", "The configured number of slots.",
		func(s pool) float64 { return float64(s.Size) })
	g.gauge("resil_pool_limit", "Slots that may be used now: the size, or less in an adaptive pool.",
		func(s pool) float64 { return float64(s.Limit) })
	g.gauge("resil_pool_in_flight", "Slots in use.",
		func(s pool) float64 { return float64(s.InFlight) })
	g.gauge("resil_pool_peak_in_flight", "The most slots that were in use at once.",
		func(s pool) float64 { return float64(s.PeakInFlight) })
	g.gauge("resil_pool_queue_size", "The most calls that may wait for a slot.",
		func(s pool) float64 { return float64(s.Queue) })
	g.gauge("resil_pool_queued", "Calls waiting for a slot.",
		func(s pool) float64 { return float64(s.Queued) })
	g.gauge("resil_pool_keys", "Keys with calls in flight or queued, in a pool with per=.",
		func(s pool) float64 { return float64(s.Keys) })
	g.counter("resil_pool_refused_total", "Attempts that the pool refused.",
		func(s pool) uint64 { return s.Refused })
	g.histogram("resil_pool_queue_wait_seconds", "Time that queued calls waited.",
		func(s pool) resil.Distribution { return s.QueueWait })
	return g
}()

var breakers = func() *group[breaker] {
	g := &group[breaker]{labels: []string{"breaker"}, identify: func(s breaker) []string { return []string{s.Name} }}
	g.split(prometheus.GaugeValue, "resil_breaker_state", "1 for the current state; with per=, the worst among the keys.", "state",
		func(s breaker) map[string]uint64 { return oneOf(string(s.State), "closed", "half-open", "open") })
	g.split(prometheus.GaugeValue, "resil_breaker_mode", "1 for the current mode.", "mode",
		func(s breaker) map[string]uint64 { return oneOf(s.Mode, "auto", "open", "closed", "observe") })
	g.gauge("resil_breaker_failure_ratio", "The share of failed attempts in the window.",
		func(s breaker) float64 { return s.FailureRate })
	g.gauge("resil_breaker_slow_ratio", "The share of slow attempts in the window.",
		func(s breaker) float64 { return s.SlowRate })
	g.gauge("resil_breaker_keys", "Keys tracked by a breaker with per=.",
		func(s breaker) float64 { return float64(s.Keys) })
	g.gauge("resil_breaker_open_keys", "Keys whose breaker is open.",
		func(s breaker) float64 { return float64(s.OpenKeys) })
	g.counter("resil_breaker_openings_total", "Times that the breaker opened.",
		func(s breaker) uint64 { return s.Openings })
	g.counter("resil_breaker_refused_total", "Attempts that the breaker refused.",
		func(s breaker) uint64 { return s.Refused })
	g.counter("resil_breaker_would_refuse_total", "Attempts let through only because of mode=observe.",
		func(s breaker) uint64 { return s.WouldRefuse })
	return g
}()

var limits = func() *group[limit] {
	g := &group[limit]{labels: []string{"limit"}, identify: func(s limit) []string { return []string{s.Name} }}
	g.gauge("resil_limit_tokens_per_second", "The configured rate.",
		func(s limit) float64 { return s.PerSecond })
	g.gauge("resil_limit_burst", "The size of the token bucket.",
		func(s limit) float64 { return float64(s.Burst) })
	g.gauge("resil_limit_keys", "Keys tracked by a limit with per=.",
		func(s limit) float64 { return float64(s.Keys) })
	g.gauge("resil_limit_shared", "1 if the whole fleet shares the limit.",
		func(s limit) float64 { return flag(s.Shared) })
	g.gauge("resil_limit_degraded", "1 while a shared limit's store cannot be reached.",
		func(s limit) float64 { return flag(s.Degraded) })
	g.counter("resil_limit_refused_total", "Attempts that the limit refused.",
		func(s limit) uint64 { return s.Refused })
	return g
}()

var registry = func() *group[resil.Snapshot] {
	g := &group[resil.Snapshot]{identify: func(resil.Snapshot) []string { return nil }}
	g.gauge("resil_overrides", "Values that live settings have changed from their annotations.",
		func(s resil.Snapshot) float64 { return float64(len(s.Overrides)) })
	return g
}()

// oneOf gives every state a series, so that none appears or goes stale on a change.
func oneOf(current string, states ...string) map[string]uint64 {
	set := make(map[string]uint64, len(states))
	for _, state := range states {
		set[state] = 0
	}
	set[current] = 1
	return set
}

func flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}

package metrics

import "github.com/resilgen/resilgen/runtime/resil"

type (
	method  = resil.MethodSnapshot
	pool    = resil.PoolSnapshot
	breaker = resil.BreakerSnapshot
	limit   = resil.LimitSnapshot
)

var (
	clients = group[clientCalls]{"client", []Label{ClientLabel},
		func(v *View) []clientCalls { return v.clients }, func(s clientCalls) []string { return []string{s.name} }}
	methods = group[method]{"method", []Label{ClientLabel, MethodLabel},
		func(v *View) []method { return v.Methods }, func(s method) []string { return []string{s.Client, s.Method} }}
	pools = group[pool]{"pool", []Label{{"pool", "resil.pool.name"}},
		func(v *View) []pool { return v.Pools }, func(s pool) []string { return []string{s.Name} }}
	breakers = group[breaker]{"breaker", []Label{{"breaker", "resil.breaker.name"}},
		func(v *View) []breaker { return v.Breakers }, func(s breaker) []string { return []string{s.Name} }}
	limits = group[limit]{"limit", []Label{{"limit", "resil.limit.name"}},
		func(v *View) []limit { return v.Limits }, func(s limit) []string { return []string{s.Name} }}
	registry = group[*View]{"registry", nil, func(v *View) []*View { return []*View{v} }, func(*View) []string { return nil }}
)

// All lists every metric, in the order of the manual.
var All = []Metric{
	split(clients, Info{Counter, "resil_client_calls_total", "", "", "Calls that have ended, by outcome. It exists from the moment that the client is constructed."},
		OutcomeLabel, func(s clientCalls) map[string]uint64 { return s.outcomes }),

	split(methods, Info{Counter, "resil_calls_total", "resil.calls", "{call}", "Calls that have ended, by outcome."},
		OutcomeLabel, func(s method) map[string]uint64 { return s.Outcomes }),
	one(methods, Info{Gauge, "resil_peak_calls_per_second", "resil.call.peak_rate", "{call}/s", "The most calls that began in one second."},
		func(s method) uint64 { return s.PeakCallsPerSecond }),
	histogram(methods, Info{Histogram, "resil_attempt_duration_seconds", "resil.attempt.duration", "s", "Time that attempts took, without the time spent queueing."},
		func(s method) resil.Distribution { return s.Latency }),
	one(methods, Info{Gauge, "resil_attempt_timeout_seconds", "resil.attempt.timeout", "s", "The current timeout of one attempt; zero for none."},
		func(s method) resil.Seconds { return s.Timeout }),
	one(methods, Info{Level, "resil_timeout_observed", "resil.timeout.observed", "1", "1 while the timeout is only observed."},
		func(s method) int { return flag(s.TimeoutObserved) }),
	one(methods, Info{Counter, "resil_would_cut_total", "resil.timeout.would_cut", "{attempt}", "Attempts that took longer than an observed timeout."},
		func(s method) uint64 { return s.WouldCut }),
	one(methods, Info{Counter, "resil_retries_total", "resil.retries", "{attempt}", "Retries sent."},
		func(s method) uint64 { return s.Retries }),
	one(methods, Info{Counter, "resil_hedges_total", "resil.hedges", "{attempt}", "Hedged attempts sent."},
		func(s method) uint64 { return s.Hedges }),
	one(methods, Info{Counter, "resil_hedges_won_total", "resil.hedges.won", "{attempt}", "Hedged attempts whose answer came first."},
		func(s method) uint64 { return s.HedgesWon }),
	one(methods, Info{Counter, "resil_throttled_total", "resil.throttled", "{attempt}", "Attempts that the dependency turned away as too many."},
		func(s method) uint64 { return s.Throttled }),
	one(methods, Info{Counter, "resil_coalesced_total", "resil.coalesced", "{call}", "Calls that waited for an identical one."},
		func(s method) uint64 { return s.Coalesced }),
	one(methods, Info{Counter, "resil_retries_denied_total", "resil.budget.refusals", "{attempt}", "Retries and hedges that the budget refused."},
		func(s method) uint64 { return s.RetriesDeniedBy["budget"] }),
	split(methods, Info{Counter, "resil_retries_given_up_total", "resil.retries.given_up", "{attempt}", "Retries and hedges that were called for and not sent, by reason."},
		Label{"reason", "resil.reason"}, func(s method) map[string]uint64 {
			return withZeros(s.RetriesDeniedBy, "budget", "deadline", "gave_up_beneath", "open", "rate_limited", "pool_full")
		}),
	one(methods, Info{Counter, "resil_timeouts_total", "resil.timeouts", "{attempt}", "Attempts that failed after their deadline."},
		func(s method) uint64 { return s.Timeouts }),
	one(methods, Info{Counter, "resil_overruns_total", "resil.overruns", "{attempt}", "Attempts that answered after their deadline."},
		func(s method) uint64 { return s.Overruns }),
	one(methods, Info{Counter, "resil_fallbacks_total", "resil.fallbacks", "{fallback}", "Fallbacks run."},
		func(s method) uint64 { return s.Fallbacks }),
	one(methods, Info{Counter, "resil_fallbacks_failed_total", "resil.fallback.failures", "{fallback}", "Fallbacks that failed."},
		func(s method) uint64 { return s.FallbacksFailed }),

	one(pools, Info{Level, "resil_pool_size", "resil.pool.size", "{slot}", "The configured number of slots."},
		func(s pool) int { return s.Size }),
	one(pools, Info{Level, "resil_pool_limit", "resil.pool.limit", "{slot}", "Slots that may be used now: the size, or less in an adaptive pool."},
		func(s pool) int { return s.Limit }),
	one(pools, Info{Level, "resil_pool_in_flight", "resil.pool.usage", "{slot}", "Slots in use."},
		func(s pool) int { return s.InFlight }),
	one(pools, Info{Gauge, "resil_pool_peak_in_flight", "resil.pool.peak_usage", "{slot}", "The most slots that were in use at once."},
		func(s pool) int { return s.PeakInFlight }),
	one(pools, Info{Level, "resil_pool_queue_size", "resil.pool.queue.limit", "{call}", "The most calls that may wait for a slot."},
		func(s pool) int { return s.Queue }),
	one(pools, Info{Level, "resil_pool_queued", "resil.pool.queue.usage", "{call}", "Calls waiting for a slot."},
		func(s pool) int { return s.Queued }),
	histogram(pools, Info{Histogram, "resil_pool_queue_wait_seconds", "", "s", "Time that queued calls waited."},
		func(s pool) resil.Distribution { return s.QueueWait }),
	one(pools, Info{Counter, "", "resil.pool.queue.waits", "{call}", "Calls that have left the queue."},
		func(s pool) uint64 { return s.QueueWait.Count }),
	one(pools, Info{Seconds, "", "resil.pool.queue.time", "s", "Time that those calls waited in all."},
		func(s pool) resil.Seconds { return s.QueueWait.Sum }),
	one(pools, Info{Level, "resil_pool_keys", "resil.pool.key.count", "{key}", "Keys with calls in flight or queued, in a pool with per=."},
		func(s pool) int { return s.Keys }),
	one(pools, Info{Counter, "resil_pool_refused_total", "resil.pool.refusals", "{attempt}", "Attempts that the pool refused."},
		func(s pool) uint64 { return s.Refused }),

	split(breakers, Info{Level, "resil_breaker_state", "resil.breaker.status", "1", "1 for the current state; with per=, the worst among the keys."},
		Label{"state", "resil.breaker.state"}, func(s breaker) map[string]uint64 { return oneOf(string(s.State), "closed", "half-open", "open") }),
	split(breakers, Info{Level, "resil_breaker_mode", "resil.breaker.control", "1", "1 for the current mode."},
		Label{"mode", "resil.breaker.mode"}, func(s breaker) map[string]uint64 { return oneOf(s.Mode, "auto", "open", "closed", "observe") }),
	one(breakers, Info{Level, "resil_breaker_automatic", "resil.breaker.automatic", "1", "1 for an automatic breaker, 0 for a fixed one."},
		func(s breaker) int { return flag(s.Automatic) }),
	one(breakers, Info{Gauge, "resil_breaker_limit", "resil.breaker.limit", "{attempt}", "The attempts that an automatic breaker allows at once in an overload; zero for no limit."},
		func(s breaker) float64 { return s.Limit }),
	one(breakers, Info{Level, "resil_breaker_open_methods", "resil.breaker.open_method.count", "{method}", "Methods for which an automatic breaker is open while it serves the others."},
		func(s breaker) int { return len(s.OpenMethods) }),
	one(breakers, Info{Gauge, "resil_breaker_failure_ratio", "resil.breaker.failure_ratio", "1", "The share of recent attempts that failed."},
		func(s breaker) float64 { return s.FailureRate }),
	one(breakers, Info{Gauge, "resil_breaker_slow_ratio", "resil.breaker.slow_ratio", "1", "The share of recent attempts that were slow."},
		func(s breaker) float64 { return s.SlowRate }),
	one(breakers, Info{Level, "resil_breaker_keys", "resil.breaker.key.count", "{key}", "Keys tracked by a breaker with per=."},
		func(s breaker) int { return s.Keys }),
	one(breakers, Info{Level, "resil_breaker_open_keys", "resil.breaker.open_key.count", "{key}", "Keys whose breaker is open."},
		func(s breaker) int { return s.OpenKeys }),
	one(breakers, Info{Counter, "resil_breaker_key_overflows_total", "resil.breaker.key.overflows", "{attempt}", "Attempts whose key found no room, and shared a breaker."},
		func(s breaker) uint64 { return s.KeyOverflows }),
	one(breakers, Info{Counter, "resil_breaker_openings_total", "resil.breaker.openings", "{opening}", "Times that the breaker opened."},
		func(s breaker) uint64 { return s.Openings }),
	one(breakers, Info{Counter, "resil_breaker_refused_total", "resil.breaker.refusals", "{attempt}", "Attempts that the breaker refused."},
		func(s breaker) uint64 { return s.Refused }),
	one(breakers, Info{Level, "resil_breaker_holding", "resil.breaker.holding", "{call}", "Calls that are waiting for the dependency to come back."},
		func(s breaker) int { return s.Holding }),
	one(breakers, Info{Counter, "resil_breaker_held_total", "resil.breaker.holds", "{attempt}", "Attempts that have waited for that."},
		func(s breaker) uint64 { return s.Held }),
	one(breakers, Info{Counter, "resil_breaker_would_refuse_total", "resil.breaker.observed_refusals", "{attempt}", "Attempts let through only because of mode=observe."},
		func(s breaker) uint64 { return s.WouldRefuse }),

	one(limits, Info{Gauge, "resil_limit_tokens_per_second", "resil.limit.rate", "{token}/s", "The configured rate. For an adaptive limit, the lowest quota that it has found, or zero."},
		func(s limit) float64 { return s.PerSecond }),
	one(limits, Info{Gauge, "resil_limit_burst", "resil.limit.burst", "{token}", "The size of the token bucket."},
		func(s limit) int { return s.Burst }),
	one(limits, Info{Level, "resil_limit_keys", "resil.limit.key.count", "{key}", "Keys tracked by a limit with per=."},
		func(s limit) int { return s.Keys }),
	one(limits, Info{Counter, "resil_limit_key_overflows_total", "resil.limit.key.overflows", "{attempt}", "Attempts whose key found no room, and shared a bucket."},
		func(s limit) uint64 { return s.KeyOverflows }),
	one(limits, Info{Level, "resil_limit_shared", "", "", "1 if the whole fleet shares the limit."},
		func(s limit) int { return flag(s.Shared) }),
	one(limits, Info{Level, "resil_limit_degraded", "", "", "1 while a shared limit's store cannot be reached."},
		func(s limit) int { return flag(s.Degraded) }),
	split(limits, Info{Level, "", "resil.limit.status", "1", "1 for where the tokens are kept now: process, fleet or degraded."},
		Label{"scope", "resil.limit.scope"}, func(s limit) map[string]uint64 { return oneOf(scopeOf(s), "process", "fleet", "degraded") }),
	one(limits, Info{Counter, "resil_limit_refused_total", "resil.limit.refusals", "{attempt}", "Attempts that the limit refused."},
		func(s limit) uint64 { return s.Refused }),

	one(registry, Info{Level, "resil_overrides", "resil.override.count", "{override}", "Values that live settings have changed from their annotations."},
		func(s *View) int { return len(s.Overrides) }),
	one(registry, Info{Level, "resil_settings_refused", "resil.settings.refused", "1", "1 while the latest live settings are refused or cannot be read."},
		func(s *View) int { return flag(s.SettingsRefused != nil) }),
	one(registry, Info{Gauge, "resil_settings_refused_timestamp_seconds", "resil.settings.refused_since", "s", "When that began, in Unix time; zero while they are in force."}, refusedSince),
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

func refusedSince(v *View) int {
	if v.SettingsRefused == nil {
		return 0
	}
	return int(v.SettingsRefused.Since.Unix())
}

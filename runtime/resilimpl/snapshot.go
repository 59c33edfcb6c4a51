package resilimpl

import (
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Describe serves [resil.Registry.Snapshot].
func (r *registry) Describe(s *resil.Snapshot) {
	defer r.flush() // a breaker may notice that its state has ended
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range byName(r.clients) {
		for _, m := range byName(c.methods) {
			s.Methods = append(s.Methods, m.snapshot(s.Time))
		}
	}
	for _, p := range byName(r.pools) {
		s.Pools = append(s.Pools, p.snapshot(s.Time))
	}
	for _, b := range byName(r.breakers) {
		s.Breakers = append(s.Breakers, b.snapshot(s.Time))
	}
	for _, l := range byName(r.limits) {
		s.Limits = append(s.Limits, l.snapshot())
	}
	for _, o := range byName(r.overrides) {
		s.Overrides = append(s.Overrides, o)
	}
	s.Changes = r.events.history()
	if r.refusal != nil {
		s.SettingsRefused = ptr(*r.refusal)
	}
}

func (m *method) snapshot(now time.Time) resil.MethodSnapshot {
	stats, current := &m.stats, m.plan.Load()
	s := resil.MethodSnapshot{
		Client: m.client.name, Method: m.name, Timeout: resil.InSeconds(current.Timeout.Attempt),
		Outcomes: make(map[string]uint64, outcomeCount), PeakCallsPerSecond: stats.rate.Peak(),
		Retries: stats.retries.Load(), Hedges: stats.hedges.Load(), Coalesced: stats.coalesced.Load(),
		Timeouts: stats.timeouts.Load(), Overruns: stats.overruns.Load(),
		Fallbacks: stats.fallbacks.Load(), FallbacksFailed: stats.fallbacksFailed.Load(),
		Latency: distribution(&stats.latency), Recent: stats.lately(m.registry.age(now), current.Timeout.Attempt),
	}
	if current.Breaker != nil {
		s.Breaker = m.breaker.name
	}
	if current.Limit != nil {
		s.Limit = m.limit.name
	}
	if current.Pool != nil {
		s.Pool = m.pool.name
	}
	s.Attempts = s.Latency.Count
	for why, reason := range denialReasons {
		if denied := stats.retriesDenied[why].Load(); denied > 0 {
			if s.RetriesDeniedBy == nil {
				s.RetriesDeniedBy = make(map[string]uint64)
			}
			s.RetriesDeniedBy[reason] = denied
			s.RetriesDenied += denied
		}
	}
	for outcome := range outcomeCount {
		name := outcome.String()
		s.Outcomes[name] = stats.outcomes[outcome].Load()
		s.Calls += s.Outcomes[name]
	}
	return s
}

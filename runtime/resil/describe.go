package resil

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/internal/stats"
)

// Snapshot returns the registry's counts and state. Calls go on while it is
// taken, so related counts may differ by the calls in flight.
func (r *Registry) Snapshot() Snapshot {
	held := r.state()
	held.Lock()
	defer held.Unlock()
	now := time.Now()
	s := Snapshot{
		Version: SnapshotVersion, Since: held.Epoch, Time: now, Methods: []MethodSnapshot{},
		Pools: describeAll(held.Pools, now, describePool), Breakers: describeAll(held.Breakers, now, describeBreaker),
		Limits: describeAll(held.Limits, now, describeLimit), Changes: held.History(),
		Overrides: state.ByName(held.Overrides),
	}
	for _, c := range state.ByName(held.Clients) {
		s.Methods = append(s.Methods, describeAll(c.Methods, now, describeMethod)...)
	}
	if held.RefusedWhy != nil {
		s.SettingsRefused = &SettingsRefusal{Since: held.RefusedSince, Reason: held.RefusedWhy.Error()}
	}
	return s
}

// describeAll never returns nil, so that an empty list is [] in JSON.
func describeAll[T, S any](all map[string]T, now time.Time, describe func(T, time.Time) S) []S {
	list := make([]S, 0, len(all))
	for _, one := range state.ByName(all) {
		list = append(list, describe(one, now))
	}
	return list
}

func describeMethod(m *state.Method, now time.Time) MethodSnapshot {
	counts, plan := &m.Stats, m.Plan()
	lately, called := counts.Lately(m.Registry.Age(now), plan.Timeout.Attempt)
	s := MethodSnapshot{
		Client: m.Client.Name, Method: m.Name, Timeout: InSeconds(plan.Timeout.Attempt),
		Outcomes: make(map[string]uint64, state.OutcomeCount), PeakCallsPerSecond: lately.Peak,
		Retries: counts.Retries.Load(), Hedges: counts.Hedges.Load(), Coalesced: counts.Coalesced.Load(),
		HedgesWon: counts.HedgesWon.Load(), Throttled: counts.Throttled.Load(),
		MayWait: plan.MayWait, TimeoutObserved: plan.Timeout.Observed() > 0, ObservedAttempts: counts.Observed.Attempts.Load(),
		WouldCut: counts.Observed.WouldCut.Load(), LongestAnswer: InSeconds(counts.Observed.Longest()),
		Timeouts: counts.Timeouts.Load(), Overruns: counts.Overruns.Load(),
		Fallbacks: counts.Fallbacks.Load(), FallbacksFailed: counts.FallbacksFailed.Load(),
		Latency: distribution(&counts.Latency), UnjudgedErrors: counts.Unjudged.All(),
	}
	if called {
		s.LastCalled = now.Add(-lately.Idle)
		if lately.Over {
			s.Earlier = describeRecent(lately, 0)
			lately.Totals, lately.Latest = state.Totals{}, state.Totals{}
		}
		if !lately.Over || lately.InFlight > 0 {
			s.Recent = describeRecent(lately, counts.Admitting.Load())
		}
	}
	if plan.Breaker != nil {
		s.Breaker = m.Breaker.Name
	}
	if plan.Limit != nil {
		s.Limit = m.Limit.Name
	}
	if plan.Pool != nil {
		s.Pool = m.Pool.Name
	}
	s.Attempts = s.Latency.Count
	for why := range counts.Denied {
		if denied := counts.Denied[why].Load(); denied > 0 {
			if s.RetriesDeniedBy == nil {
				s.RetriesDeniedBy = make(map[string]uint64)
			}
			s.RetriesDeniedBy[state.Denial(why).String()] = denied
			s.RetriesDenied += denied
		}
	}
	for outcome := range state.OutcomeCount {
		calls := counts.Outcomes[outcome].Load()
		s.Outcomes[outcome.String()], s.Calls = calls, s.Calls+calls
	}
	return s
}

func describeRecent(t state.Lately, admitting int64) *Recent {
	unanswered := t.Of[state.Calls] - min(t.Of[state.Calls], t.Of[state.Answered])
	hungUp := t.Of[state.Canceled] - min(t.Of[state.Canceled], t.Of[state.GaveUp])
	r := &Recent{
		Span: InSeconds(t.Span), Calls: t.Of[state.Calls], Fallbacks: t.Of[state.Fallbacks], Stale: t.Of[state.Stale], Retries: t.Of[state.Retries],
		Unanswered: unanswered, HungUp: min(hungUp, unanswered), GaveUp: t.Of[state.GaveUp], Panics: t.Of[state.Panics],
		QueueTimeouts: t.Of[state.QueueTimeouts], NearTimeout: t.Of[state.NearTimeout],
		QueueWait: Seconds(float64(t.Of[state.QueuedMicros]) / 1e6 / float64(max(1, t.Of[state.Calls]))),

		Attempts: t.Of[state.Attempts], Errors: t.Of[state.Errors], OtherErrors: t.Of[state.OtherErrors], Throttled: t.Of[state.Throttled],
		Timeouts: t.Of[state.Timeouts], Overruns: t.Of[state.Overruns], Abandoned: t.Of[state.Abandoned],
		Open: t.Of[state.Open], RateLimited: t.Of[state.RateLimited], PoolFull: t.Of[state.PoolFull],

		InFlight: t.InFlight, UsualInFlight: t.Crowd, Admitting: uint64(max(0, admitting)), Stuck: t.Stuck,
		Oldest: InSeconds(t.Oldest), Silence: InSeconds(t.Silence),
		Latency: InSeconds(t.MeanLatency()), LatestLatency: InSeconds(t.Latest.MeanLatency()), UsualLatency: InSeconds(t.Usual), LateAfter: InSeconds(t.LateAfter),
		LatestAnswers: t.Latest.Served(), CalmSeconds: t.Calm, LastIllness: t.Illness,
	}
	if late := t.Unusual; late.Late > 0 {
		r.Late = &Lateness{Calls: late.Late, Of: late.Of, Answered: late.Answered, Wait: InSeconds(late.Wait)}
	}
	return r
}

func describePool(p *state.Pool, now time.Time) PoolSnapshot {
	s := p.Gate.Usage(now)
	return PoolSnapshot{
		Name: p.Name, Size: p.Settings.Size, Limit: s.Limit, Queue: p.Settings.Queue, Adaptive: p.Settings.Adaptive,
		InFlight: s.InFlight, PeakInFlight: s.PeakInFlight, Queued: s.Queued, Keys: s.Keys,
		Refused: p.Refused.Load(), QueueWait: distribution(&p.Waits),
	}
}

func describeBreaker(b *state.Breaker, now time.Time) BreakerSnapshot {
	mode, c := b.Mode(), b.Circuits.Snapshot(now)
	s := BreakerSnapshot{
		Name: b.Name, Automatic: b.Settings.Automatic(), Mode: mode.String(), FailureRate: c.FailureRate, SlowRate: c.SlowRate,
		Openings: c.Openings, Refused: b.Refused.Load(), WouldRefuse: b.WouldRefuse.Load(),
		Holding: c.Holding, Held: c.Held, LastHeld: c.LastHeld,
		Keys: c.Keys, OpenKeys: c.OpenKeys, KeyOverflows: c.Overflows,
	}
	switch mode {
	case ModeOpen:
		s.State = Open
	case ModeClosed:
		s.State = Closed
	case ModeAuto, ModeObserve:
		s.State, s.Since, s.NextProbe, s.Limit = BreakerState(c.State.String()), c.Since, c.NextProbe, c.Limit
		s.OutageBegan = c.OutageBegan
		for _, lane := range c.OpenLanes {
			s.OpenMethods = append(s.OpenMethods, b.Methods[lane].Client.Name+"."+b.Methods[lane].Name)
		}
	}
	return s
}

func describeLimit(l *state.Limit, now time.Time) LimitSnapshot {
	s := l.Gate.Usage(now)
	return LimitSnapshot{
		Name: l.Name, Adaptive: l.Settings.Adaptive, PerSecond: max(l.Settings.PerSecond(), s.Quota), Burst: l.Settings.Capacity(),
		Refused: l.Refused.Load(), Keys: s.Keys, KeyOverflows: s.KeyOverflows, Shared: s.Shared, Degraded: s.Degraded,
	}
}

func distribution(h *stats.Histogram) (d Distribution) {
	for _, b := range h.Buckets() {
		d.Count += b.Count
		d.Buckets = append(d.Buckets, Bucket{From: InSeconds(b.From), To: InSeconds(b.To), Count: b.Count})
	}
	d.Sum = Seconds(h.Seconds())
	d.P50, d.P95, d.P99 = d.Quantile(0.5), d.Quantile(0.95), d.Quantile(0.99)
	return d
}

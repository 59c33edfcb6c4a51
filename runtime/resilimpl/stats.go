package resilimpl

import (
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/stats"
	"github.com/resilgen/resilgen/runtime/resil"
)

const outcomeCount = resil.OutcomePoolFull + 1

type methodStats struct {
	outcomes [outcomeCount]atomic.Uint64
	rate     stats.PeakRate
	latency  stats.Histogram

	recent recent

	// These count attempts.
	unanswered    [health.TimedOut + 1]atomic.Uint64 // by verdict
	lastIllness   atomic.Value                       // a [resil.Recent.LastIllness]
	refused       [outcomeCount]atomic.Uint64
	retriesDenied [stopCount]atomic.Uint64

	retries, hedges, coalesced, timeouts, overruns, fallbacks, fallbacksFailed atomic.Uint64
}

// age is the clock of budgets and rates.
func (r *registry) age(now time.Time) time.Duration { return now.Sub(r.Epoch()) }

func (m *method) countCall(now time.Time) {
	age := m.registry.age(now)
	if m.stats.rate.Count(age) {
		m.stats.mark(age)
	}
	if m.client.rationed {
		m.client.budget.CountCall(age)
	}
}

func distribution(h *stats.Histogram) (d resil.Distribution) {
	for b := range h.Buckets() {
		d.Count += b.Count
		d.Buckets = append(d.Buckets, resil.Bucket{From: resil.InSeconds(b.From), To: resil.InSeconds(b.To), Count: b.Count})
	}
	d.Sum = resil.Seconds(h.Seconds())
	d.P50, d.P95, d.P99 = d.Quantile(0.5), d.Quantile(0.95), d.Quantile(0.99)
	return d
}

package resil

import (
	"math"
	"time"
)

// SnapshotVersion is the format of a [Snapshot] as JSON.
const SnapshotVersion = 1

// Snapshot is what a registry has counted since it was made, and its state
// now. It is ready for encoding/json. Every list is sorted by name.
type Snapshot struct {
	Version   int               `json:"version"`
	Since     time.Time         `json:"since"`
	Time      time.Time         `json:"time"`
	Methods   []MethodSnapshot  `json:"methods"`
	Pools     []PoolSnapshot    `json:"pools"`
	Breakers  []BreakerSnapshot `json:"breakers"`
	Limits    []LimitSnapshot   `json:"limits"`
	Overrides []Override        `json:"overrides"`
}

// Seconds is a duration in a snapshot.
type Seconds float64

// InSeconds converts d.
func InSeconds(d time.Duration) Seconds { return Seconds(d.Seconds()) }

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(math.Round(float64(s) * 1e9)) }

// MethodSnapshot describes one guarded method.
type MethodSnapshot struct {
	Client  string  `json:"client"`
	Method  string  `json:"method"`
	Timeout Seconds `json:"timeout_seconds"` // of one attempt; zero for none
	Breaker string  `json:"breaker,omitempty"`
	Limit   string  `json:"limit,omitempty"`
	Pool    string  `json:"pool,omitempty"`

	Calls              uint64            `json:"calls"`    // those that have ended
	Outcomes           map[string]uint64 `json:"outcomes"` // Calls, by [Outcome.String]
	PeakCallsPerSecond uint64            `json:"peak_calls_per_second"`
	Attempts           uint64            `json:"attempts"` // those that have ended, retries and hedges included
	Retries            uint64            `json:"retries"`
	Hedges             uint64            `json:"hedges"`
	RetriesDenied      uint64            `json:"retries_denied"` // retries and hedges that the budget refused
	Timeouts           uint64            `json:"timeouts"`       // attempts that failed after their deadline
	Overruns           uint64            `json:"overruns"`       // attempts that answered after their deadline
	Fallbacks          uint64            `json:"fallbacks"`
	FallbacksFailed    uint64            `json:"fallbacks_failed"`
	Latency            Distribution      `json:"latency"` // of attempts, without the time spent queueing
}

// Distribution describes durations. Its quantiles are within 3.2% of the true ones.
type Distribution struct {
	Count   uint64   `json:"count"`
	Sum     Seconds  `json:"sum_seconds"`
	P50     Seconds  `json:"p50_seconds"`
	P95     Seconds  `json:"p95_seconds"`
	P99     Seconds  `json:"p99_seconds"`
	Buckets []Bucket `json:"buckets,omitempty"` // those that are not empty, in order
}

// Bucket counts the durations from From up to, but not including, To. Every
// power of two nanoseconds is the edge of a bucket.
type Bucket struct {
	From  Seconds `json:"from_seconds"`
	To    Seconds `json:"to_seconds"`
	Count uint64  `json:"count"`
}

// PoolSnapshot describes one pool.
type PoolSnapshot struct {
	Name         string       `json:"name"`
	Size         int          `json:"size"`
	Limit        int          `json:"limit"` // Size, or less in an adaptive pool
	Queue        int          `json:"queue"`
	Adaptive     bool         `json:"adaptive,omitempty"`
	InFlight     int          `json:"in_flight"`
	PeakInFlight int          `json:"peak_in_flight"`
	Queued       int          `json:"queued"`
	Keys         int          `json:"keys,omitempty"` // with per=, those that have calls in flight or queued
	Refused      uint64       `json:"refused"`
	QueueWait    Distribution `json:"queue_wait"` // of the calls that queued
}

// BreakerSnapshot describes one breaker. With per=, State is the worst among
// the keys, and the rates and counts cover them all.
type BreakerSnapshot struct {
	Name        string       `json:"name"`
	State       BreakerState `json:"state"`
	Mode        string       `json:"mode"`
	FailureRate float64      `json:"failure_rate"` // from 0 to 1; while open, the rate that opened it
	SlowRate    float64      `json:"slow_rate"`
	Openings    uint64       `json:"openings"`
	Refused     uint64       `json:"refused"`
	WouldRefuse uint64       `json:"would_refuse"` // attempts let through by [ModeObserve]
	Keys        int          `json:"keys,omitempty"`
	OpenKeys    int          `json:"open_keys,omitempty"`
}

// LimitSnapshot describes one rate limit.
type LimitSnapshot struct {
	Name      string  `json:"name"`
	PerSecond float64 `json:"per_second"`
	Burst     int     `json:"burst"`
	Refused   uint64  `json:"refused"`
	Keys      int     `json:"keys,omitempty"`
	Shared    bool    `json:"shared,omitempty"`   // by the whole fleet
	Degraded  bool    `json:"degraded,omitempty"` // shared, but its store cannot be reached
}

// Snapshot returns the registry's counts and state. Calls go on while it is
// taken, so related counts may differ by the calls in flight.
func (r *Registry) Snapshot() Snapshot {
	defer r.flush() // a breaker may notice that its cooldown has ended
	r.mu.Lock()
	defer r.mu.Unlock()
	s := Snapshot{
		Version: SnapshotVersion, Since: r.epoch, Time: time.Now(),
		Methods: []MethodSnapshot{}, Pools: []PoolSnapshot{}, Breakers: []BreakerSnapshot{}, Limits: []LimitSnapshot{},
		Overrides: []Override{},
	}
	for _, c := range byName(r.clients) {
		for _, m := range byName(c.methods) {
			s.Methods = append(s.Methods, m.snapshot())
		}
	}
	for _, p := range byName(r.pools) {
		s.Pools = append(s.Pools, p.snapshot())
	}
	for _, b := range byName(r.breakers) {
		s.Breakers = append(s.Breakers, b.snapshot(s.Time))
	}
	for _, l := range byName(r.limits) {
		s.Limits = append(s.Limits, l.snapshot())
	}
	s.Overrides = append(s.Overrides, r.overrides...)
	return s
}

func (m *method) snapshot() MethodSnapshot {
	stats, current := &m.stats, m.settingsOf(m.plan.Load().Policy)
	s := MethodSnapshot{
		Client: m.client.name, Method: m.name, Timeout: InSeconds(current.Timeout.Attempt),
		Breaker: current.Breaker, Limit: current.Limit, Pool: current.Pool,
		Outcomes: make(map[string]uint64, outcomeCount), PeakCallsPerSecond: stats.rate.peak(),
		Retries: stats.retries.Load(), Hedges: stats.hedges.Load(), RetriesDenied: stats.retriesDenied.Load(),
		Timeouts: stats.timeouts.Load(), Overruns: stats.overruns.Load(),
		Fallbacks: stats.fallbacks.Load(), FallbacksFailed: stats.fallbacksFailed.Load(),
		Latency: stats.latency.snapshot(),
	}
	s.Attempts = s.Latency.Count
	for outcome, name := range outcomeNames {
		s.Outcomes[name] = stats.outcomes[outcome].Load()
		s.Calls += s.Outcomes[name]
	}
	return s
}

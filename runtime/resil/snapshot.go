package resil

import (
	"math"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/state"
)

// SnapshotVersion is the format of a [Snapshot] as JSON.
const SnapshotVersion = 1

// Snapshot is what a registry has counted since it was made, and its state
// now. It is ready for encoding/json. Every list but Changes is sorted by name.
type Snapshot struct {
	Version   int               `json:"version"`
	Since     time.Time         `json:"since"`
	Time      time.Time         `json:"time"`
	Methods   []MethodSnapshot  `json:"methods"`
	Pools     []PoolSnapshot    `json:"pools"`
	Breakers  []BreakerSnapshot `json:"breakers"`
	Limits    []LimitSnapshot   `json:"limits"`
	Overrides []Override        `json:"overrides"`

	Changes         []Change         `json:"changes,omitempty"`          // the latest 50, the oldest first
	SettingsRefused *SettingsRefusal `json:"settings_refused,omitempty"` // nil while the latest live settings are in force
}

// Change is an [Event] that changed the state of a breaker or shared limit, or a setting.
// It has Time, Kind (an [EventKind.String]), Name, From, To, and the Reason for a change
// for the worse. Its Count is above 1 if it is the latest of several that alternated with another.
type Change = state.Change

// SettingsRefusal says that live settings were refused or could not be read, so that earlier ones are in force.
type SettingsRefusal struct {
	Since  time.Time `json:"since"`
	Reason string    `json:"reason"`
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
	Timeout Seconds `json:"timeout_seconds"`    // of one attempt; zero for none
	MayWait bool    `json:"may_wait,omitempty"` // its calls may wait by design, as a consumer's do
	Breaker string  `json:"breaker,omitempty"`
	Limit   string  `json:"limit,omitempty"`
	Pool    string  `json:"pool,omitempty"`

	// TimeoutObserved says that Timeout cuts nothing. The next three are about the time spent in that mode.
	TimeoutObserved  bool    `json:"timeout_observed,omitempty"`
	ObservedAttempts uint64  `json:"observed_attempts,omitempty"`      // that Timeout would have applied to; at a connection, those without a deadline
	WouldCut         uint64  `json:"would_cut,omitempty"`              // attempts that took longer than Timeout
	LongestAnswer    Seconds `json:"longest_answer_seconds,omitempty"` // the slowest attempt that was answered

	Calls              uint64            `json:"calls"`    // those that have ended
	Outcomes           map[string]uint64 `json:"outcomes"` // Calls, by [Outcome.String]
	PeakCallsPerSecond uint64            `json:"peak_calls_per_second"`
	Attempts           uint64            `json:"attempts"` // those that have ended, retries and hedges included
	Retries            uint64            `json:"retries"`
	Hedges             uint64            `json:"hedges"`
	HedgesWon          uint64            `json:"hedges_won,omitempty"` // hedges whose answer the caller got
	Throttled          uint64            `json:"throttled,omitempty"`  // attempts that the dependency answered with "too many"
	Coalesced          uint64            `json:"coalesced,omitempty"`  // calls that waited for an identical one's attempts
	RetriesDenied      uint64            `json:"retries_denied"`       // retries and hedges that were called for and given up
	Timeouts           uint64            `json:"timeouts"`             // attempts that failed after their deadline
	Overruns           uint64            `json:"overruns"`             // attempts that answered after their deadline
	Fallbacks          uint64            `json:"fallbacks"`
	FallbacksFailed    uint64            `json:"fallbacks_failed"`
	Latency            Distribution      `json:"latency"` // of attempts, without the time spent queueing

	// RetriesDeniedBy splits RetriesDenied by reason: "budget", "deadline",
	// "gave_up_beneath", "open", "rate_limited" or "pool_full".
	RetriesDeniedBy map[string]uint64 `json:"retries_denied_by,omitempty"`

	UnjudgedErrors []UnjudgedError `json:"unjudged_errors,omitempty"` // the commonest first

	LastCalled time.Time `json:"last_called,omitzero"` // to within a second
	Recent     *Recent   `json:"recent,omitempty"`     // nil if it has not been called for 30 seconds, and has no call in flight
	Earlier    *Recent   `json:"earlier,omitempty"`    // if it has not been called for that long: its last seconds with calls
}

// UnjudgedError counts the attempts that ended with one type of error which is
// known neither as an answer nor as a sign of illness. A method keeps eight types apart.
// It has Type ("*pgconn.PgError", "status 409"), Count, and the Entry that an expect or
// transient line would list, where ErrName stands for a name that only the source shows.
type UnjudgedError = state.UnjudgedError

// Recent counts what ended during the last five seconds in which a method was called.
// It begins anew when the method's timeout, limit or pool is changed.
type Recent struct {
	Span Seconds `json:"span_seconds"` // from the first of those seconds until now

	Calls         uint64  `json:"calls"`
	Fallbacks     uint64  `json:"fallbacks"` // calls that a fallback answered
	Stale         uint64  `json:"stale"`     // calls that got an earlier answer
	Retries       uint64  `json:"retries"`
	Unanswered    uint64  `json:"unanswered"` // calls that got no answer from anywhere
	HungUp        uint64  `json:"hung_up"`    // those of them whose callers lost interest within the usual time
	GaveUp        uint64  `json:"gave_up"`    // those whose callers left later than that, or at their deadline
	Panics        uint64  `json:"panics"`
	QueueTimeouts uint64  `json:"queue_timeouts"`          // calls that ran out of time, most of it spent in the pool's queue
	NearTimeout   uint64  `json:"near_timeout"`            // calls that were answered after half to 1.1 times the timeout
	QueueWait     Seconds `json:"mean_queue_wait_seconds"` // for a token, a slot or a breaker

	Attempts    uint64 `json:"attempts"`
	Errors      uint64 `json:"errors"`       // attempts that failed with a sign of illness
	OtherErrors uint64 `json:"other_errors"` // with an error that nothing lists, or a panic
	Throttled   uint64 `json:"throttled"`    // that the dependency answered with "too many"
	Timeouts    uint64 `json:"timeouts"`
	Overruns    uint64 `json:"overruns"`
	Abandoned   uint64 `json:"abandoned"` // whose caller left early

	// These are attempts that the breaker, the limit and the pool refused.
	Open        uint64 `json:"open"`
	RateLimited uint64 `json:"rate_limited"`
	PoolFull    uint64 `json:"pool_full"`

	// These are about calls whose callers are still waiting. The times may be up to a second short.
	InFlight      uint64  `json:"in_flight"`
	UsualInFlight uint64  `json:"usual_in_flight"` // the most that were seen while all was well
	Admitting     uint64  `json:"admitting"`       // those that wait for a token or a slot
	Stuck         uint64  `json:"stuck"`           // those that are older than LateAfter, and than a second
	Oldest        Seconds `json:"oldest_seconds"`
	Silence       Seconds `json:"silence_seconds"` // this long, calls have been out and none has had a reply

	Latency       Seconds   `json:"mean_latency_seconds"`   // of attempts
	LatestLatency Seconds   `json:"latest_latency_seconds"` // the same, of the last second or two
	LatestAnswers uint64    `json:"latest_answers"`         // calls that the dependency has answered in that time
	UsualLatency  Seconds   `json:"usual_latency_seconds"`  // the mean while all was well; zero if that is unknown
	LateAfter     Seconds   `json:"late_after_seconds"`     // a wait that is far beyond the usual; zero if that is unknown
	Late          *Lateness `json:"late,omitempty"`         // nil unless more calls have waited that long than chance explains
	CalmSeconds   int       `json:"calm_seconds"`           // the latest seconds in a row, up to a few, whose calls were all answered in time
	LastIllness   string    `json:"last_illness,omitempty"` // "error", "timeout" or "overrun", however long ago
}

// Lateness describes a run of calls of which unusually many were late.
type Lateness struct {
	Calls    uint64  `json:"calls"` // that were late, or are stuck
	Of       uint64  `json:"of"`
	Answered uint64  `json:"answered"`          // the late calls that have been answered
	Wait     Seconds `json:"mean_wait_seconds"` // of those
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

// BreakerSnapshot describes one breaker. With per=, the fields from State to
// OpenMethods are those of the key in the worst state, and the rest cover all keys.
type BreakerSnapshot struct {
	Name      string `json:"name"`
	Automatic bool   `json:"automatic,omitempty"`
	Mode      string `json:"mode"`

	State       BreakerState `json:"state"`
	Since       time.Time    `json:"since,omitzero"`         // zero if it has always been closed, or is held
	OutageBegan time.Time    `json:"outage_began,omitzero"`  // while it is not closed: when that began, spells of under 10s aside
	NextProbe   time.Time    `json:"next_probe,omitzero"`    // while it is open
	Limit       float64      `json:"limit,omitempty"`        // on attempts in flight, while an automatic breaker sees an overload; it may be below 1
	OpenMethods []string     `json:"open_methods,omitempty"` // "client.Method", if an automatic breaker is open for these alone

	FailureRate  float64   `json:"failure_rate"` // of recent attempts, from 0 to 1; while open, the rate that opened it
	SlowRate     float64   `json:"slow_rate"`
	Openings     uint64    `json:"openings"`
	Refused      uint64    `json:"refused"`
	WouldRefuse  uint64    `json:"would_refuse"`       // attempts let through by [ModeObserve]
	Holding      int       `json:"holding,omitempty"`  // calls that wait now for the dependency to come back
	Held         uint64    `json:"held,omitempty"`     // calls that have done so
	LastHeld     time.Time `json:"last_held,omitzero"` // when the latest of those stopped waiting
	Keys         int       `json:"keys,omitempty"`
	OpenKeys     int       `json:"open_keys,omitempty"`
	KeyOverflows uint64    `json:"key_overflows,omitempty"` // attempts whose key found no room, and shared a breaker
}

// LimitSnapshot describes one rate limit.
type LimitSnapshot struct {
	Name         string  `json:"name"`
	Adaptive     bool    `json:"adaptive,omitempty"`
	PerSecond    float64 `json:"per_second"` // if it is adaptive: the lowest quota that it has found, or zero while it limits nothing
	Burst        int     `json:"burst"`
	Refused      uint64  `json:"refused"`
	Keys         int     `json:"keys,omitempty"`
	KeyOverflows uint64  `json:"key_overflows,omitempty"` // attempts whose key found no room, and shared a bucket
	Shared       bool    `json:"shared,omitempty"`        // by the whole fleet
	Degraded     bool    `json:"degraded,omitempty"`      // shared, but its store cannot be reached
}

// Override is a value that differs from its annotation. It has the strings Target,
// such as "timeout shop.Inventory.Stock" or "pool inventory", Declared and Current.
type Override = state.Override

// Quantile returns the duration that the share q, from 0 to 1, did not exceed.
func (d Distribution) Quantile(q float64) Seconds {
	rank := uint64(math.Ceil(q * float64(d.Count)))
	var seen uint64
	for _, b := range d.Buckets {
		seen += b.Count
		if seen >= rank {
			return (b.From + b.To) / 2
		}
	}
	return 0
}

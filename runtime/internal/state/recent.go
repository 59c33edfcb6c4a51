package state

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/event"
	"github.com/resilgen/resilgen/runtime/internal/waits"
)

const (
	// recentMarks is the number of seconds with calls that a snapshot looks back over.
	recentMarks = 5
	// recentFor is how long calls stay recent if no others follow.
	recentFor = 30 * time.Second
)

// Count is one of the things that [Totals] holds.
type Count uint8

// The counts, which resil.Recent explains.
const (
	Calls Count = iota
	Answered
	Canceled
	GaveUp
	Panics
	NearTimeout
	QueuedMicros
	QueueTimeouts
	Fallbacks
	Stale
	Retries
	Attempts
	Errors
	OtherErrors
	Timeouts
	Overruns
	Abandoned
	Throttled
	Open
	RateLimited
	PoolFull
)

// Totals is what a method had counted at one moment, or between two.
type Totals struct {
	Of      [PoolFull + 1]uint64
	at      time.Duration // the registry's age
	seconds float64       // that all attempts took
}

// Served returns the number of calls that the dependency itself has answered.
func (t Totals) Served() uint64 {
	return t.Of[Answered] - min(t.Of[Answered], t.Of[Fallbacks]+t.Of[Stale])
}

// MeanLatency is that of the attempts.
func (t Totals) MeanLatency() time.Duration {
	return time.Duration(t.seconds * float64(time.Second) / float64(max(1, t.Of[Attempts])))
}

// Lately is what a snapshot says of the last seconds in which a method was called.
type Lately struct {
	Totals
	waits.Reading
	Latest  Totals        // of the last second or two
	Span    time.Duration // that the totals cover
	Idle    time.Duration // since about the last call began
	Over    bool          // no call has begun for so long that the totals are history
	Illness string
}

// recent keeps a method's totals from the start of each of the last seconds in
// which it was called, so that one snapshot can say what is happening now.
type recent struct {
	second atomic.Pointer[second] // that of the newest mark

	mu    sync.Mutex
	marks []Totals // the oldest first
	waits waits.Tracker
}

// second is what was left of a second of the registry's age when a method was first called in it.
type second struct {
	began       time.Time
	age, length time.Duration
	cohort      *waits.Cohort
}

func (s *Stats) totals() Totals {
	t := Totals{seconds: s.Latency.Seconds(), Of: [...]uint64{
		Errors: s.errors.Load(), OtherErrors: s.otherErrors.Load(),
		Timeouts: s.timedOut.Load(), Overruns: s.Overruns.Load(),
		Open: s.Refused[event.OutcomeOpen].Load(), RateLimited: s.Refused[event.OutcomeRateLimited].Load(), PoolFull: s.Refused[event.OutcomePoolFull].Load(),
		Abandoned: s.abandoned.Load(), QueueTimeouts: s.QueueTimeouts.Load(),
		Canceled: s.Outcomes[event.OutcomeCanceled].Load(), GaveUp: s.gaveUp.Load(), Panics: s.Outcomes[event.OutcomePanic].Load(),
		NearTimeout: s.nearTimeout.Load(), QueuedMicros: s.queuedMicros.Load(), Throttled: s.Throttled.Load(),
		Retries: s.Retries.Load(), Fallbacks: s.Outcomes[event.OutcomeFallback].Load(), Stale: s.Outcomes[event.OutcomeStale].Load(),
	}}
	for _, bucket := range s.Latency.Buckets() {
		t.Of[Attempts] += bucket.Count
	}
	for outcome := range OutcomeCount {
		calls := s.Outcomes[outcome].Load()
		t.Of[Calls] += calls
		if outcome.Answered() {
			t.Of[Answered] += calls
		}
	}
	return t
}

func (t Totals) since(before Totals) Totals {
	for count := range t.Of {
		t.Of[count] -= before.Of[count]
	}
	t.seconds -= before.seconds
	return t
}

// mark is called by the first call of each second, and returns that second.
func (s *Stats) mark(registry *Registry, ended *second) *second {
	r := &s.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	if current := r.second.Load(); current != ended {
		return current // another call was first
	}
	clock, now := time.Now(), s.totals()
	now.at = registry.Age(clock)
	old := 0
	for old < len(r.marks) && (len(r.marks)-old >= recentMarks || now.at-r.marks[old].at > recentFor) {
		old++
	}
	r.marks = append(slices.Delete(r.marks, 0, old), now)
	end := now.at.Truncate(time.Second) + time.Second
	current := &second{clock, now.at, end - now.at, r.waits.Open(now.at, end, r.marks[0].at)}
	r.second.Store(current)
	return current
}

// restart forgets what has been counted lately, so that new settings are not blamed for what the old ones did.
func (s *Stats) restart(at time.Duration) {
	r := &s.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.marks != nil && at-r.second.Load().age <= recentFor {
		now := s.totals()
		now.at = at
		r.marks = append(r.marks[:0], now)
	}
}

// Lately reports false if the method has never been called.
func (s *Stats) Lately(at, timeout time.Duration) (l Lately, ok bool) {
	r := &s.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.marks == nil {
		return l, false
	}
	now, first := s.totals(), r.marks[0]
	l = Lately{Totals: now.since(first), Span: at - first.at, Idle: at - r.second.Load().age}
	l.Latest = now.since(r.marks[max(0, len(r.marks)-2)])
	l.Over = l.Idle > recentFor+timeout
	if l.Over {
		first.at = at - recentFor
	}
	l.Reading = r.waits.Read(at, first.at)
	l.Illness, _ = s.lastIllness.Load().(string)
	return l, true
}

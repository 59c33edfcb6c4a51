package state

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/event"
	"github.com/resilgen/resilgen/runtime/internal/latency"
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
	Started Count = iota
	Calls
	Answered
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

// MeanLatency is that of the attempts.
func (t Totals) MeanLatency() time.Duration {
	return time.Duration(t.seconds * float64(time.Second) / float64(max(1, t.Of[Attempts])))
}

// Lately is what a snapshot says of a method's last seconds.
type Lately struct {
	Totals
	Peak, InFlight uint64
	Silence, Usual time.Duration
	Illness        string
}

// recent keeps a method's totals from the start of each of the last seconds in
// which it was called, so that one snapshot can say what is happening now.
type recent struct {
	second atomic.Pointer[second] // that of the newest mark

	mu          sync.Mutex
	peak        uint64   // the most calls that began between two marks
	marks       []Totals // the oldest first
	usual       latency.Usual
	silentSince time.Duration // since this mark, calls have been out and none has been answered
}

// second is what was left of a second of the registry's age when a method was first called in it.
type second struct {
	began       time.Time
	age, length time.Duration
}

func (s *Stats) totals() Totals {
	t := Totals{seconds: s.Latency.Seconds(), Of: [...]uint64{
		Started: s.started.Load(), Errors: s.errors.Load(), OtherErrors: s.otherErrors.Load(),
		Timeouts: s.timedOut.Load(), Overruns: s.Overruns.Load(),
		Open: s.Refused[event.OutcomeOpen].Load(), RateLimited: s.Refused[event.OutcomeRateLimited].Load(), PoolFull: s.Refused[event.OutcomePoolFull].Load(),
		Abandoned: s.abandoned.Load(), QueueTimeouts: s.QueueTimeouts.Load(),
		Retries: s.Retries.Load(), Fallbacks: s.Outcomes[event.OutcomeFallback].Load(), Stale: s.Outcomes[event.OutcomeStale].Load(),
	}}
	for _, bucket := range s.Latency.Buckets() {
		t.Of[Attempts] += bucket.Count
	}
	for outcome := range OutcomeCount {
		calls := s.Outcomes[outcome].Load()
		if t.Of[Calls] += calls; outcome.Answered() {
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

// mark is called by the first call of each second.
func (s *Stats) mark(registry *Registry, ended *second) *second {
	r, clock := &s.recent, time.Now()
	at := registry.Age(clock)
	current := &second{clock, at, at.Truncate(time.Second) + time.Second - at}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.second.CompareAndSwap(ended, current) {
		return current // another call was first
	}
	now := s.totals()
	now.at = at
	past := now.since(r.newest())
	r.learn(past, clock)
	if r.peak = max(r.peak, past.Of[Started]); past.heard() || now.Of[Started] <= now.Of[Calls] {
		r.silentSince = at
	}
	old := 0
	for old < len(r.marks) && (len(r.marks)-old >= recentMarks || at-r.marks[old].at > recentFor) {
		old++
	}
	r.marks = append(slices.Delete(r.marks, 0, old), now)
	return current
}

func (r *recent) newest() Totals {
	if len(r.marks) == 0 {
		return Totals{}
	}
	return r.marks[len(r.marks)-1]
}

// heard reports whether any attempt got a reply, good or bad.
func (t Totals) heard() bool { return t.Of[Attempts] > t.Of[Timeouts]+t.Of[Abandoned] }

// learn leaves out seconds in trouble. A second's mean stands for several of its attempts.
func (r *recent) learn(second Totals, now time.Time) {
	of := second.Of
	if 10*(of[Errors]+of[Timeouts]+of[Overruns]) >= of[Attempts] || of[PoolFull]+of[QueueTimeouts]+of[Abandoned] > 0 && r.usual.Known() {
		return
	}
	for range min(of[Attempts], latency.Enough) {
		r.usual.Learn(second.MeanLatency(), now)
	}
}

// Lately reports false if the method has no recent calls.
func (s *Stats) Lately(at, timeout time.Duration) (l Lately, ok bool) {
	r := &s.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.marks == nil {
		return l, false
	}
	now, newest := s.totals(), r.newest()
	l = Lately{Totals: now.since(r.marks[0]), Peak: max(r.peak, now.since(newest).Of[Started]), Usual: r.usual.Typical()}
	l.Illness, _ = s.lastIllness.Load().(string)
	switch l.InFlight = now.Of[Started] - min(now.Of[Started], now.Of[Calls]); {
	case l.InFlight == 0, s.Streams.Load():
	case now.since(newest).heard():
		l.Silence = max(0, at-newest.at-time.Second) // no call has begun for so long
	default:
		l.Silence = at - r.silentSince
	}
	return l, at-newest.at <= recentFor+timeout
}

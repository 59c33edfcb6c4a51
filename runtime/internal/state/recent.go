package state

import (
	"slices"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/event"
	"github.com/resilgen/resilgen/runtime/internal/health"
)

const (
	// recentMarks is the number of seconds with calls that a snapshot looks back over.
	recentMarks = 5
	// recentFor is how long calls stay recent if no others follow.
	recentFor = 30 * time.Second
	// usualAge is the number of such seconds over which a higher latency becomes the usual one.
	usualAge = 600
)

// Count is one of the things that [Totals] holds.
type Count uint8

// The counts, which resil.Recent explains.
const (
	Calls Count = iota
	Fallbacks
	Stale
	Retries
	Attempts
	Errors
	OtherErrors
	Timeouts
	Overruns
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

// MeanLatency is in seconds.
func (t Totals) MeanLatency() float64 { return t.seconds / float64(max(1, t.Of[Attempts])) }

// recent keeps a method's totals from the start of each of the last seconds in
// which it was called, so that one snapshot can say what is happening now.
type recent struct {
	mu    sync.Mutex
	marks []Totals // the oldest first; nil in the registry's first second
	usual float64  // in seconds
}

// CountVerdict counts an attempt that was not simply healthy.
func (s *Stats) CountVerdict(verdict health.Verdict, answered bool) {
	switch {
	case answered && verdict == health.TimedOut:
		s.Overruns.Add(1)
		s.lastIllness.Store("overrun")
	case answered:
	case verdict == health.TimedOut:
		s.lastIllness.Store("timeout")
	case verdict == health.Unwell:
		s.lastIllness.Store("error")
	}
	if !answered {
		s.unanswered[verdict].Add(1)
	}
}

func (s *Stats) totals() Totals {
	t := Totals{seconds: s.Latency.Seconds(), Of: [...]uint64{
		Errors: s.unanswered[health.Unwell].Load(), OtherErrors: s.unanswered[health.Failed].Load(),
		Timeouts: s.unanswered[health.TimedOut].Load(), Overruns: s.Overruns.Load(),
		Open: s.Refused[event.OutcomeOpen].Load(), RateLimited: s.Refused[event.OutcomeRateLimited].Load(), PoolFull: s.Refused[event.OutcomePoolFull].Load(),
		Retries: s.Retries.Load(), Fallbacks: s.Outcomes[event.OutcomeFallback].Load(), Stale: s.Outcomes[event.OutcomeStale].Load(),
	}}
	for bucket := range s.Latency.Buckets() {
		t.Of[Attempts] += bucket.Count
	}
	for outcome := range OutcomeCount {
		t.Of[Calls] += s.Outcomes[outcome].Load()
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
func (s *Stats) mark(at time.Duration) {
	r := &s.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.marks == nil {
		r.marks = make([]Totals, 1, recentMarks)
	}
	now := s.totals()
	now.at = at
	r.learn(now.since(r.marks[len(r.marks)-1]))
	old := 0
	for old < len(r.marks) && (len(r.marks)-old >= recentMarks || at-r.marks[old].at > recentFor) {
		old++
	}
	r.marks = append(slices.Delete(r.marks, 0, old), now)
}

// learn follows a lower latency at once and a higher one slowly, and leaves out seconds in trouble.
func (r *recent) learn(second Totals) {
	switch of, latency := second.Of, second.MeanLatency(); {
	case of[Attempts] == 0, of[Errors]+of[Timeouts]+of[Overruns] > 0, of[PoolFull] > 0 && r.usual > 0:
	case r.usual == 0:
		r.usual = latency
	case latency < r.usual:
		r.usual += (latency - r.usual) / 4
	default:
		r.usual += (latency - r.usual) / usualAge
	}
}

// Lately returns the recent counts, the usual latency in seconds and the latest
// sign of illness. It reports false if the method has no recent calls.
func (s *Stats) Lately(at, timeout time.Duration) (_ Totals, usual float64, illness string, ok bool) {
	r := &s.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	var oldest, newest Totals
	if r.marks != nil {
		oldest, newest = r.marks[0], r.marks[len(r.marks)-1]
	}
	illness, _ = s.lastIllness.Load().(string)
	return s.totals().since(oldest), r.usual, illness, s.Rate.Peak() > 0 && at-newest.at <= recentFor+timeout
}

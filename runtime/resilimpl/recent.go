package resilimpl

import (
	"slices"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/resil"
)

const (
	// recentMarks is the number of seconds with calls that [resil.Recent] looks back over.
	recentMarks = 5
	// recentFor is how long calls stay recent if no others follow.
	recentFor = 30 * time.Second
	// usualAge is the number of such seconds over which a higher latency becomes the usual one.
	usualAge = 600
)

// totals is what a method had counted at one moment.
type totals struct {
	resil.Recent
	at      time.Duration // the registry's age
	seconds float64       // that all attempts took
}

// recent keeps a method's totals from the start of each of the last seconds in
// which it was called, so that one snapshot can say what is happening now.
type recent struct {
	mu    sync.Mutex
	marks []totals // the oldest first; nil in the registry's first second
	usual resil.Seconds
}

// countVerdict counts an attempt that was not simply healthy.
func (s *methodStats) countVerdict(verdict health.Verdict, answered bool) {
	switch {
	case answered && verdict == health.TimedOut:
		s.overruns.Add(1)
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

func (s *methodStats) totals() totals {
	t := totals{seconds: s.latency.Seconds(), Recent: resil.Recent{
		Errors: s.unanswered[health.Unwell].Load(), OtherErrors: s.unanswered[health.Failed].Load(),
		Timeouts: s.unanswered[health.TimedOut].Load(), Overruns: s.overruns.Load(),
		Open: s.refused[resil.OutcomeOpen].Load(), RateLimited: s.refused[resil.OutcomeRateLimited].Load(), PoolFull: s.refused[resil.OutcomePoolFull].Load(),
		Retries: s.retries.Load(), Fallbacks: s.outcomes[resil.OutcomeFallback].Load(), Stale: s.outcomes[resil.OutcomeStale].Load(),
	}}
	for bucket := range s.latency.Buckets() {
		t.Attempts += bucket.Count
	}
	for outcome := range outcomeCount {
		t.Calls += s.outcomes[outcome].Load()
	}
	return t
}

func (t totals) since(before totals) resil.Recent {
	r := resil.Recent{
		Calls: t.Calls - before.Calls, Attempts: t.Attempts - before.Attempts,
		Errors: t.Errors - before.Errors, OtherErrors: t.OtherErrors - before.OtherErrors,
		Timeouts: t.Timeouts - before.Timeouts, Overruns: t.Overruns - before.Overruns,
		Open: t.Open - before.Open, RateLimited: t.RateLimited - before.RateLimited, PoolFull: t.PoolFull - before.PoolFull,
		Retries: t.Retries - before.Retries, Fallbacks: t.Fallbacks - before.Fallbacks, Stale: t.Stale - before.Stale,
	}
	if r.Attempts > 0 {
		r.Latency = resil.Seconds((t.seconds - before.seconds) / float64(r.Attempts))
	}
	return r
}

// mark is called by the first call of each second.
func (s *methodStats) mark(at time.Duration) {
	r := &s.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.marks == nil {
		r.marks = make([]totals, 1, recentMarks)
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
func (r *recent) learn(second resil.Recent) {
	switch {
	case second.Attempts == 0, second.Errors+second.Timeouts+second.Overruns > 0, second.PoolFull > 0 && r.usual > 0:
	case r.usual == 0:
		r.usual = second.Latency
	case second.Latency < r.usual:
		r.usual += (second.Latency - r.usual) / 4
	default:
		r.usual += (second.Latency - r.usual) / usualAge
	}
}

// lately returns nil if the method has no recent calls.
func (s *methodStats) lately(at, timeout time.Duration) *resil.Recent {
	r := &s.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	var oldest, newest totals
	if r.marks != nil {
		oldest, newest = r.marks[0], r.marks[len(r.marks)-1]
	}
	if s.rate.Peak() == 0 || at-newest.at > recentFor+timeout {
		return nil
	}
	lately := s.totals().since(oldest)
	lately.UsualLatency = r.usual
	lately.LastIllness, _ = s.lastIllness.Load().(string)
	return &lately
}

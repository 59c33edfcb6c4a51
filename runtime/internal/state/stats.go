package state

import (
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/event"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/stats"
	"github.com/resilgen/resilgen/runtime/internal/waits"
)

// OutcomeCount is the number of outcomes.
const OutcomeCount = event.OutcomePoolFull + 1

// Stats is what one method has counted.
type Stats struct {
	Outcomes [OutcomeCount]atomic.Uint64 // of calls
	Latency  stats.Histogram

	Unjudged Unjudged
	Observed Observed
	recent   recent

	// Admitting is the number of calls that are waiting to be let in, if the method has a limit or a queue.
	Admitting atomic.Int64
	// These count calls, by what [Method.EndWait] is told.
	gaveUp, nearTimeout, queuedMicros atomic.Uint64

	// These count attempts.
	lastIllness atomic.Value // a string
	Refused     [OutcomeCount]atomic.Uint64
	Denied      [len(denialNames)]atomic.Uint64

	Retries, Hedges, Coalesced, Timeouts, Overruns, Fallbacks, FallbacksFailed atomic.Uint64
	HedgesWon, Throttled                                                       atomic.Uint64
	QueueTimeouts, abandoned, errors, otherErrors, timedOut                    atomic.Uint64
}

// Denial is why a retry or hedge that the policy called for was given up.
type Denial uint8

// The reasons.
const (
	DeniedByDeadline Denial = iota // the pause would not end in time
	DeniedBeneath                  // a wrapper or server beneath has given up
	DeniedByBudget
	DeniedByBreaker
	DeniedByLimit
	DeniedByPool
)

var denialNames = [...]string{"deadline", "gave_up_beneath", "budget", "open", "rate_limited", "pool_full"}

// String returns the reason as a snapshot names it.
func (d Denial) String() string { return denialNames[d] }

// Started is a call that has been counted as in flight.
type Started struct {
	cohort *waits.Cohort
	began  time.Duration // since the cohort did
}

// StartCall counts a call that starts now, and returns the time. [time.Now] reads two clocks, which
// is a tenth of what a call adds to its timeout. So only a second's first call reads the wall clock.
func (m *Method) StartCall() (time.Time, Started) {
	second, since := m.Stats.recent.second.Load(), time.Duration(-1)
	if second != nil {
		since = time.Since(second.began)
	}
	if since < 0 || since >= second.length {
		second = m.Stats.mark(m.Registry, second)
		since = time.Since(second.began)
	}
	second.cohort.Start()
	if m.Client.rationed {
		m.Client.Budget.CountCall(second.age + since)
	}
	return second.began.Add(since), Started{second.cohort, since}
}

// Excuse takes the place of [Method.EndWait] for a call whose length will say nothing of a wait.
func (s Started) Excuse() { s.cohort.End(waits.Call{Ending: waits.HungUp}) }

// Wait is how long a caller waited, and for what.
type Wait struct {
	Outcome      event.Outcome
	Took, Queued time.Duration // Queued is the part that went in waiting to be let in
	Expired      bool          // the caller's deadline has passed
}

// EndWait counts a call whose caller waits no longer. Its result may report its outcome later.
func (m *Method) EndWait(call Started, w Wait) {
	ending := waits.Unheard
	switch w.Outcome {
	case event.OutcomeOK, event.OutcomeExpected:
		ending = waits.Answered
	case event.OutcomeFailed, event.OutcomePanic:
		ending = waits.Errored
	case event.OutcomeCanceled:
		// Callers hang up on any day, and some arrive with no time left.
		if w.Expired && w.Took >= time.Millisecond || call.cohort.Outlasted(w.Took) {
			m.Stats.gaveUp.Add(1)
		} else {
			ending = waits.HungUp
		}
	default:
	}
	if w.Took >= time.Millisecond {
		m.countLongWait(w, ending)
	}
	call.cohort.End(waits.Call{Ending: ending, Began: call.began, Took: w.Took, Queued: w.Queued})
}

func (m *Method) countLongWait(w Wait, ending waits.Ending) {
	if w.Queued > 0 {
		m.Stats.queuedMicros.Add(uint64(w.Queued / time.Microsecond))
	}
	timeout, served := m.Plan().Timeout.Enforced(), w.Took-w.Queued
	if ending == waits.Answered && served > timeout/2 && served < timeout+timeout/10 {
		m.Stats.nearTimeout.Add(1)
	}
}

// CountFallback counts a fallback that has ended.
func (s *Stats) CountFallback(outcome event.Outcome) {
	s.Fallbacks.Add(1)
	if !outcome.Answered() {
		s.FallbacksFailed.Add(1)
	}
}

// CountAttempt counts an attempt that has ended. It is starved if it waited longer for its slot than it ran.
func (s *Stats) CountAttempt(outcome event.Outcome, r health.Report, took time.Duration, starved bool) {
	s.Latency.Add(took)
	switch {
	case r.Verdict == health.Healthy:
	case r.Verdict == health.Neutral && starved && (r.Abandoned || outcome == event.OutcomeTimeout):
		s.QueueTimeouts.Add(1)
	case r.Abandoned:
		s.countIllness(&s.abandoned, "timeout")
	case r.Verdict == health.TimedOut && outcome.Answered():
		s.countIllness(&s.Overruns, "overrun")
	case r.Verdict == health.TimedOut:
		s.countIllness(&s.timedOut, "timeout")
		if outcome == event.OutcomeTimeout {
			s.Timeouts.Add(1)
		}
	case r.Verdict == health.Unwell:
		s.countIllness(&s.errors, "error")
	case r.Verdict == health.Failed:
		s.otherErrors.Add(1)
	}
}

func (s *Stats) countIllness(count *atomic.Uint64, illness string) {
	count.Add(1)
	s.lastIllness.Store(illness)
}

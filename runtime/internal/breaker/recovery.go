package breaker

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
)

var (
	pTimeoutPause = 2.0
	pTarget       = 0.45
	pUp           = 1.5
	pDown         = 0.5
	pCut          = 0.5
	pStart        = 0.125
	pSlow         = 0.65
	pSlowN        = 4.0
	pLapses       = 3.0
	pCalm         = 5.0
	pMin          = 0.05
)

// recovery limits the attempts in flight to a dependency that is back from timing out.
type recovery struct {
	limit     congestion.Limit
	inFlight  int
	restUntil time.Time // under a limit below one
	admitted  time.Time
	cut       time.Time
	strained  time.Time // when it last refused an attempt, or saw a slow one

	latency, quickest float64 // as shares of the timeout
	answers           int
	lapses            float64
}

func newRecovery(now time.Time) *recovery { return &recovery{quickest: 1, admitted: now} }

func (r *recovery) join(demand float64, now time.Time) {
	r.limit = max(1, r.limit+congestion.Limit(demand*pStart))
	r.strained, r.cut = now, now
}

func (r *recovery) admit(now time.Time) bool {
	// Attempts that hang must not hold the limit for the whole of a long timeout.
	if overdue := now.Sub(r.admitted) >= longestPause; !overdue && (!r.limit.Admits(r.inFlight) || now.Before(r.restUntil)) {
		r.strained = now
		return false
	}
	r.inFlight++
	r.admitted = now
	return true
}

func (r *recovery) release(took time.Duration, now time.Time) {
	r.inFlight--
	r.restUntil = now.Add(time.Duration(float64(took) * max(0, 1/float64(r.limit)-1)))
}

func (r *recovery) answered(latency float64, afterTimeout bool, start, now time.Time) {
	if r.answers++; r.answers == 1 {
		r.latency = latency
	} else if afterTimeout {
		r.lapses++
	} else {
		r.lapses *= 0.8
	}
	r.latency += (latency - r.latency) / float64(1+r.inFlight/3)
	r.quickest = min(r.quickest, r.latency)
	base := min(r.quickest, pSlow)
	target := base + (1-base)*pTarget
	if r.latency <= target {
		r.limit.Steer(pUp*(target-r.latency)/(target-base), r.inFlight)
		return
	}
	r.strained = now
	r.limit = min(r.limit, congestion.Limit(max(1, r.inFlight)))
	r.limit.Steer(-pDown*min(1, (r.latency-target)/(1-target)), r.inFlight)
	r.limit = max(r.limit, congestion.Limit(pMin))
}

func (r *recovery) timedOut(start, now time.Time) {
	r.strained = now
	if !start.Before(r.cut) {
		r.limit, r.cut = max(congestion.Limit(pMin), min(r.limit, congestion.Limit(max(1, r.inFlight)))*congestion.Limit(pCut)), now
	}
}

func (r *recovery) over(now time.Time) bool {
	return now.Sub(r.strained).Seconds() >= pCalm || r.lapses >= pLapses || float64(r.answers) >= pSlowN && r.quickest > pSlow
}

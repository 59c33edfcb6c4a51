package limit

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
)

const (
	// cut is the share of the estimated quota that is sent after the dependency has said "too many".
	cut = 0.85
	// regain is the sending time after which the rate is back at the estimate. It stays close to that for
	// about as long again, and then grows ever faster. Each trial of the quota costs a call or two.
	regain = 8 * time.Second
	// letGoAfter is the sending time without a "too many" after which nothing is limited. The rate has grown tenfold by then.
	letGoAfter = 5 * regain
	// longestStep bounds the sending time that one answer stands for, so that a pause is not taken for a lack of quota.
	longestStep = 500 * time.Millisecond

	// leastRate, in calls a second, keeps a quota that is used up for now from being forgotten for ever.
	leastRate = 1.0 / 60
	// burstShare of a second's calls may be sent at once, unless burst= says otherwise.
	burstShare = 0.25
	// rememberFor is how long a key's quota is kept from eviction after its last call.
	rememberFor = 5 * time.Minute
)

// quota finds the rate that a dependency allows, from its answers alone. Replicas need not talk:
// the one that sends more hears "too many" more often, and so gives way more often.
type quota struct {
	estimate float64       // in calls a second; zero while nothing is limited
	ceiling  float64       // what the estimate may be, for the rest of this round
	lowered  time.Time     // when it last was, which began the round
	sending  time.Duration // since then
	answered time.Time

	accepted meter
}

// rate returns the calls a second that may be sent, or zero for any number.
func (q *quota) rate() float64 {
	x := float64(q.sending-regain) / float64(regain)
	return q.estimate * (1 + (1-cut)*x*x*x)
}

// hear takes in an attempt that has ended.
func (q *quota) hear(r health.Report, now time.Time) {
	sent := now.Add(-r.Took)
	switch {
	case r.Throttled:
		q.accepted.remove(sent)
		q.lower(sent, now)
	case q.estimate > 0 && (r.Verdict == health.Healthy || r.Verdict == health.Failed):
		q.sending += min(now.Sub(q.answered), longestStep)
		q.answered = now
		if q.sending >= letGoAfter {
			q.estimate = 0
		}
	}
}

// lower takes what the dependency has accepted in the last second for its quota.
// The attempts that were out together count as one round, and halve the rate at most.
func (q *quota) lower(sent, now time.Time) {
	accepted := q.accepted.perSecond(now)
	switch {
	case q.estimate == 0:
		q.ceiling, q.lowered = 0, now
		q.estimate = max(1, accepted)
	case sent.After(q.lowered):
		q.ceiling, q.lowered = q.rate(), now
		q.estimate = max(leastRate, q.ceiling/2, min(accepted, q.ceiling))
	case q.ceiling == 0:
		q.estimate = max(1, min(accepted, q.estimate))
	default:
		q.estimate = max(leastRate, q.ceiling/2, min(accepted, q.estimate))
	}
	q.sending, q.answered = 0, now
}

// A meter counts the events of the last second.
type meter struct {
	began             time.Time // of the current second
	current, previous float64
}

func (m *meter) advance(now time.Time) {
	switch age := now.Sub(m.began); {
	case age >= 2*time.Second:
		*m = meter{began: now}
	case age >= time.Second:
		*m = meter{began: m.began.Add(time.Second), previous: m.current}
	}
}

func (m *meter) add(now time.Time) {
	m.advance(now)
	m.current++
}

// remove takes back an event that was added at that time.
func (m *meter) remove(at time.Time) {
	if at.Before(m.began) {
		m.previous = max(0, m.previous-1)
	} else {
		m.current = max(0, m.current-1)
	}
}

func (m *meter) perSecond(now time.Time) float64 {
	m.advance(now)
	return m.current + m.previous*(1-max(0, now.Sub(m.began).Seconds()))
}

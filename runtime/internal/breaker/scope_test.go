package breaker

import (
	"testing"
	"time"
)

func TestAnOpeningByChanceEndsInTheStateBeforeIt(t *testing.T) {
	for _, before := range []State{Closed, HalfOpen} {
		var s scope
		for i := range failuresToOpen {
			start := instant(i) * time.Second
			s.fail(failure{start: start, end: start + time.Second, took: time.Second, patience: time.Second, timedOut: true}, 1)
		}
		now := s.spell.latest
		if before == HalfOpen {
			s.state, s.limit = HalfOpen, newLimit(&s, time.Second/2, now)
		}
		s.open(now)
		s.answer(now-time.Second/2, 900*time.Millisecond, true, false) // it was out when the scope opened
		s.review(now + time.Second)
		equal(t, "the state after "+before.String(), s.state, before)
	}
}

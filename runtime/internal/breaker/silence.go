package breaker

import (
	"fmt"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/latency"
)

const (
	// leastSpell is how long failures must go on. Without it a busy client would open at a
	// hiccup, and so would a process that was paused, whose calls all time out in the moment that it wakes.
	leastSpell = 200 * time.Millisecond

	// A silence must last so many of the usual gaps between answers. Without that, one
	// caller who repeats a bad request would make a run of failures of any length.
	unusualGaps = 5
	// Where failures come beside answers, every gap is another chance, so the silence has to be one in a million.
	rareGaps   = 14
	flakyShare = 0.2

	// longestGap bounds what one outage or idle night adds to the usual gap.
	longestGap = 10 * time.Second
	// shareAge is the number of attempts that the share of failures covers.
	shareAge = 32
)

// silence tells whether a scope has gone without an answer for too long, and to whom that applies.
type silence struct {
	answers  int
	gap      time.Duration // the usual time between answers
	answered instant       // when the latest came
	newest   instant       // the latest start of an attempt that was answered

	failing      float64 // the share of recent attempts that failed
	usualFailing float64 // the same, as of the latest answer

	spell spell
}

// A spell is the failures since the latest answer.
type spell struct {
	failures, timeouts int
	began              instant // the start of the first, or the answer after it
	first, latest      instant // when they ended

	unanswered evidence      // errors, and attempts that ran out of time
	hangUps    evidence      // attempts whose callers showed no deadline, and left
	outwaiting time.Duration // the age of the oldest attempt whose caller shows no deadline, and is still there
}

func (s *silence) answer(start, now instant) {
	s.answers++
	gap := min(max(0, now-s.answered), longestGap)
	if s.answers < latency.Enough {
		s.gap += (gap - s.gap) / time.Duration(s.answers)
	} else {
		s.gap += (gap - s.gap) / latency.Enough
	}
	s.answered, s.newest = max(s.answered, now), max(s.newest, start)
	if s.failing > 0 {
		s.forgive()
	}
}

func (s *silence) forgive() {
	const negligible = 1e-6
	s.failing -= s.failing / shareAge
	if s.failing < negligible {
		s.failing = 0
	}
	s.usualFailing, s.spell = s.failing, spell{}
}

// fail reports false for an attempt that a later one has overtaken. Its failure is
// old news: counted, the calls left over from a hang would open the breaker again.
func (s *silence) fail(f failure, weight int) bool {
	s.failing += (1 - s.failing) / shareAge
	if f.start < s.newest {
		return false
	}
	s.expire(f.end)
	sp := &s.spell
	if sp.failures == 0 {
		sp.began, sp.first = max(f.start, s.answered), f.end
	}
	sp.failures++
	sp.latest = max(sp.latest, f.end)
	if f.timedOut {
		sp.timeouts++
	}
	if f.hungUp {
		sp.hangUps.add(f, weight)
	} else {
		sp.unanswered.add(f, weight)
	}
	return true
}

func (s *silence) expire(now instant) {
	sp := &s.spell
	sp.unanswered.expire(now)
	sp.hangUps.expire(now)
	if sp.unanswered.ranks == nil && sp.hangUps.ranks == nil {
		*sp = spell{}
	}
}

// tooLong reports whether the spell is more than chance.
func (s *silence) tooLong() bool {
	gaps := time.Duration(unusualGaps)
	if s.usualFailing >= flakyShare {
		gaps = rareGaps
	}
	return s.spell.latest-s.spell.first >= leastSpell && s.spell.latest-s.spell.began >= gaps*s.gap
}

// reach returns the callers to whom the spell applies. A caller stays longer than those who hung up if it does so by more than slack.
func (sp *spell) reach(slack time.Duration) reach {
	// Those who hang up stand for all who show no deadline only if they leave at about the same time, and nobody stays longer.
	longest := sp.hangUps.strongest.patience
	alike := longest > 0 && sp.hangUps.shared() >= longest-longest/5
	return reach{patience: sp.unanswered.patience(), openEnded: alike && sp.outwaiting <= longest+slack}
}

// cost returns how long the most patient of the failures kept its caller waiting.
func (sp *spell) cost() time.Duration {
	return max(sp.unanswered.strongest.took, sp.hangUps.strongest.took)
}

// describe is for the log.
func (s *silence) describe(now instant) string {
	text := fmt.Sprintf("%d attempts failed, %d of them by timing out", s.spell.failures, s.spell.timeouts)
	if s.answers == 0 {
		return "no answer yet: " + text
	}
	return fmt.Sprintf("no answer for %v, where one usually comes every %v: %s",
		(now - s.answered).Round(time.Millisecond), s.gap.Round(100*time.Microsecond), text)
}

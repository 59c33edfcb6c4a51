package breaker

import (
	"time"

	"github.com/resilgen/resilgen/runtime/internal/latency"
)

// longestRefusal bounds how long a loop's refusal takes.
const longestRefusal = 500 * time.Millisecond

// pacer slows down refusals that come at over twice the usual traffic. A loop
// that is refused at once would burn through all its work within a short outage.
type pacer struct {
	gap    time.Duration // between recent refusals, without their pauses
	latest instant
	pause  time.Duration
	until  instant
}

// refuse returns how long a refusal should take. The scope's answers usually come
// every usualGap and take usual, and its latest failure took failure.
func (p *pacer) refuse(now instant, usualGap, usual, failure time.Duration) time.Duration {
	previous, idle := p.latest, now-p.until
	p.latest = now
	if idle < 0 {
		return -idle
	}
	// A loop sends nothing while it is paused, and is back at once. Other traffic takes no notice.
	looping := p.until-previous > p.pause/2 && idle < usual/4
	p.gap += (min(idle, 2*usualGap) - p.gap) / latency.Enough
	switch {
	case p.gap >= usualGap/2:
		p.pause = 0
	case looping:
		p.pause = max(usual, min(2*p.pause, longestRefusal))
	default:
		p.pause = usual
	}
	p.pause = min(p.pause, failure) // the loop would have gone no slower without a breaker
	p.until = now + p.pause
	return p.pause
}

package breaker

import (
	"cmp"
	"math/rand/v2"
	"time"
)

const (
	// probePause bounds the usual traffic that an opening costs once the dependency is back.
	probePause = 1300 * time.Millisecond
	// sure is the number of attempts without an answer that justifies as many refusals in a row.
	sure = 100
	// unknownRate stands for the answers a second of lanes that have had none.
	unknownRate = 16

	// An overloaded dependency must work off its queue although a whole fleet probes it. So the
	// pause is then as long as the lane has been open, within these bounds, and a surge earns no more probes.
	drainPause, longestDrainPause = 2 * time.Second, 4 * time.Second
	surge                         = 5 // times the usual traffic
)

// jitter draws from [0, 1). Simulations replace it, to be repeatable.
var jitter = rand.Float64

// prober picks the calls that a circuit's open lanes send all the same.
//
// A probe is due after a pause, or after as many refusals as there usually are
// answers in that time. So a caller who floods the circuit with bad requests
// earns more probes, and takes none away from the others. It does not wait for
// the previous probe, which may hang for long.
type prober struct {
	next  time.Time
	most  int // refusals that are left at most,
	least int // and at least, however late it is
}

// schedule plans the next probe of those lanes that are open.
func (p *prober) schedule(lanes []*lane, now time.Time) {
	// Chance keeps the probes from falling into step with a fleet, or with a caller who sends bad and good requests in turn.
	chance := jitter()
	var rate, unanswered float64
	var drain time.Duration
	pause, least := probePause, 0
	for _, l := range lanes {
		if !l.isOpen() {
			continue
		}
		if l.gap > 0 {
			rate += 1 / l.gap.Seconds()
		}
		unanswered += float64(l.failures + l.inFlight)
		pause = min(pause, max(probePause/2, probePause-l.usual.Typical())) // refusals go on until the probe is answered
		if l.timeouts > 0 {
			least = 1 + int(chance+0.25) // each probe keeps a caller waiting
		}
		if l.queued && l.timeouts > 0 {
			drain = min(max(drainPause, now.Sub(l.opened)), longestDrainPause)
		}
	}
	// A short run of failures may be chance, so it refuses little.
	rate = cmp.Or(rate, unknownRate)
	refusals := min(unanswered*unanswered/sure, rate*pause.Seconds())
	if drain > 0 {
		pause, refusals = drain, surge*rate*drain.Seconds()
	}
	*p = prober{now.Add(pause - time.Duration(chance*float64(pause)/4)), int(refusals - chance*(1+refusals/4)), least}
}

// due reports whether a call should be a probe. If not, it counts as refused.
func (p *prober) due(now time.Time) bool {
	if p.least <= 0 && (p.most <= 0 || !now.Before(p.next)) {
		return true
	}
	p.most, p.least = p.most-1, p.least-1
	return false
}

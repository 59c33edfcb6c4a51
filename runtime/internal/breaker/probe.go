package breaker

import (
	"math/rand/v2"
	"time"
)

const (
	// probePause bounds the usual traffic that an opening costs once the dependency is back.
	probePause = 1300 * time.Millisecond
	// sure is the number of failures in a row that justifies as many refusals in a row.
	// Without it, a few timeouts by chance would cost a whole pause.
	sure = 100
	// unknownRate stands for the answers a second of a scope that has had none. It is low, because the failures may
	// all be one caller's. Where they are timeouts, each probe costs more, and there are fewer.
	unknownRate, unknownRateInAHang = 4, 16

	// An overloaded dependency must work off its queue although a whole fleet probes it. So the
	// pause is then as long as the scope has been open, within these bounds, and a surge earns no more probes.
	drainPause, longestDrainPause = 2 * time.Second, 4 * time.Second
	surge                         = 5 // times the usual traffic
)

// jitter draws from [0, 1). Simulations replace it, to be repeatable.
var jitter = rand.Float64

// prober picks the calls that an open scope sends all the same. With the zero value, the next call is one.
//
// A probe is due after a pause, or after as many refusals as there usually are
// answers in that time. So a caller who floods the scope with bad requests
// earns more probes, and takes none away from the others. It does not wait for
// the previous probe, which may hang for long.
type prober struct {
	next     instant
	most     int           // refusals that are left at most,
	least    int           // and at least, however late it is
	patience time.Duration // of the latest probe
}

// due reports whether a call should be a probe. If not, it counts as refused.
func (p *prober) due(c caller, now instant) bool {
	// A hasty probe says nothing to a patient caller, and so does not take its turn.
	if c.patience/2 > p.patience || p.least <= 0 && (p.most <= 0 || now >= p.next) {
		return true
	}
	p.most--
	p.least--
	return false
}

// scheduleProbe plans the probe after that of c.
func (s *scope) scheduleProbe(c caller, now instant) {
	// Chance keeps the probes from falling into step with a fleet, or with a caller who sends bad and good requests in turn.
	chance := jitter()
	rate := float64(unknownRate)
	switch {
	case s.gap > 0:
		rate = 1 / s.gap.Seconds()
	case s.spell.timeouts > 0:
		rate = unknownRateInAHang
	}
	failures := float64(s.spell.failures)
	pause := max(probePause/2, probePause-s.usual.Typical()) // refusals go on until the probe is answered
	refusals := min(failures*failures/sure, rate*pause.Seconds())
	if s.queued {
		pause = min(max(drainPause, now-s.opened), longestDrainPause)
		refusals = surge * rate * pause.Seconds()
	}
	s.prober = prober{
		next:     now + pause - time.Duration(chance*float64(pause)/4),
		most:     int(refusals - chance*(1+refusals/4)),
		patience: c.patience,
	}
	if s.spell.timeouts > 0 {
		s.prober.least = 1 + int(chance+0.25) // each probe keeps a caller waiting
	}
}

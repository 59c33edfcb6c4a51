package breaker

import (
	"slices"
	"time"
)

const (
	// failuresToOpen is the fewest failures in a row that are evidence. With fewer, a
	// few bad requests would open the breaker.
	failuresToOpen = 25
	// timeoutWeight is how many of those one timeout is worth, since it has cost its caller
	// dearly. Without it, a quiet replica would feed an overload for many seconds.
	timeoutWeight = 5

	// evidenceLife is how long a quick failure is evidence. Without an end to it,
	// a nightly batch would pay for last night's outage.
	evidenceLife = 5 * time.Second
)

// An instant is a time, counted from a circuit's first call. It is cheaper to compare than a [time.Time].
type instant = time.Duration

// A caller is what a call shows of how long it will wait.
type caller struct {
	patience  time.Duration // until its timeout or its deadline, whichever is first
	openEnded bool          // it shows no deadline, and so may hang up at any time
}

// A reach is the callers to whom some evidence applies. The zero value has none.
type reach struct {
	patience  time.Duration // those who allow no more than this
	openEnded bool          // and all who show no deadline
}

func (r reach) covers(c caller) bool {
	return r.patience > 0 && atLeastAsPatient(r.patience, c.patience) || r.openEnded && c.openEnded
}

// atLeastAsPatient overlooks 1%, which is how much calls with the same deadline differ on a real clock.
func atLeastAsPatient(a, b time.Duration) bool { return a >= b-b/100 }

// A failure is an attempt that got no answer.
type failure struct {
	start, end instant
	took       time.Duration
	patience   time.Duration // the most that is known not to be enough; forever after an error
	timedOut   bool          // it kept its caller waiting
	hungUp     bool          // its caller showed no deadline, and left after patience
}

// expires is later for a slow failure, because that is costlier to see again, and its probes take longer to renew it.
func (f failure) expires() instant { return f.end + evidenceLife + 2*f.took }

// evidence says how patient the calls were that have failed since the latest answer.
type evidence struct {
	ranks []time.Duration // the patience of the most patient ones, in ascending order

	// Strongest is the most patient failure that has not expired, and second takes over when it does.
	strongest, second failure
}

func (e *evidence) add(f failure, weight int) {
	at, _ := slices.BinarySearch(e.ranks, f.patience)
	for range weight {
		e.ranks = slices.Insert(e.ranks, at, f.patience)
	}
	e.ranks = slices.Delete(e.ranks, 0, max(0, len(e.ranks)-failuresToOpen))
	switch {
	case atLeastAsPatient(f.patience, e.strongest.patience):
		e.strongest, e.second = f, failure{}
	case atLeastAsPatient(f.patience, e.second.patience):
		e.second = f
	}
}

// expire drops what is too old.
func (e *evidence) expire(now instant) {
	for e.ranks != nil && now >= e.strongest.expires() {
		if e.second == (failure{}) {
			*e = evidence{}
			return
		}
		e.strongest, e.second = e.second, failure{}
	}
}

// shared returns a patience that enough of the failures had, or zero if there are too few.
func (e *evidence) shared() time.Duration {
	if len(e.ranks) < failuresToOpen {
		return 0
	}
	return e.ranks[0]
}

// patience returns the most that a call may allow and still be like those that have failed.
// One at least as patient must have failed lately, and enough that were half as patient.
func (e *evidence) patience() time.Duration {
	if e.strongest.patience/2 <= e.shared() {
		return e.strongest.patience
	}
	return min(e.shared(), e.strongest.patience)
}

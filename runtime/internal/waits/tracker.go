package waits

import (
	"slices"
	"time"
)

const (
	// keptCohorts is how many of the latest cohorts are kept although they have no call out.
	keptCohorts = 6

	// A slowdown becomes usual once it has lasted as long as the usual was watched before it, within these bounds.
	soonestRelearning = 10 * time.Minute
	latestRelearning  = time.Hour

	// Once the usual rests on plenty of answers, a cohort is learnt only after its probation.
	// Otherwise the first seconds of a mild fault would be learnt before they had added up to an alarm.
	plenty    = 10 * enough
	probation = 5 * time.Second

	// noticeable is the least wait that matters by itself. Shorter ones matter only if they go on.
	noticeable = time.Second
	// lastingCohorts is how many seconds must have such shorter waits, so that one pause of a process is no news.
	lastingCohorts = 3
)

// Tracker holds one method's cohorts. The zero value is ready. It is not safe for concurrent use.
type Tracker struct {
	cohorts []tracked // the oldest first
	usual   usual
	peak    uint64        // the most calls of any cohort that is over
	crowd   uint64        // the most calls that have been out together while all was well
	heard   time.Duration // see [Cohort.heard]; of those that have been dropped
	// slowSince is when the run of cohorts began that were answered, but too late to be learnt. It is zero outside one.
	slowSince time.Duration
}

type tracked struct {
	*Cohort
	learnt bool // or passed over
}

// Reading is what a tracker knows at one moment.
type Reading struct {
	Peak     uint64 // the most calls that began in one second
	InFlight uint64
	Crowd    uint64        // the most that have been in flight while all was well
	Oldest   time.Duration // the oldest of them has been out for at least this long
	Silence  time.Duration // for at least this long, calls have been out and none has had a reply

	Usual     time.Duration // the mean while all was well; zero if that is not known
	LateAfter time.Duration // zero while too few calls have been answered to tell
	Stuck     uint64        // calls in flight that are late
	Unusual   Lateness      // zero unless more calls are late than chance explains
	Calm      int           // the number of latest seconds all of whose calls were answered in time
}

// Lateness describes a run of calls of which many were late.
type Lateness struct {
	Late, Of uint64        // Late includes those that are stuck
	Answered uint64        // those of Late that have been answered
	Wait     time.Duration // their mean
}

// Open begins the cohort of the calls that start from now until end. It learns from those that are
// complete. Since is the start of what readings count as recent.
func (t *Tracker) Open(now, end, since time.Duration) *Cohort {
	c := &Cohort{from: now, to: end}
	if len(t.cohorts) > 0 {
		last := t.cohorts[len(t.cohorts)-1]
		calls := uint64(last.started.Load())
		c.before, t.peak = last.before+calls, max(t.peak, calls)
	}
	t.learn(now, t.Read(now, since))
	t.drop(since)
	c.bars = t.usual.bars()
	t.cohorts = append(t.cohorts, tracked{Cohort: c})
	return c
}

func (t *Tracker) learn(now time.Duration, r Reading) {
	troubled := r.Unusual.Late > 0
	if !troubled && r.Stuck == 0 && t.usual.known {
		t.crowd = max(t.crowd, r.InFlight+1) // with the call that is about to begin
	}
	var out, overtaken uint64 // the latter began before a call that has been learnt
	for i := range t.cohorts {
		c := &t.cohorts[i]
		calls := c.out()
		out += calls
		if calls > 0 {
			continue
		}
		overtaken = out
		switch {
		case c.learnt:
		case t.usual.count >= plenty && now-c.to < probation:
			continue
		case troubled && c.late[bulk].Load() > 0:
			t.passOver(c.Cohort, now)
		default:
			t.usual.learn(c.Cohort)
		}
		c.learnt = true
	}
	if !troubled {
		t.slowSince = 0
	}
	// While many older calls are out, the answers so far may be only the quick ones.
	t.usual.known = t.usual.known || t.usual.count >= enough && float64(overtaken) <= notableShare*t.usual.count
}

// passOver keeps a slowdown out of the usual, until it has lasted so long that it is the usual.
func (t *Tracker) passOver(c *Cohort, now time.Duration) {
	switch {
	case float64(c.failed()) > notableShare*float64(c.answers()):
		t.slowSince = 0
	case t.slowSince == 0:
		t.slowSince = now
	case now-t.slowSince >= min(max(t.slowSince-t.usual.since, soonestRelearning), latestRelearning):
		t.usual, t.slowSince = usual{}, 0
	}
}

// drop forgets the cohorts that no reading needs.
func (t *Tracker) drop(since time.Duration) {
	if len(t.cohorts) < keptCohorts {
		return
	}
	oldestKept := t.cohorts[len(t.cohorts)-keptCohorts+1].from
	t.cohorts = slices.DeleteFunc(t.cohorts, func(c tracked) bool {
		t.heard = max(t.heard, c.heard())
		return c.learnt && c.from < oldestKept && !c.lateSince(since)
	})
}

func (c *Cohort) lateSince(since time.Duration) bool {
	return c.late[bulk].Load() > 0 && time.Duration(c.lastLate.Load()) >= since
}

// Read describes the calls that are out now, and those that have ended since the given time.
func (t *Tracker) Read(now, since time.Duration) Reading {
	bars := t.usual.bars()
	r := Reading{Peak: t.peak, Crowd: t.crowd, Usual: t.usual.mean(), LateAfter: bars[tail].after, Calm: t.calm(tail, now)}
	heard := t.heard
	for _, c := range t.cohorts {
		out := c.out()
		if out > 0 {
			r.Oldest = max(r.Oldest, now-c.to)
		}
		r.InFlight += out
		r.Peak, heard = max(r.Peak, uint64(c.started.Load())), max(heard, c.heard())
	}
	r.Silence = max(0, min(r.Oldest, now-heard))
	if !t.usual.known {
		return r
	}
	for i, bar := range bars {
		r.Unusual = t.lateness(i, bar, now, since)
		if r.Unusual.Late > 0 {
			r.LateAfter, r.Calm = bar.after, t.calm(i, now)
			break
		}
	}
	for _, c := range t.cohorts {
		r.Stuck += c.stuck(r.LateAfter, now)
	}
	return r
}

// stuck returns the number of its calls that are out and certainly late.
func (c *Cohort) stuck(after, now time.Duration) uint64 {
	if now-c.to < max(after, noticeable) {
		return 0
	}
	return c.out()
}

// lateness returns the longest remarkable run of calls that ends with the newest late one. It goes by
// when calls began, so it judges a burst fairly, and a few very old calls neither raise nor hide an alarm.
func (t *Tracker) lateness(which int, bar bar, now, since time.Duration) (found Lateness) {
	var run Lateness
	var end, stuck, failed, micros uint64
	cohorts := 0
	for _, c := range slices.Backward(t.cohorts) {
		out := c.stuck(bar.after, now)
		late := out
		if c.lateSince(since) {
			late += uint64(c.late[which].Load())
			run.Answered += uint64(c.lateAnswers[which].Load())
			micros += c.lateMicros[which].Load()
		}
		if late == 0 {
			continue
		}
		if cohorts == 0 {
			end = c.before + uint64(c.started.Load())
		}
		cohorts++
		stuck, failed = stuck+out, failed+c.failed()
		run.Late, run.Of = run.Late+late, end-c.before
		run.Wait = time.Duration(micros/max(1, run.Answered)) * time.Microsecond
		matters := cohorts >= lastingCohorts || run.Wait >= noticeable || 2*stuck >= run.Late
		if matters && bar.remarkable(run.Late, failed, run.Of) {
			found = run
		}
	}
	return found
}

// calm leaves out the cohorts that are too young to tell.
func (t *Tracker) calm(which int, now time.Duration) (cohorts int) {
	for _, c := range slices.Backward(t.cohorts) {
		switch {
		case c.failed() > 0 || c.late[which].Load() > 0:
			return cohorts
		case c.out() == 0 && now >= c.to && c.answers() > 0:
			cohorts++
		case now-c.to >= noticeable:
			return cohorts
		}
	}
	return cohorts
}

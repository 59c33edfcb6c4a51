package waits

import (
	"math"
	"math/bits"
	"time"
)

const (
	// resolution is the time below which all waits count as the same, since the scheduler's noise dominates there.
	resolution = time.Millisecond
	// bucketCount gives four buckets to each doubling, up to about an hour.
	bucketCount = 4 * 22

	// enough is the number of answers that show what is usual.
	enough = 20
	// memory is the number of cohorts over which a change that is not alarming becomes usual.
	memory = 3600
	// lateFactor is how many times the median a late call takes. The median is rounded up by at most
	// a quarter, so a call that takes ten times the true one is always late.
	lateFactor = 8
)

func bucketOf(d time.Duration) int {
	quarters := uint64(4 * d / resolution)
	doublings := bits.Len64(quarters) - 3
	return min(4*doublings+int(quarters>>doublings)-4, bucketCount-1)
}

// bucketStart returns the shortest time in bucket i.
func bucketStart(i int) time.Duration { return time.Duration(4+i%4) << (i / 4) * resolution / 4 }

// A bar is a time after which a call is late.
type bar struct {
	after     time.Duration // zero while the usual is not known
	share     float64       // of usual calls, that are late by it
	nearlyAll time.Duration // the usual P99
}

// bars are the same for a steady method. An uneven one needs both.
type bars [2]bar

const (
	tail = iota // beyond even the slow calls of a usual day, so a few calls past it are news
	bulk        // far beyond the median, so it is news when many more calls pass it than usually do
)

// usual is the distribution of the times in which the dependency answers.
type usual struct {
	known   bool
	since   time.Duration // when the first of its cohorts began
	count   float64
	buckets [bucketCount]float64

	// The mean is of cohorts in which hardly any call failed or queued. A process that
	// starts in the middle of trouble must not call that usual.
	calmCount, calmSeconds float64
}

func (u *usual) learn(c *Cohort) {
	answers := float64(c.answers())
	if answers == 0 {
		return
	}
	if u.count == 0 {
		u.since = c.from
	}
	const kept = 1 - 1.0/memory
	u.count = kept*u.count + answers
	for i := range u.buckets {
		u.buckets[i] = kept*u.buckets[i] + float64(c.buckets[i].Load())
	}
	if float64(c.failed()+uint64(c.queued.Load())) <= notableShare*answers {
		u.calmCount = kept*u.calmCount + answers
		u.calmSeconds = kept*u.calmSeconds + float64(c.micros.Load())/1e6
	}
}

// mean is zero if it is not known.
func (u *usual) mean() time.Duration {
	if !u.known || u.calmCount < enough/2 {
		return 0
	}
	return max(time.Microsecond, time.Duration(u.calmSeconds/u.calmCount*float64(time.Second)))
}

// exceededBy returns a time that no more than the given share of answers has taken.
func (u *usual) exceededBy(share float64) time.Duration {
	var slower float64
	for i := bucketCount - 1; i >= 0; i-- {
		slower += u.buckets[i]
		if slower > share*u.count {
			return bucketStart(i + 1)
		}
	}
	return resolution
}

// shareAbove errs on the high side, by more when it rests on few answers.
func (u *usual) shareAbove(d time.Duration) float64 {
	slower := 3.0 // with none seen in n, the true share is below 3/n nineteen times in twenty
	for _, count := range u.buckets[bucketOf(d):] {
		slower += count
	}
	return slower / u.count
}

func (u *usual) bars() (b bars) {
	if !u.known {
		return b
	}
	nearlyAll := u.exceededBy(0.01)
	b[bulk].after = lateFactor * u.exceededBy(0.5)
	b[tail].after = max(b[bulk].after, nearlyAll*5/4)
	for i := range b {
		b[i].share, b[i].nearlyAll = u.shareAbove(b[i].after), nearlyAll
	}
	return b
}

const (
	// notableShare is the share of calls that must be late. It is a little under the one in
	// twenty that must never go unnoticed, since any few seconds have some more or fewer.
	notableShare = 0.04
	// surprise is minus the logarithm of a bound on the chance that a usual day gives so many late calls.
	surprise = 10
)

// remarkable reports whether late calls, of all, are too many for a usual day. Together
// with those that have failed, they must be a notable share.
func (b bar) remarkable(late, failed, all uint64) bool {
	share := float64(late) / float64(max(1, late, all))
	if float64(late+failed) < notableShare*float64(all) || share < 2.5*b.share {
		return false
	}
	// This is Chernoff's bound for a binomial distribution.
	divergence := share * math.Log(share/b.share)
	if share < 1 {
		divergence += (1 - share) * math.Log((1-share)/(1-b.share))
	}
	return float64(all)*divergence >= surprise
}

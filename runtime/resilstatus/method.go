package resilstatus

import (
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// This file reads the signs that one method shows. The other files weigh them.

const (
	// window is about the time that [resil.Recent] covers while calls keep coming.
	window = 5 * time.Second
	// several is the fewest calls that are no accident.
	several = 3
	// fewWorkers is the most callers that are given the benefit of the doubt when they all wait without a timeout.
	fewWorkers = 8
	// untimed stands in for the timeout of a method that has none, until its usual latency is known.
	untimed resil.Seconds = 30
)

// method is what a snapshot says of one method's last few seconds.
type method struct {
	resil.Recent
	name                 string
	timeout              resil.Seconds
	breaker, limit, pool string
	mayWait              bool   // it has no timeout, or is declared to wait by design
	adaptive             bool   // its limit is
	held                 uint64 // calls that its breaker holds, those of other methods included
}

func methodOf(m resil.MethodSnapshot, counts *resil.Recent) method {
	return method{
		Recent: *counts, name: m.Method, timeout: m.Timeout, mayWait: m.Timeout == 0 || m.MayWait,
		breaker: m.Breaker, limit: m.Limit, pool: m.Pool,
	}
}

// notable returns n if it is more than a lone mishap among successes, and nearly
// a twentieth of all or more. Otherwise it returns zero.
func notable(n, all uint64) uint64 {
	if n*22 >= all && (n > 1 || n == all) {
		return n
	}
	return 0
}

// notable is for a count of m's attempts.
func (m method) notable(n uint64) uint64 { return notable(n, m.Attempts) }

// failed counts the calls whose callers wanted an answer and got none.
func (m method) failed() uint64 { return m.Unanswered - m.HungUp }

// unserved counts the attempts that failed with a sign of illness or went unanswered, if that is nine in ten.
func (m method) unserved() uint64 {
	n := m.Errors + m.Timeouts + min(m.Abandoned, m.GaveUp)
	if n*10 < m.Attempts*9 {
		return 0
	}
	return n
}

// sent counts the calls in flight that are with the dependency, and not waiting for our own policies.
func (m method) sent() uint64 { return m.InFlight - min(m.InFlight, m.Admitting+m.held) }

// latency is the worse of the two means, since a change takes seconds to show in the longer one.
func (m method) latency() resil.Seconds { return max(m.Latency, m.LatestLatency) }

// slowed reports whether m's attempts take clearly longer than usual.
func (m method) slowed() bool {
	return m.UsualLatency > 0 && m.latency() > 1.5*m.UsualLatency+resil.InSeconds(time.Millisecond)
}

// mayWaitForWork reports whether m could be a consumer's call, which blocks until there is something to do.
// A hang looks the same only if there are few callers, and each waits for its call before it makes another.
func (m method) mayWaitForWork() bool {
	idles := m.Late == nil || m.Late.Answered == 0 || m.Late.Wait >= 1
	return m.mayWait && idles && m.InFlight <= min(m.UsualInFlight, fewWorkers) && m.failed() == 0 && m.QueueWait == 0
}

// late counts the calls that have waited far longer than usual, if there are too many for chance.
func (m method) late() uint64 {
	if m.Late == nil || m.mayWaitForWork() {
		return 0
	}
	return m.Late.Calls
}

// patience is how long calls may be out while nothing shows what is usual.
func (m method) patience() resil.Seconds {
	if m.timeout > 0 {
		return m.timeout
	}
	return untimed
}

// silent reports whether calls have been out for far longer than usual, with no reply to any.
func (m method) silent() bool {
	switch {
	case m.sent() == 0, m.Silence < 1, m.mayWaitForWork():
		return false
	case m.LateAfter == 0 && m.sent() >= several:
		return m.Silence > m.patience()/2 && (!m.mayWait || m.pilingUp())
	case m.LateAfter == 0:
		return !m.mayWait && m.Silence > m.timeout
	case min(m.sent(), m.Stuck) >= several:
		return m.Silence > m.LateAfter
	}
	return m.Silence > max(3, 5*m.LateAfter) // one call in a hundred is slower than usual anyway
}

// pilingUp reports whether calls are still beginning.
func (m method) pilingUp() bool { return m.Span < 2*resil.InSeconds(window) }

// neverKnownToEnd reports whether so many calls have stayed out, ever since the start, that nothing could be learnt.
func (m method) neverKnownToEnd() bool {
	return m.LateAfter == 0 && m.sent() >= several && m.Oldest > m.patience() && m.pilingUp()
}

// queues reports whether callers wait too long, and mostly for a token or a slot.
func (m method) queues() bool {
	switch {
	case m.late() > 0:
		return m.QueueWait > 0 || m.Admitting > 0
	case m.LateAfter == 0 && m.Admitting >= several && m.Oldest > max(1, 8*m.Latency):
		return true
	}
	// The queue may have been there from the start.
	return m.Calls >= several && m.QueueWait > max(0.1, 4*m.Latency)
}

// keepsCalls reports whether the dependency has calls that it is not answering. With a queue ahead of
// it, the sign is that it has far more than the answered ones would account for (Little's law).
func (m method) keepsCalls() bool {
	if m.Stuck == 0 || m.sent() == 0 {
		return false
	}
	accounted := float64(m.Attempts) * float64(m.latency()/min(m.Span, m.Oldest+1))
	return m.Stuck > m.InFlight-m.sent() && m.QueueWait <= m.Latency || float64(m.sent()) > 2*accounted+1
}

// harmedBySlowness counts the calls that the dependency's slowness has kept waiting, failed or put near their timeout.
func (m method) harmedBySlowness() uint64 {
	crowded := m.PoolFull + m.QueueTimeouts
	gaveUp := notable(m.GaveUp-min(m.GaveUp, m.QueueTimeouts), m.Calls)
	switch {
	case m.silent(), m.neverKnownToEnd():
		return m.InFlight
	case m.late() > 0 && (m.slowed() || m.keepsCalls() || !m.queues() && m.Retries < m.Late.Answered/2+1):
		return m.late()
	case gaveUp > 0 && m.QueueWait <= m.Latency && m.Abandoned > 0:
		return gaveUp
	case m.slowed() && m.timeout > 0 && m.Latency > m.timeout/2:
		return crowded + m.Attempts
	case m.slowed(), m.Timeouts*100 > m.Attempts: // the first timeouts come before the mean has moved
		return crowded
	}
	return 0
}

// tooTight counts the attempts that met a timeout which ordinary answers come close to.
func (m method) tooTight() uint64 {
	cut := m.notable(m.Timeouts + m.Overruns)
	// With a known usual, it is the dependency that has changed if that is far from the timeout.
	usuallyClose := m.UsualLatency > m.timeout/2 && (m.NearTimeout > 0 || m.UsualLatency > 0.9*m.timeout)
	nowClose := !m.slowed() && m.NearTimeout*2 >= cut
	if m.timeout > 0 && (usuallyClose || nowClose) && m.Latency < 1.2*m.timeout {
		return cut
	}
	return 0
}

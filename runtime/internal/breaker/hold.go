package breaker

import (
	"container/list"
	"math"
	"time"
)

const (
	// mostHeld bounds the calls that one breaker holds, over all its keys. Further ones are treated as without wait=.
	mostHeld = 10_000

	// A run of failures starts a hold if chance would bring it less often than this, at the usual share of
	// failures. So one failure is enough for a sound dependency, and a dead host among several needs more.
	unlikely = 0.02
	// Until the run is rarer than this, probes follow each other closely, so that chance holds nobody for long.
	certain = 1e-5
	// leastShare stands for a share of failures that is too small to have been measured.
	leastShare = 0.001

	quickProbePause = 30 * time.Millisecond
	// repeatablePause is between probes that can be sent again, and so cost no call.
	repeatablePause = 100 * time.Millisecond
	// Any other probe that fails is a call lost. So the pause before it is a multiple of the outage's age, up to a bound.
	lossFactor       = 8
	longestLossPause = 1500 * time.Millisecond

	// hangProbePause is between probes in a hang, where each stays out for long, and is answered as soon as that ends.
	hangProbePause = 500 * time.Millisecond

	// leastWindow is the fewest held calls that are out at once when they are let go.
	leastWindow = 2
)

// A hold keeps calls back while an outage is young, so that a restart costs none. A held call has not been sent.
//
//	        an unlikely run of passing failures,
//	idle ──   or a hang that opens the breaker  ──▶ holding ── wait has passed ──▶ spent
//	  ▲                                                │                             │
//	  └───── an answer to a call sent since then ──────┴─────────────────────────────┘
//
// While it is holding, it sends one call at a time as a probe. After an answer it lets the rest
// go no faster than they are answered. It is guarded by the circuit's lock.
type hold struct {
	stage Stage
	began instant
	hang  bool // the outage began with timeouts, which are evidence only for some callers
	// The outage's failures, and their share on a usual day. The scope's own figures change with the answers to earlier calls.
	failures   int
	usualShare float64

	repeatable, once list.List // of *waiter, the oldest first
	timer            *time.Timer

	probed        instant // when the latest probe was sent, or failed
	newlyProbed   instant // the same, for calls that had not failed before
	hasRepeatable bool    // such a call has come during this outage

	window, out int // how many calls that were let go may be out, and are
}

// Stage is how far an outage has come, for a breaker that holds calls.
type Stage uint8

// The stages.
const (
	Idle    Stage = iota // nothing shows an outage
	Holding              // it is younger than wait=
	Spent                // it has outlasted that
)

// A waiter is a held call.
type waiter struct {
	again bool          // it has failed before
	queue *list.List    // nil once it is let go
	place *list.Element // in that queue
	fate  fate
	woken chan struct{}
}

// fate is why a held call was let go.
type fate uint8

const (
	timeUp  fate = iota // it can wait no longer, and is judged as any call
	toProbe             // it is sent, to see whether the dependency is back
	resumed             // the dependency is back
	tooLate             // the outage has outlasted the wait
)

// chance returns how likely the run of failures would be on a usual day.
func (h *hold) chance() float64 { return math.Pow(max(leastShare, h.usualShare), float64(h.failures)) }

// failed takes in a failure that may pass.
func (h *hold) failed(all *scope, again bool, now instant) {
	h.failures++
	if h.stage == Idle {
		h.failures, h.usualShare = all.spell.failures, all.usualFailing
	}
	if h.stage == Idle && h.failures > 0 && (h.chance() < unlikely || all.state == Open) {
		h.begin(all, all.spell.first, false)
	}
	h.probed = now
	if !again {
		h.newlyProbed = now
	}
}

// hung takes in that timeouts have opened all, and that the outage is young.
func (h *hold) hung(all *scope, now instant) {
	h.begin(all, all.since, true)
	h.failures, h.probed = 0, now
}

func (h *hold) begin(all *scope, began instant, hang bool) {
	h.stage, h.began, h.hang, h.hasRepeatable = Holding, began, hang, false
	// By Little's law, so many calls are usually out.
	h.window = max(leastWindow, int(all.usual.Typical()/max(time.Microsecond, all.gap)))
}

// busy reports whether the hold needs to hear of every attempt.
func (h *hold) busy() bool { return h.stage != Idle || h.once.Len()+h.repeatable.Len() > 0 }

func (h *hold) add(r *Request) *waiter {
	w := &waiter{again: r.Again, queue: &h.once, woken: make(chan struct{})}
	if r.Repeatable {
		w.queue, h.hasRepeatable = &h.repeatable, true
	}
	w.place = w.queue.PushBack(w)
	return w
}

func (w *waiter) letGo(why fate) {
	w.queue.Remove(w.place)
	w.queue, w.fate = nil, why
	close(w.woken)
}

func first(queue *list.List) *waiter {
	if queue.Len() == 0 {
		return nil
	}
	return queue.Front().Value.(*waiter)
}

// next returns any waiter, or nil. Calls that cannot be sent again go first, as they have had no turn to probe.
func (h *hold) next() *waiter {
	if w := first(&h.once); w != nil {
		return w
	}
	return first(&h.repeatable)
}

// nextProbe returns the waiter who should be the next probe, if there is one, and when.
func (h *hold) nextProbe() (_ *waiter, at instant) {
	if h.hang {
		return h.next(), h.probed + hangProbePause
	}
	repeatableAt := h.probed + repeatablePause
	onceAt := h.probed + min(max(quickProbePause, lossFactor*(h.probed-h.began)), longestLossPause)
	if h.chance() > certain {
		repeatableAt, onceAt = h.probed+quickProbePause, h.probed+quickProbePause
	}
	if h.hasRepeatable {
		// One bad request that is tried over and over must not keep all others waiting.
		onceAt = h.newlyProbed + longestLossPause
	}
	repeatable, once := first(&h.repeatable), first(&h.once)
	if once != nil && (repeatable == nil || onceAt < repeatableAt) {
		return once, onceAt
	}
	return repeatable, repeatableAt
}

// dispatch lets go the waiters whose turn has come. It returns when to call it again, or zero.
func (h *hold) dispatch(wait time.Duration, now instant) (again instant) {
	if h.stage == Holding && now-h.began >= wait {
		h.stage = Spent
	}
	switch h.stage {
	case Idle:
		for w := h.next(); w != nil && h.out < h.window; w = h.next() {
			h.out++
			w.letGo(resumed)
		}
	case Spent:
		why := timeUp
		if h.failures > 1 { // a probe has failed too
			why = tooLate
		}
		for w := h.next(); w != nil; w = h.next() {
			w.letGo(why)
		}
	case Holding:
		w, at := h.nextProbe()
		if w != nil && at <= now {
			h.probed = now
			if !w.again {
				h.newlyProbed = now
			}
			w.letGo(toProbe)
			w, at = h.nextProbe()
		}
		if w != nil {
			return min(max(at, now+quickProbePause), h.began+wait)
		}
	}
	return 0
}

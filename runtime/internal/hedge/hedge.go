// Package hedge decides when a method without a declared delay sends a second attempt beside a late one.
//
// It is told of answers, and of hedges that came back quickly. It keeps one thing true: hedges
// that do not help, as with a costly query or an overload, stay a tiny share of the calls.
package hedge

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/latency"
)

// Credit is counted in hedges.
const (
	// firstCredit is what is risked on finding out whether hedges help.
	firstCredit = 3
	// mostCredit bounds what an overload can be sent after a good run.
	mostCredit = 50
	// reward is for a hedge that came back quickly. So hedging goes on while one in four does.
	reward = 4
	// allowance is for an answer, so that a sick host is found even after the credit has run out.
	allowance = 0.002
)

const (
	// pairShare is the share of answers that come from hedges, from which they are sent in pairs.
	pairShare = 0.125
	// shareAge is the number of answers that this share covers.
	shareAge = 64
)

// Advisor is for one method. The zero value is ready, and it is safe for concurrent use.
type Advisor struct {
	delay  atomic.Int64 // zero while the usual latency is not known
	learnt atomic.Int64 // the millisecond of the latest lesson

	mu    sync.Mutex
	usual latency.Usual
	slow  bool    // the latest answer was
	won   float64 // the share of recent answers that came from a quick hedge
	spent float64 // of firstCredit; negative once more has been earned
}

// Delay returns the time after which an attempt is clearly late, or zero if that is not known.
func (a *Advisor) Delay() time.Duration { return time.Duration(a.delay.Load()) }

// Answered takes in an attempt that was answered at now. A busy method learns from one in each millisecond.
func (a *Advisor) Answered(took time.Duration, now time.Time) {
	millisecond := now.UnixMilli()
	if a.learnt.Load() == millisecond {
		return
	}
	a.learnt.Store(millisecond)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.usual.Learn(took, now)
	a.won -= a.won / shareAge
	// The allowance only ever restores the first credit. More has to be earned by hedges that help.
	if a.spent > 0 {
		a.spent -= allowance
	}
	if a.usual.Known() {
		delay := a.usual.Slow()
		a.delay.Store(int64(delay))
		a.slow = took >= delay
	}
}

// Spend takes the credit for one hedge. It reports false if there is none, or
// if the latest answer was late too, as all are when the whole dependency is slow.
func (a *Advisor) Spend() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.slow || a.spent+1 > firstCredit {
		return false
	}
	a.spent++
	return true
}

// Pairs reports whether two hedges should go out together. A host that gets so many of the calls would often get the
// hedge too, and a balancer that takes its hosts in turn never gives it both.
func (a *Advisor) Pairs() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.won >= pairShare
}

// Won takes in a hedge whose answer came first, and reports whether it was quick.
func (a *Advisor) Won(took time.Duration) (quick bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if took >= a.usual.Slow() {
		return false
	}
	a.won = min(1, a.won+1.0/shareAge)
	a.spent = max(firstCredit-mostCredit, a.spent-reward)
	return true
}

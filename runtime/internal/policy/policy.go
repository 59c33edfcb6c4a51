// Package policy holds a method's resolved numbers, and what follows from them.
// It has no state. Generated code knows these types by their names in package resilimpl.
package policy

import (
	"cmp"
	"reflect"
	"strconv"
	"time"
)

// Policy is all that the annotations say about one method. Generated code
// builds it once for each client. A nil part is not applied. Package directive
// has the defaults and ranges, and finds each part and field by its name.
type Policy struct {
	Timeout  Timeout
	Retry    *Retry
	Hedge    *Hedge
	Breaker  *Breaker
	Limit    *Limit
	Pool     *Pool
	Priority Priority
	Expect   []Matcher
	Stale    *Stale
	Coalesce *Coalesce
	Fallback *Fallback
	Errors   Errors

	// Lasting says that a result outlives the call, and may go on using its context.
	Lasting bool
	// Partial says that a success may lack a part if its context has ended, as a
	// channel does. One that comes after the deadline is then a timeout.
	Partial bool

	// NeverHeld says that the method is there to tell whether the dependency is up, so that wait= would defeat it.
	NeverHeld bool

	// Own lists what was written on the method and not inherited from the
	// interface: "timeout", "retry.attempts", "pool". An own breaker, limit or
	// pool without a name serves this method alone, and live settings for the
	// whole client leave own values as they are.
	Own []string
}

// Percent is a share from 0 to 100.
type Percent float64

// String returns the share as in an annotation.
func (p Percent) String() string {
	if p == NoBudget {
		return "off"
	}
	return strconv.FormatFloat(float64(p), 'f', -1, 64) + "%"
}

// Covers says what a timeout applies to when the result outlives the call.
type Covers uint8

// The extents of a timeout.
const (
	CoversCall Covers = iota // the call; the context ends on return
	CoversOpen               // getting the result; the context ends with the caller's
	CoversAll                // getting and consuming the result
)

// String returns the value of covers=.
func (c Covers) String() string { return [...]string{"call", "open", "all"}[c] }

// Timeout limits the time of a call. The zero value sets no limit.
type Timeout struct {
	Attempt time.Duration
	Total   time.Duration // zero means [Policy.Total]'s default
	Covers  Covers        // applies to [Policy.Lasting] methods alone
	Detach  bool          // the caller leaves at the deadline, whether or not the attempt has returned
	Mode    TimeoutMode
}

// Enforced returns the time after which an attempt is cut, or zero if none is.
func (t Timeout) Enforced() time.Duration {
	if t.Mode == TimeoutObserve {
		return 0
	}
	return t.Attempt
}

// Observed returns the time after which an attempt is only counted, or zero if the timeout is enforced.
func (t Timeout) Observed() time.Duration { return t.Attempt - t.Enforced() }

// Retry repeats attempts that fail with an error in On.
type Retry struct {
	Attempts int // the first included
	Backoff  time.Duration
	Max      time.Duration // zero means 1s, or Backoff if that is larger
	Jitter   Percent
	On       []Matcher
}

// MaxPause returns the cap on the exponential backoff.
func (r Retry) MaxPause() time.Duration { return cmp.Or(r.Max, max(time.Second, r.Backoff)) }

// LongestPause returns the upper bound of pause n, counted from 1.
func (r Retry) LongestPause(n int) time.Duration {
	ceiling := r.MaxPause()
	if r.Backoff > ceiling>>(n-1) {
		return ceiling
	}
	return r.Backoff << (n - 1)
}

// A client's retry budget is the share of its calls that retries and hedges may add.
const (
	DefaultBudget Percent = 10
	NoBudget      Percent = -1 // retries are not rationed
)

// Hedge starts up to Extra more attempts, each when the last has run for Delay.
type Hedge struct {
	Delay time.Duration // zero for an automatic hedge, which finds its own
	Extra int           // zero means [Hedge.Most]'s default
}

// Automatic reports whether h is a hedge that finds its own delay. It may be nil.
func (h *Hedge) Automatic() bool { return h != nil && h.Delay == 0 }

// Most returns the most attempts that it adds. An automatic hedge may add
// two, since the first can meet the sick host again, and it stops where they do not help.
func (h *Hedge) Most() int {
	if h.Automatic() {
		return cmp.Or(h.Extra, 2)
	}
	return cmp.Or(h.Extra, 1)
}

// Stale says when a method's last good answer stands in for a failure.
type Stale struct {
	Age    time.Duration // the oldest answer that is served
	Memory Bytes         // for all of the method's answers
	On     []Matcher     // nil means signs of illness, and our own refusals
}

// Coalesce says that identical calls share their attempts.
type Coalesce struct{}

// Bytes is an amount of memory.
type Bytes int64

// Fallback says when a method's fallbacks run.
type Fallback struct {
	On      []Matcher     // nil means every failure
	Timeout time.Duration // for each fallback; zero means the method's attempt timeout

	// Writes says that a fallback may have had an effect although it failed,
	// so the next one runs only if that failure is in On too.
	Writes bool
}

// Breaker describes a circuit breaker. It is automatic, unless it has the
// settings from Failures to SlowRate, which make it fixed.
type Breaker struct {
	Name string // empty for one that belongs to a client or method

	Failures Percent
	Min      int
	Window   time.Duration
	Cooldown time.Duration
	Probes   int
	Close    Percent
	Slow     time.Duration // zero means that slowness is not judged
	SlowRate Percent

	Wait time.Duration // for an automatic one: how long into an outage calls are held

	On   []Matcher // if set, the only errors that count, beside timeouts
	Keys int       // above zero for one breaker for each key
	Mode BreakerMode
}

// Automatic reports whether the breaker has none of a fixed one's settings.
func (b Breaker) Automatic() bool {
	return b.Failures == 0 && b.Min == 0 && b.Window == 0 && b.Cooldown == 0 && b.Probes == 0 && b.Close == 0 && b.Slow == 0
}

// Equal reports whether two breakers have the same settings. Of error lists, only their presence can be compared.
func (b Breaker) Equal(other Breaker) bool {
	sameLists := (b.On == nil) == (other.On == nil)
	b.On, other.On = nil, nil
	return sameLists && reflect.DeepEqual(b, other)
}

// Pool describes a bulkhead.
type Pool struct {
	Name     string // empty for one that belongs to a client or method
	Size     int
	Queue    int
	Wait     time.Duration
	Reserve  Percent // the share of slots that low-priority calls may not take
	Adaptive bool
	Each     int // above zero, the most that one key may have in flight or queued
}

// Limit describes a token bucket that gains Rate tokens in each Per.
type Limit struct {
	Name  string // empty for one that belongs to a client or method
	Rate  float64
	Per   time.Duration
	Burst int // zero means one second's tokens, at least 1
	Wait  time.Duration
	Keys  int // above zero for one bucket for each key

	Adaptive bool // it has no rate but the one that the dependency's answers show
}

// PerSecond returns the rate in tokens a second, or zero if it is adaptive.
func (l Limit) PerSecond() float64 {
	if l.Adaptive {
		return 0
	}
	return l.Rate / l.Per.Seconds()
}

// Capacity returns the size of the bucket, or zero if that follows an adaptive rate.
func (l Limit) Capacity() int {
	if l.Adaptive {
		return l.Burst
	}
	return cmp.Or(l.Burst, max(1, int(l.PerSecond())))
}

// Equal reports whether two limits admit the same calls, however they are written.
func (l Limit) Equal(other Limit) bool {
	return l.PerSecond() == other.PerSecond() && l.Capacity() == other.Capacity() &&
		l.Wait == other.Wait && l.Keys == other.Keys
}

// MaxAttempts returns the most attempts that one call can make, beside those that fail while its
// breaker holds calls. A hedge counts as one of a retry's attempts, and a retry as one of a hedge's.
func (p Policy) MaxAttempts() int {
	most := 1
	if p.Retry != nil {
		most = p.Retry.Attempts
	}
	if p.Hedge != nil {
		most = max(most, 1+p.Hedge.Most())
	}
	return most
}

// Hold returns how long the breaker may hold a call back. One that can get an answer elsewhere is not held.
func (p Policy) Hold() time.Duration {
	if p.Breaker == nil || p.NeverHeld || p.Stale != nil || p.Fallback != nil {
		return 0
	}
	return p.Breaker.Wait
}

// Total returns the limit on all attempts of a call together, or zero if there
// is none. Unless it is given, it is what all attempts, pauses and waits could take.
func (p Policy) Total() time.Duration {
	if p.Timeout.Mode == TimeoutObserve {
		return 0
	}
	return cmp.Or(p.Timeout.Total, p.Longest())
}

// Longest returns what all attempts, pauses and waits could take if no total
// cut them short, or zero if attempts have no timeout.
func (p Policy) Longest() time.Duration {
	longest := p.Timeout.Enforced()
	if longest == 0 {
		return 0
	}
	if p.Limit != nil {
		longest += p.Limit.Wait
	}
	if p.Pool != nil && p.Pool.Queue > 0 {
		longest += p.Pool.Wait
	}
	oneAttempt := longest
	longest += p.Hold()
	for n := 1; n < p.MaxAttempts(); n++ {
		if p.Retry != nil && n < p.Retry.Attempts {
			longest += min(p.Retry.LongestPause(n)+oneAttempt, Forever-longest)
		} else {
			longest += p.Hedge.Delay
		}
	}
	return longest
}

// FallbackTimeout returns the time that each fallback gets, or zero if it has no limit.
func (p Policy) FallbackTimeout() time.Duration {
	if p.Fallback != nil && p.Fallback.Timeout > 0 {
		return p.Fallback.Timeout
	}
	return p.Timeout.Enforced()
}

// Century is as good as [Forever], and can be added to a time without overflowing.
const Century = 100 * 365 * 24 * time.Hour

// Forever is longer than any wait.
const Forever time.Duration = 1<<63 - 1

package breaker

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/keys"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// State is the state of a circuit. The states are in order from best to worst.
type State uint8

// The states.
const (
	Closed   State = iota
	HalfOpen       // a fixed breaker is probing, or an automatic one is limiting concurrency
	Open
)

// String returns the state's name in the manual.
func (s State) String() string { return [...]string{"closed", "half-open", "open"}[s] }

// A Listener hears what happens to a breaker.
type Listener interface {
	// Changed is called under the lock that orders a circuit's changes, so it should only queue them.
	// The reason is empty unless the state has become worse.
	Changed(from, to State, reason string)
	// Flush is called when that lock is free again.
	Flush()
	// KeysShare is called about once a minute while keys share a circuit, with no lock held.
	KeysShare()
}

// Breaker is safe for concurrent use.
type Breaker struct {
	listener Listener
	config   atomic.Pointer[policy.Breaker]
	openings atomic.Uint64
	held     atomic.Uint64 // calls, ever
	holding  atomic.Int64  // and now
	lastHeld atomic.Pointer[time.Time]

	// latest is the circuit that the table gave last, unless keys share that. Most connections
	// have one server, and so need not wait for the lock. Only a search of the table can evict it.
	latest atomic.Pointer[circuit]

	mu    sync.Mutex
	keyed *keys.Table[*circuit]
}

// New returns a closed breaker.
func New(config policy.Breaker, listener Listener) *Breaker {
	b := &Breaker{listener: listener}
	b.config.Store(&config)
	b.keyed = keys.NewTable(b.newCircuit)
	return b
}

// Configure applies new settings. Counts are kept unless the kind or the window
// changes, and an open circuit stays open. The caller flushes the listener.
func (b *Breaker) Configure(config policy.Breaker, now time.Time) {
	if b.config.Load().Equal(config) {
		return
	}
	b.config.Store(&config)
	for _, c := range b.circuits() {
		c.configure(&config, now)
	}
}

// A Request describes an attempt that asks to start.
type Request struct {
	Key  uint64
	Lane int // a small number from zero, for its method

	// Allowed is the time that the wrapper will give the attempt, or zero if it cuts nothing.
	Allowed time.Duration
	// WaitsByDesign says that running out of time is no failure, as for a long poll.
	WaitsByDesign bool
	// Scarce says that the attempt holds one of a few connections, so that only one probe may be out at a time.
	Scarce bool
	// Slides says that Allowed starts again whenever the attempt makes progress, so that its age shows nothing.
	Slides bool
	// RunsCaller says that the attempt runs the caller's own code, so that its being overdue shows nothing.
	RunsCaller bool

	// MaxHold is the longest that the call may be held, and TimeLeft all the time that it has.
	MaxHold, TimeLeft time.Duration
	// Repeatable says that the call would be sent again after a failure, and Again that it has had one.
	Repeatable, Again bool
}

// A Decision answers a [Request].
type Decision struct {
	Admitted bool
	Held     bool          // time has passed, and the caller may have left
	Pause    time.Duration // how long a refusal should take: see [pacer]
}

// caller returns what the request shows of its patience.
func (r *Request) caller(ctx context.Context, now time.Time) caller {
	c := caller{patience: cmp.Or(r.Allowed, policy.Forever), openEnded: true}
	if deadline, ok := ctx.Deadline(); ok {
		c = caller{patience: max(1, min(c.patience, deadline.Sub(now)))}
	}
	return c
}

// Admit decides whether an attempt may start for the caller whose context is ctx, and if so fills in p, which must be zero.
func (b *Breaker) Admit(ctx context.Context, r *Request, now time.Time, p *Permit) Decision {
	c := b.circuitOf(r.Key, now)
	p.circuit, p.start, p.auto = c, now, c.calm.Load()
	if p.auto != nil {
		return Decision{Admitted: true}
	}
	d := c.admit(ctx, r, p)
	if !d.Admitted {
		*p = Permit{}
	}
	return d
}

func (b *Breaker) circuitOf(key uint64, now time.Time) *circuit {
	if c := b.latest.Load(); c != nil && c.key == key {
		c.lastUsed.Store(now.UnixNano())
		return c
	}
	size := b.config.Load().Keys
	if size == 0 {
		return b.keyed.Shared()
	}
	b.mu.Lock()
	c, warn := b.keyed.Get(key, size, now)
	c.lastUsed.Store(now.UnixNano())
	b.remember(c, key)
	b.mu.Unlock()
	if warn {
		b.listener.KeysShare()
	}
	return c
}

// remember makes c the latest circuit. It needs the lock.
func (b *Breaker) remember(c *circuit, key uint64) {
	switch {
	case c == b.keyed.Shared():
		c = nil
	case c.key != key: // it is new, so nobody is reading that
		c.key = key
	}
	b.latest.Store(c)
}

func (b *Breaker) circuits() []*circuit {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.keyed.All()
}

// Status describes a circuit.
type Status struct {
	State       State
	Since       time.Time // zero if the state has never changed
	OutageBegan time.Time // when it stopped being closed, short spells aside; zero while it is closed
	NextProbe   time.Time // zero unless it is open
	Limit       float64   // on attempts in flight, while an automatic circuit sees an overload
	OpenLanes   []int     // in order, if it is open for these lanes alone

	attempts, failed, slow float64
}

// Snapshot describes a breaker. With keys, Status is that of the circuit that
// has been in the worst state for longest, and the rates cover all.
type Snapshot struct {
	Status
	FailureRate, SlowRate float64
	Openings, Held        uint64
	Holding               int
	LastHeld              time.Time // when a call was last let go from a hold
	Keys, OpenKeys        int
	Overflows             uint64 // attempts whose key had to share a circuit
}

// Snapshot may notice that a state has ended. The caller flushes the listener.
func (b *Breaker) Snapshot(now time.Time) (s Snapshot) {
	var attempts, failed, slow float64
	for i, c := range b.circuits() {
		status := c.status(now)
		if i == 0 || status.State > s.State || status.State == s.State && status.Since.Before(s.Since) {
			s.Status = status
		}
		if status.State == Open && b.config.Load().Keys > 0 {
			s.OpenKeys++
		}
		attempts, failed, slow = attempts+status.attempts, failed+status.failed, slow+status.slow
	}
	if attempts > 0 {
		s.FailureRate, s.SlowRate = failed/attempts, slow/attempts
	}
	s.Held, s.Holding = b.held.Load(), int(b.holding.Load())
	if last := b.lastHeld.Load(); last != nil {
		s.LastHeld = *last
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	s.Openings, s.Keys, s.Overflows = b.openings.Load(), b.keyed.Len(), b.keyed.Overflows()
	return s
}

// Package breaker is a circuit breaker of either kind: automatic, which needs
// no numbers, or fixed. It has one circuit, or one for each key.
//
// Callers sort their attempts into lanes, which are small numbers from zero. An
// automatic breaker judges all lanes together, and also each by itself.
//
// The package never reads the clock: an attempt ends at the time of its
// admission plus what it took.
package breaker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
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
	// Flush is called whenever that lock is free again, so it should be quick if nothing has changed.
	Flush()
	// KeysShare is called about once a minute while keys share a circuit, with no lock held.
	KeysShare()
}

// Breaker is safe for concurrent use.
type Breaker struct {
	listener Listener
	config   atomic.Pointer[policy.Breaker]
	openings atomic.Uint64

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

// A Permit is an admitted attempt's claim on a circuit. The zero value reports to nobody.
type Permit struct {
	circuit *circuit
	start   time.Time
	phase   *phase     // of a fixed circuit
	place   *time.Time // among that phase's probes, if it is one

	auto     *automatic
	lane     *lane
	allowed  time.Duration // by its timeout and its caller's deadline; zero without a timeout
	probe    bool          // the lane was open
	seen     bool          // the lane did not overlook it
	out      bool          // it is counted as in flight
	inFlight int           // in its lane when it started, itself included
}

// Admit reports whether an attempt may start, and if so fills in p, which must be zero.
// If not, the caller should hold back its refusal for pause: see [pacer].
func (b *Breaker) Admit(key uint64, lane int, now time.Time, p *Permit) (ok bool, pause time.Duration) {
	c := b.keyed.Shared()
	if size := b.config.Load().Keys; size > 0 {
		c = b.circuitOf(key, size, now)
	}
	if p.circuit, p.start, p.auto = c, now, c.auto.Load(); p.auto != nil {
		if p.lane = p.auto.find(lane); p.lane != nil && p.lane.overlooks(now) {
			return true, 0
		}
	}
	if ok, pause = c.admit(lane, p); !ok {
		*p = Permit{}
	}
	return ok, pause
}

// Started says that the attempt began at now, after any wait for a token or a slot, for the
// caller whose context is ctx. Its timeout is zero if it has none, and so may wait by design.
// If it runs the caller's own code, its being out for long is no sign of a hang.
func (p *Permit) Started(ctx context.Context, now time.Time, timeout time.Duration, runsCaller bool) {
	if p.start, p.allowed = now, timeout; !p.seen {
		return
	}
	if deadline, ok := ctx.Deadline(); ok && timeout > 0 {
		p.allowed = max(1, min(timeout, deadline.Sub(now)))
	}
	if runsCaller {
		timeout = 0
	}
	p.circuit.mu.Lock()
	defer p.circuit.mu.Unlock()
	p.auto.all.start(now)
	p.lane.start(now)
	p.lane.timeout, p.out, p.inFlight = timeout, true, p.lane.inFlight
}

// Opened says that the attempt has returned a stream, which reports when it ends. It is no longer waiting.
func (p *Permit) Opened() {
	if p.seen {
		p.circuit.mu.Lock()
		defer p.circuit.mu.Unlock()
		p.auto.ended(p)
	}
}

// Report says how the attempt ended. It is called once.
func (p *Permit) Report(r health.Report) {
	if p.phase != nil || p.auto != nil && (p.seen || r.Verdict != health.Healthy || p.lane.glanced.Load() == 0) {
		p.circuit.report(p, r)
	}
}

func (b *Breaker) circuitOf(key uint64, size int, now time.Time) *circuit {
	b.mu.Lock()
	c, warn := b.keyed.Get(key, size, now)
	c.lastUsed = now
	b.mu.Unlock()
	if warn {
		b.listener.KeysShare()
	}
	return c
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
	Openings              uint64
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
	b.mu.Lock()
	defer b.mu.Unlock()
	s.Openings, s.Keys, s.Overflows = b.openings.Load(), b.keyed.Len(), b.keyed.Overflows()
	return s
}

//go:build go1.26

package resilimpl_test

import (
	"context"
	"flag"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilarg"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

var (
	soakCalls = flag.Int("soak.calls", 20_000, "the number of calls in TestSoak")
	soakSeed  = flag.Uint64("soak.seed", 1, "the seed of TestSoak's faults")
)

const (
	soakWorkers  = 200
	soakPoolSize = 40 // settings only ever shrink it
)

// soak is a client whose methods share one pool, breaker and limit.
type soak struct {
	read, write, detached, hedged, stream resilimpl.Method

	automatic bool // the breaker is, unless settings make it fixed; the dependency then has outages
	start     time.Time

	running, invoked, opened, closed, made atomic.Int64
}

func soakBreaker() *resilimpl.Breaker {
	return &resilimpl.Breaker{Failures: 40, Min: 10, Window: 100 * ms, Cooldown: 10 * ms, Probes: 5, Close: 60, Keys: 4}
}

func (s *soak) declare(d *resilimpl.Declaration) {
	base := resilimpl.Policy{
		Timeout: within(20 * ms), Expect: []resilimpl.Matcher{resilimpl.Is(errNotFound)},
		Breaker: soakBreaker(),
		Pool:    &resilimpl.Pool{Size: soakPoolSize, Queue: 20, Wait: 10 * ms, Reserve: 20, Each: 15},
		Limit:   &resilimpl.Limit{Rate: 8000, Per: time.Second, Burst: 50, Wait: 2 * ms},
	}
	if s.automatic {
		base.Breaker = &resilimpl.Breaker{Keys: 4}
	}
	with := func(change func(*resilimpl.Policy)) resilimpl.Policy {
		p := base
		change(&p)
		return p
	}
	retry := &resilimpl.Retry{Attempts: 3, Backoff: ms, Jitter: 50, On: []resilimpl.Matcher{resilimpl.Is(errBusy), resil.Transient}}
	s.read = d.Method("Read", with(func(p *resilimpl.Policy) { p.Retry, p.Fallback = retry, &resilimpl.Fallback{} }))
	s.write = d.Method("Write", with(func(p *resilimpl.Policy) {
		p.Fallback = &resilimpl.Fallback{Writes: true, On: []resilimpl.Matcher{resil.Rejected}}
	}))
	s.detached = d.Method("Detached", with(func(p *resilimpl.Policy) {
		p.Retry, p.Timeout.Detach, p.Timeout.Covers, p.Lasting = retry, true, resilimpl.CoversOpen, true
	}))
	s.hedged = d.Method("Hedged", with(func(p *resilimpl.Policy) {
		p.Hedge, p.Timeout.Covers, p.Lasting = &resilimpl.Hedge{Delay: 2 * ms, Extra: 2}, resilimpl.CoversAll, true
	}))
	s.stream = d.Method("Stream", with(func(p *resilimpl.Policy) { p.Retry, p.Timeout.Covers, p.Lasting = retry, resilimpl.CoversAll, true }))
}

type soakBody struct {
	io.Reader
	close func()
}

func (b soakBody) Close() error { b.close(); return nil }

// dependency misbehaves as the seed and the attempt's number say.
func (s *soak) dependency(t *testing.T, seed uint64) action {
	var attempts atomic.Uint64
	return func(ctx context.Context) (int, error) {
		s.invoked.Add(1)
		defer s.running.Add(-1)
		if n := s.running.Add(1); n > soakPoolSize {
			t.Errorf("%d attempts run in a pool of %d", n, soakPoolSize)
		}
		down := s.automatic && time.Since(s.start)%(1500*ms) > 700*ms
		switch roll := rand.NewPCG(seed, attempts.Add(1)).Uint64() % 100; {
		case down && roll < 70:
			return 0, io.ErrUnexpectedEOF
		case down:
			<-ctx.Done()
			return 0, ctx.Err()
		case roll < 2:
			panic("injected")
		case roll < 5:
			return ignoring(50*ms, succeeds)(ctx)
		case roll < 10:
			<-ctx.Done() // a long timer would stay in the bubble's heap, and look like a leak
			return 0, ctx.Err()
		case roll < 30:
			return 0, errBusy
		case roll < 35:
			return 0, errNotFound
		default:
			return takes(time.Duration(roll%4) * ms)(ctx)
		}
	}
}

func (s *soak) call(t *testing.T, random *rand.Rand) {
	s.made.Add(1)
	ctx, cancel := context.WithCancel(resil.WithPriority(context.Background(), resil.Priority(random.IntN(3)-1)))
	defer cancel()
	if random.IntN(10) == 0 {
		defer time.AfterFunc(time.Duration(random.IntN(5))*ms, cancel).Stop()
	}
	defer time.Sleep(time.Duration(random.IntN(40)) * ms)
	defer func() {
		if p := recover(); p != nil && p != "injected" {
			panic(p)
		}
	}()
	key := resilarg.KeyOf(random.IntN(6))
	keyed := func(m resilimpl.Method) resilimpl.Method { return m.PoolKey(key).BreakerKey(key) }
	do := s.dependency(t, random.Uint64())
	open := func(ctx context.Context) (io.ReadCloser, error) {
		if _, err := do(ctx); err != nil {
			return nil, err
		}
		s.opened.Add(1)
		return hold(ctx, soakBody{strings.NewReader("x"), func() { s.closed.Add(1) }}), nil
	}
	var result io.ReadCloser
	switch random.IntN(5) {
	case 0:
		_, _ = resilimpl.Call(ctx, keyed(s.read), do, succeeds)
	case 1:
		writes := 0
		defer func() {
			if writes > 1 {
				t.Errorf("a write ran %d times", writes)
			}
		}()
		_, _ = resilimpl.Call(ctx, keyed(s.write),
			func(ctx context.Context) (int, error) { writes++; return do(ctx) },
			func(context.Context) (int, error) { writes++; return 0, nil })
	case 2:
		result, _ = resilimpl.CallAsync(ctx, keyed(s.detached), open)
	case 3:
		result, _ = resilimpl.CallAsync(ctx, keyed(s.hedged), open)
	case 4:
		result, _ = resilimpl.Call(ctx, keyed(s.stream), open)
	}
	if result != nil {
		_ = result.Close()
	}
}

func (s *soak) reconfigure(reg *resil.Registry, random *rand.Rand) {
	size, failures := soakPoolSize-random.IntN(20), resilimpl.Percent(20+random.IntN(30))
	fixed := !s.automatic || random.IntN(100) == 0
	configure(reg, func(p *resilimpl.Policy) {
		if p.Pool != nil && p.Pool.Name == "C" {
			p.Pool = new(*p.Pool)
			p.Pool.Size = size
		}
		if p.Breaker != nil && p.Breaker.Name == "C" && fixed {
			p.Breaker = soakBreaker()
			p.Breaker.Name = "C"
			p.Breaker.Failures = failures
		}
		p.Timeout.Attempt = time.Duration(10+random.IntN(20)) * ms
		if random.IntN(4) == 0 {
			p.Retry, p.Hedge = nil, nil
		}
	})
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// TestSoak runs on the fake clock, whose bubble also fails if a goroutine is left.
func TestSoak(t *testing.T) {
	bubble(t, "automatic breaker", func(t *testing.T) { runSoak(t, true) })
	bubble(t, "fixed breaker", func(t *testing.T) { runSoak(t, false) })
}

func runSoak(t *testing.T, automatic bool) {
	reg := newRegistry()
	s := must(resilimpl.Register(reg, "C", func(s *soak, d *resilimpl.Declaration) {
		s.automatic, s.start = automatic, time.Now()
		s.declare(d)
	}))
	round := func(number uint64, calls int) (heap int64) {
		var workers sync.WaitGroup
		for worker := range uint64(soakWorkers) {
			workers.Go(func() {
				random := rand.New(rand.NewPCG(*soakSeed, number*soakWorkers+worker))
				for range calls / soakWorkers {
					s.call(t, random)
					if worker == 0 {
						s.reconfigure(reg, random)
					}
				}
			})
		}
		workers.Wait()
		time.Sleep(time.Minute) // for the detached attempts
		return liveHeap()
	}
	warm := round(0, *soakCalls/5)
	growth := round(1, *soakCalls-*soakCalls/5) - warm

	snapshot := reg.Snapshot()
	var calls, attempts, expected uint64
	outcomes := make(map[string]uint64)
	for _, m := range snapshot.Methods {
		calls, attempts = calls+m.Calls, attempts+m.Attempts
		expected += m.Retries + m.Hedges
		for outcome, n := range m.Outcomes {
			outcomes[outcome] += n
		}
	}
	equal(t, "calls", calls, uint64(s.made.Load()))
	equal(t, "attempts", attempts, uint64(s.invoked.Load()))
	if attempts > calls+expected {
		t.Errorf("%d attempts from %d calls and %d retries and hedges", attempts, calls, expected)
	}
	equal(t, "results closed", s.closed.Load(), s.opened.Load())
	pool := snapshot.Pools[0]
	equal(t, "in flight, queued and keys", [3]int{pool.InFlight, pool.Queued, pool.Keys}, [3]int{})
	for outcome, n := range outcomes {
		if n == 0 && outcome != resil.OutcomeStale.String() { // that is package resilreuse's
			t.Errorf("no call ended as %s, so the soak does not cover it", outcome)
		}
	}
	if growth > 256<<10 {
		t.Errorf("the heap grew by %d bytes", growth)
	}
	t.Logf("%d calls, %d attempts, heap growth %d bytes, outcomes %v", calls, attempts, growth, outcomes)
}

//go:build go1.26

package simulation

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilarg"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// timeout is what every method of a day has.
const timeout = 10 * second

// A habit is how one kind of caller waits.
type habit struct {
	Share    float64
	Patience time.Duration // for all of a task's calls together; zero for no end
	HangsUp  bool          // it cancels then, and shows no deadline
}

// A day is a dependency, its fault and its callers. Each task makes its calls one after another, and ends at the first failure.
type day struct {
	service
	fault
	Seed   uint64
	Length time.Duration

	Rate     float64 // tasks a second, which arrive at random
	FanOut   int     // more tasks, which all start with the fault
	Job      int     // more again, which Loops work through from the start
	Loops    int
	Calls    int // of each task
	Habits   []habit
	Writes   float64 // the share of calls that may not be repeated
	Methods  int     // of each of the two kinds
	Replicas int
	Tenants  int
}

// A guard is the directives for all methods, and the further ones for reads.
type guard struct{ all, reads []string }

// A call is what one caller got.
type call struct {
	request  int
	habit    int
	write    bool
	at, took time.Duration
	patience time.Duration // how long it would really have waited
	err      error
	sent     int
}

// served does not count an answer that came after its caller's time was up, as one from a deaf client can.
func (c call) served() bool { return c.err == nil && c.took <= c.patience }

// A record is what happened on a day.
type record struct {
	calls     []call
	peak      int // the most requests at the dependency at once
	snapshots []resil.Snapshot
}

// replica is one process's client, declared as generated code would.
type replica struct {
	registry      *resil.Registry
	reads, writes []resilimpl.Method
	hedged        bool
}

func newReplica(t *testing.T, g guard, methods int) *replica {
	registry := resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)))
	all := append([]string{"timeout " + timeout.String()}, g.all...)
	read, write := policytest.Of(slices.Concat(all, g.reads)...), policytest.Of(all...)
	if read.Retry != nil {
		read.Retry.On = []resilimpl.Matcher{resil.Transient}
	}
	r, err := resilimpl.Register(registry, "C", func(r *replica, d *resilimpl.Declaration) {
		for i := range methods {
			r.reads = append(r.reads, d.Method("Read"+string(rune('A'+i)), read))
			r.writes = append(r.writes, d.Method("Write"+string(rune('A'+i)), write))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	r.registry, r.hedged = registry, read.Hedge != nil
	return r
}

// stage is a day that is being played.
type stage struct {
	day
	dependency *dependency
	replicas   []*replica

	mu    sync.Mutex
	calls []call
}

func (d day) play(t *testing.T, g guard) (r record) {
	d.Usual, d.Spread, d.Calls = cmp.Or(d.Usual, 20*ms), cmp.Or(d.Spread, 0.2), max(1, d.Calls)
	if d.Habits == nil {
		d.Habits = []habit{{Share: 1}}
	}
	synctest.Test(t, func(t *testing.T) {
		s := &stage{day: d, dependency: newDependency(d.service, d.fault, d.Seed)}
		for range max(1, d.Replicas) {
			s.replicas = append(s.replicas, newReplica(t, g, max(1, d.Methods)))
		}
		s.traffic()
		for _, replica := range s.replicas {
			r.snapshots = append(r.snapshots, replica.registry.Snapshot())
		}
		time.Sleep(24 * time.Hour) // for the hedges that a deaf client still has out
		s.dependency.mu.Lock()
		defer s.dependency.mu.Unlock()
		for _, c := range s.calls {
			c.sent = s.dependency.sent[c.request]
			r.calls = append(r.calls, c)
		}
		r.peak = s.dependency.peak
	})
	return r
}

func (s *stage) traffic() {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	for loop := range s.Loops {
		tasks.Go(func() {
			for task := loop; task < s.Job; task += s.Loops {
				s.task(task)
			}
		})
	}
	for i := range s.FanOut {
		tasks.Go(func() {
			time.Sleep(s.From + time.Duration(i+1)*time.Microsecond)
			s.task(s.Job + i)
		})
	}
	arrivals := rand.New(rand.NewPCG(s.Seed, 1))
	for task := s.Job + s.FanOut; s.Rate > 0 && time.Since(s.dependency.start) < s.Length; task++ {
		tasks.Go(func() { s.task(task) })
		time.Sleep(1 + time.Duration(arrivals.ExpFloat64()/s.Rate*float64(second)))
	}
}

func (s *stage) task(number int) {
	chance := rand.New(rand.NewPCG(s.Seed+1<<32, uint64(number)))
	kind, draw := 0, chance.Float64()
	for kind < len(s.Habits)-1 && draw >= s.Habits[kind].Share {
		draw -= s.Habits[kind].Share
		kind++
	}
	h, began := s.Habits[kind], time.Now()
	ctx, leave := h.context()
	defer leave()
	replica, tenant := s.replicas[chance.IntN(len(s.replicas))], number%max(1, s.Tenants)
	for n := range s.Calls {
		c := call{request: number*s.Calls + n, habit: kind, write: chance.Float64() < s.Writes, at: time.Since(s.dependency.start), patience: timeout}
		if h.Patience > 0 {
			c.patience = min(timeout, h.Patience-time.Since(began))
		}
		method, do := replica.reads[chance.IntN(len(replica.reads))], resilimpl.Do
		if c.write {
			method = replica.writes[chance.IntN(len(replica.writes))]
		} else if replica.hedged {
			do = resilimpl.DoAsync
		}
		c.err = do(ctx, method.LimitKey(resilarg.KeyOf(tenant)), func(ctx context.Context) error { return s.dependency.serve(ctx, c.request, tenant) })
		s.note(c)
		if c.err != nil {
			return
		}
	}
}

func (s *stage) note(c call) {
	c.took = time.Since(s.dependency.start) - c.at
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, c)
}

func (h habit) context() (context.Context, context.CancelFunc) {
	if h.Patience > 0 && !h.HangsUp {
		return context.WithTimeout(context.Background(), h.Patience)
	}
	ctx, cancel := context.WithCancel(context.Background())
	if h.Patience == 0 {
		return ctx, cancel
	}
	timer := time.AfterFunc(h.Patience, cancel)
	return ctx, func() {
		timer.Stop()
		cancel()
	}
}

// count returns the number of calls of which holds is true.
func (r record) count(holds func(call) bool) (n float64) {
	for _, c := range r.calls {
		if holds(c) {
			n++
		}
	}
	return n
}

func atMost(t *testing.T, what string, got, want float64) {
	t.Helper()
	t.Logf("%s = %.4g", what, got)
	if !(got <= want) {
		t.Errorf("want at most %.4g", want)
	}
}

func atLeast(t *testing.T, what string, got, want float64) {
	t.Helper()
	t.Logf("%s = %.4g", what, got)
	if !(got >= want) {
		t.Errorf("want at least %.4g", want)
	}
}

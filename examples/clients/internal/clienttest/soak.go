package clienttest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/resilgen/resilgen/runtime/resil"
)

const (
	soakCalls   = 10_000
	soakCallers = 8
	soakLimit   = 5 * time.Minute
	// keptContexts is how many of its first calls under covers=open a caller holds on to until it ends.
	keptContexts = 16
)

// Soak makes 10,000 calls under one context that never ends, and fails its test
// if a goroutine, a connection or a pool slot is left, or if children of that context pile up.
// Some of the calls have to be retried or hedged, and without hedges some have to fail.
type Soak struct {
	Registry *resil.Registry
	// Calls are made in turn, from several goroutines.
	Calls []func(context.Context) error
	// Connections closes the client's idle connections, and counts those that remain.
	Connections func() int
	// UntilDeadline names the methods whose contexts last until their deadlines,
	// because the end of their results cannot be seen. All other timeouts are
	// set to an hour, so that no deadline can clear a leak away.
	UntilDeadline []string
}

// Run makes the calls and looks for what they have left.
func (s Soak) Run(t *testing.T) {
	t.Helper()
	setTimeouts(t, s.Registry, func(method string) time.Duration {
		if slices.Contains(s.UntilDeadline, method) {
			return 2 * time.Second
		}
		return time.Hour
	})
	before := goleak.IgnoreCurrent()
	ctx := newParent()
	made, failed := s.call(ctx)

	var repeated, hedges uint64
	for _, method := range s.Registry.Snapshot().Methods {
		repeated += method.Retries + method.Hedges
		hedges += method.Hedges
	}
	t.Logf("%d calls, %d failed, %d retries and hedges", made, failed, repeated)
	if made < soakCalls || failed == 0 && hedges == 0 || failed > made/4 || repeated == 0 {
		t.Fatalf("want %d calls within %v, with a few failures and repeats among them", soakCalls, soakLimit)
	}

	Eventually(t, func() error {
		left := []error{leftOver(int(ctx.children.Load())-keptContexts, "contexts"), leftOver(s.Connections(), "connections")}
		for _, pool := range s.Registry.Snapshot().Pools {
			left = append(left, leftOver(pool.InFlight+pool.Queued, "slots of pool "+pool.Name))
		}
		if err := errors.Join(left...); err != nil {
			return err
		}
		return goleak.Find(before)
	})
}

func (s Soak) call(ctx context.Context) (made, failed int64) {
	var next, done, failures atomic.Int64
	var callers sync.WaitGroup
	deadline := time.Now().Add(soakLimit)
	for range soakCallers {
		callers.Go(func() {
			for n := next.Add(1); n <= soakCalls && time.Now().Before(deadline); n = next.Add(1) {
				if s.Calls[int(n)%len(s.Calls)](ctx) != nil {
					failures.Add(1)
				}
				done.Add(1)
			}
		})
	}
	callers.Wait()
	return done.Load(), failures.Load()
}

func leftOver(count int, what string) error {
	if count <= 0 {
		return nil
	}
	return fmt.Errorf("%d %s are left over", count, what)
}

// parent is a context that could end but never does. Package context attaches
// children to it through AfterFunc, which lets it count them.
type parent struct {
	context.Context
	done     chan struct{}
	children atomic.Int64
}

func newParent() *parent { return &parent{Context: context.Background(), done: make(chan struct{})} }

func (p *parent) Done() <-chan struct{} { return p.done }

func (p *parent) AfterFunc(func()) (stop func() bool) {
	p.children.Add(1)
	var stopped atomic.Bool
	return func() bool {
		first := stopped.CompareAndSwap(false, true)
		if first {
			p.children.Add(-1)
		}
		return first
	}
}

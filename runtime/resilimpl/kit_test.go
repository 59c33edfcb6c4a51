//go:build go1.26

package resilimpl_test

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ms = time.Millisecond

var (
	errBusy     = errors.New("busy")
	errNotFound = errors.New("not found")
	errOther    = errors.New("other")
)

// bubble runs a subtest on a fake clock.
func bubble(t *testing.T, name string, test func(t *testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

type action = func(context.Context) (int, error)

// rig is a client with one method, "C.Get", declared as generated code would.
type rig struct {
	reg    *resil.Registry
	method resilimpl.Method
	calls  atomic.Int64
}

func newRegistry(opts ...resil.RegistryOption) *resil.Registry {
	return resil.NewRegistry(append([]resil.RegistryOption{resil.WithLogger(slog.New(slog.DiscardHandler))}, opts...)...)
}

func declare(reg *resil.Registry, client string, p resilimpl.Policy, opts ...resil.Option) (*resilimpl.Method, error) {
	return resilimpl.Register(reg, client, func(m *resilimpl.Method, d *resilimpl.Declaration) { *m = d.Method("Get", p) }, opts...)
}

func newRig(p resilimpl.Policy, opts ...resil.RegistryOption) *rig {
	reg := newRegistry(opts...)
	return &rig{reg: reg, method: *must(declare(reg, "C", p))}
}

func (r *rig) counted(do action) action {
	return func(ctx context.Context) (int, error) {
		r.calls.Add(1)
		return do(ctx)
	}
}

func (r *rig) call(ctx context.Context, do action, fallbacks ...action) (int, error) {
	return resilimpl.Call(ctx, r.method, r.counted(do), fallbacks...)
}

func (r *rig) async(ctx context.Context, do action, fallbacks ...action) (int, error) {
	return resilimpl.CallAsync(ctx, r.method, r.counted(do), fallbacks...)
}

func (r *rig) stats() resil.MethodSnapshot    { return r.reg.Snapshot().Methods[0] }
func (r *rig) pool() resil.PoolSnapshot       { return r.reg.Snapshot().Pools[0] }
func (r *rig) breaker() resil.BreakerSnapshot { return r.reg.Snapshot().Breakers[0] }

func within(d time.Duration) resilimpl.Timeout { return resilimpl.Timeout{Attempt: d} }

// retries returns a retry on errBusy and timeouts, whose pauses are exactly 100ms, 200ms and so on.
func retries(attempts int) *resilimpl.Retry {
	return &resilimpl.Retry{Attempts: attempts, Backoff: 100 * ms, On: []resilimpl.Matcher{resilimpl.Is(errBusy), resil.Transient}}
}

// touchy returns a breaker that opens at half of least attempts, and closes on one probe after 10s.
func touchy(least int) *resilimpl.Breaker {
	return &resilimpl.Breaker{Failures: 50, Min: least, Window: time.Minute, Cooldown: 10 * time.Second, Probes: 1, Close: 100}
}

func answers(v int, err error) action { return func(context.Context) (int, error) { return v, err } }

var succeeds, fails = answers(1, nil), answers(0, errBusy)

// takes answers 1 after d, unless its context ends first.
func takes(d time.Duration) action {
	return func(ctx context.Context) (int, error) {
		if d == 0 { // in a bubble, Go 1.26's race detector can crash on a timer that is due at once
			return 1, nil
		}
		select {
		case <-time.After(d):
			return 1, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// ignoring does what then does after d, whatever its context says.
func ignoring(d time.Duration, then action) action {
	return func(ctx context.Context) (int, error) {
		time.Sleep(d)
		return then(ctx)
	}
}

// inTurn does the next action on each attempt, and then repeats the last.
func inTurn(actions ...action) action {
	var n atomic.Int64
	return func(ctx context.Context) (int, error) { return actions[min(int(n.Add(1)), len(actions))-1](ctx) }
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func matches(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Errorf("error %v does not match %v", err, target)
		}
	}
}

// lasts checks how long do takes on the fake clock.
func lasts(t *testing.T, want time.Duration, do func()) {
	t.Helper()
	start := time.Now()
	do()
	equal(t, "time taken", time.Since(start), want)
}

func deadlineIn(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func canceledIn(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(d, cancel)
	return ctx
}

func recovered(do func()) (panicked any) {
	defer func() { panicked = recover() }()
	do()
	return nil
}

// configure changes the policy of each method of the client "C", as live settings do.
func configure(reg *resil.Registry, change func(*resilimpl.Policy)) {
	r := state.Of(reg)
	r.Lock()
	defer r.Unlock()
	for _, m := range r.Clients["C"].Methods {
		p := m.Declared
		change(&p)
		m.Configure(p)
	}
}

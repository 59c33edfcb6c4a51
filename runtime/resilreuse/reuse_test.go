//go:build go1.26

package resilreuse_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilreuse"
)

var (
	errDown    = syscall.ECONNREFUSED
	errGone    = errors.New("gone")
	errUnknown = errors.New("unknown")
)

type action = func(context.Context) (string, error)

func answers(v string, err error) action {
	return func(context.Context) (string, error) { return v, err }
}

func takes(d time.Duration, v string, err error) action {
	return func(ctx context.Context) (string, error) {
		select {
		case <-time.After(d):
			return v, err
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// rig is a wrapper of a client "C" with a method "Get", as generated code would make it.
type rig struct {
	*testing.T
	reg     *resil.Registry
	method  resilimpl.Method
	wrapper resilreuse.Wrapper
	who     string
	sent    *atomic.Int64
}

func scenario(t *testing.T, name string, policy resilimpl.Policy, test func(rig)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			reg := resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)))
			policy.Expect = []resilimpl.Matcher{resilimpl.Is(errGone)}
			m, err := resilimpl.Register(reg, "C", func(m *resilimpl.Method, d *resilimpl.Declaration) { *m = d.Method("Get", policy) })
			if err != nil {
				t.Fatal(err)
			}
			test(rig{t, reg, *m, resilreuse.NewWrapper(*m), "ann", new(atomic.Int64)})
		})
	})
}

// get returns the answer, or else the error.
func (r rig) get(ctx context.Context, id string, do action, fallbacks ...action) string {
	key := r.wrapper.Key()
	key.For(r.who)
	key.String(id)
	read := resilreuse.Read[string]{Key: key, Copy: func(c *resilreuse.Copier, v string) string { c.Count(len(v)); return v }}
	v, err := resilreuse.Call(ctx, r.method, read, func(ctx context.Context) (string, error) { r.sent.Add(1); return do(ctx) }, fallbacks...)
	if err != nil {
		return err.Error()
	}
	return v
}

func (r rig) want(id string, do action, want any) {
	r.Helper()
	r.equal("the answer", r.get(r.Context(), id, do), want)
}

func (r rig) equal(what string, got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("%s is %v, want %v", what, got, want)
	}
}

// start runs a call until it waits.
func start(call func()) {
	go call()
	synctest.Wait()
}

var down = answers("", errDown)

func TestStale(t *testing.T) {
	policy := policytest.Of("timeout 1s", "stale 1m memory=2KiB")
	scenario(t, "stands in for illness alone, and says how old it is", policy, func(r rig) {
		r.want("k", answers("good", nil), "good")
		time.Sleep(10 * time.Second)
		ctx, stale := resil.WatchStale(r.Context())
		r.equal("after a timeout", r.get(ctx, "k", takes(time.Hour, "", nil)), "good")
		r.equal("its age", fmt.Sprint(stale()), "11s true")
		r.want("k", answers("", errUnknown), errUnknown)
		r.want("k", down, "good")
		r.want("other", down, errDown)
		r.equal("stale outcomes", r.reg.Snapshot().Methods[0].Outcomes["stale"], 2)
		time.Sleep(time.Minute)
		r.want("k", down, errDown)
	})
	scenario(t, "an expected error forgets, also what a slower call brings", policy, func(r rig) {
		r.want("k", answers("good", nil), "good")
		start(func() { r.want("k", takes(time.Millisecond, "older", nil), "older") })
		r.want("k", answers("", errGone), errGone)
		time.Sleep(time.Second)
		r.want("k", down, errDown)
	})
	scenario(t, "a slow call does not overwrite a newer answer", policy, func(r rig) {
		start(func() { r.want("k", takes(time.Millisecond, "older", nil), "older") })
		r.want("k", answers("newer", nil), "newer")
		time.Sleep(time.Second)
		r.want("k", down, "newer")
	})
	scenario(t, "is nobody else's", policy, func(r rig) {
		bob, nobody, sharing := r, r, r
		bob.who, nobody.who, sharing.wrapper = "bob", "", resilreuse.NewWrapper(r.method)
		r.want("k", answers("ann's", nil), "ann's")
		nobody.want("k", answers("a stranger's", nil), "a stranger's")
		for _, other := range []rig{bob, nobody, sharing} {
			other.want("k", down, errDown)
		}
	})
	scenario(t, "keeps what was asked for last within its memory", policy, func(r rig) {
		large := strings.Repeat("x", 700)
		for _, id := range []string{"a", "b", "a", "c"} {
			r.want(id, answers(large, nil), large)
		}
		r.want("a", down, large)
		r.want("b", down, errDown)
		r.want("c", answers(large+large+large, nil), large+large+large)
		r.want("c", down, errDown)
	})
	scenario(t, "follows live settings", policy, func(r rig) {
		set := func(value string) {
			r.equal("the error", resilconfig.Apply(r.reg, []byte("clients: {C: {stale: "+value+"}}")), nil)
		}
		r.want("k", answers("good", nil), "good")
		time.Sleep(time.Hour)
		set("2h")
		r.want("k", down, "good")
		set("off")
		r.want("k", answers("", errGone), errGone)
		set("2h")
		r.want("k", down, errDown)
	})

	layered := policytest.Of("timeout 1s", "stale 1m", "retry attempts=2", "limit 1/h burst=3")
	layered.Retry.On, layered.Fallback = []resilimpl.Matcher{resil.Transient}, new(resilimpl.Fallback)
	scenario(t, "comes after retries and refusals, and before fallbacks", layered, func(r rig) {
		r.want("k", answers("good", nil), "good")
		for range 2 {
			r.equal("the answer", r.get(r.Context(), "k", down, answers("fallback", nil)), "good")
			r.equal("attempts", r.sent.Load(), 3)
		}
		r.equal("without one", r.get(r.Context(), "other", down, answers("fallback", nil)), "fallback")
	})
	listed := policytest.Of("timeout 1s", "stale 1m")
	listed.Stale.On = []resilimpl.Matcher{resilimpl.Is(errUnknown)}
	scenario(t, "on= is the whole list", listed, func(r rig) {
		r.want("k", answers("good", nil), "good")
		r.want("k", answers("", errUnknown), "good")
		r.want("k", down, errDown)
	})
}

func TestCoalesce(t *testing.T) {
	policy := policytest.Of("timeout 1s", "coalesce", "pool size=2")
	slow := takes(100*time.Millisecond, "first", nil)
	scenario(t, "identical calls share a slot, and outlast the first caller", policy, func(r rig) {
		first, leave := context.WithCancel(r.Context())
		start(func() { r.equal("the first", r.get(first, "k", slow), context.Canceled) })
		var callers sync.WaitGroup
		for range 1000 {
			callers.Go(func() { r.want("k", down, "first") })
		}
		synctest.Wait()
		leave()
		callers.Wait()
		r.equal("requests", r.sent.Load(), 1)
		r.equal("coalesced calls", r.reg.Snapshot().Methods[0].Coalesced, 1000)
		r.want("k", answers("second", nil), "second")
	})
	scenario(t, "the shared call ends with its last caller", policy, func(r rig) {
		var shared context.Context
		for _, wait := range []time.Duration{10, 20} {
			ctx, cancel := context.WithTimeout(r.Context(), wait*time.Millisecond)
			defer cancel()
			start(func() {
				r.equal("a caller", r.get(ctx, "k", func(ctx context.Context) (string, error) { shared = ctx; return slow(ctx) }), context.DeadlineExceeded)
			})
		}
		time.Sleep(15 * time.Millisecond)
		r.equal("ended", shared.Err() != nil, false)
		time.Sleep(10 * time.Millisecond)
		r.equal("ended", shared.Err() != nil, true)
		r.equal("slots", r.reg.Snapshot().Pools[0].InFlight, 0)
	})
	scenario(t, "a caller reads its own write, through any wrapper", policy, func(r rig) {
		start(func() { r.want("k", slow, "first") })
		resilreuse.NewWrapper(r.method).Wrote()
		start(func() { r.want("k", takes(200*time.Millisecond, "second", nil), "second") })
		time.Sleep(150 * time.Millisecond)
		r.want("k", down, "second")
	})
	scenario(t, "a panic reaches every caller, and wedges nothing", policy, func(r rig) {
		for _, first := range []context.Context{r.Context(), context.Background()} {
			var panics atomic.Int64
			for _, ctx := range []context.Context{first, r.Context()} {
				start(func() {
					defer func() {
						if recover() == "boom" {
							panics.Add(1)
						}
					}()
					r.get(ctx, "k", func(context.Context) (string, error) { time.Sleep(time.Millisecond); panic("boom") })
				})
			}
			time.Sleep(time.Second)
			r.equal("panics", panics.Load(), 2)
			r.want("k", answers("well", nil), "well")
		}
	})
	scenario(t, "live settings turn it off", policy, func(r rig) {
		r.equal("the error", resilconfig.Apply(r.reg, []byte("clients: {C: {coalesce: off}}")), nil)
		start(func() { r.want("k", slow, "first") })
		r.want("k", answers("second", nil), "second")
		time.Sleep(time.Second)
	})
}

func TestTheCallerGetsItsOwnErrorValue(t *testing.T) {
	for name, policy := range map[string]resilimpl.Policy{
		"stale":    {Stale: &resilimpl.Stale{Age: time.Minute, Memory: 1 << 20}},
		"coalesce": {Coalesce: &resilimpl.Coalesce{}},
	} {
		scenario(t, name, policy, func(r rig) {
			read := resilreuse.Read[string]{Key: r.wrapper.Key(), Copy: func(_ *resilreuse.Copier, v string) string { return v }}
			_, err := resilreuse.Call(r.Context(), r.method, read, answers("", resilimpl.WithDetail(errUnknown, errDown)))
			if err != errUnknown { //nolint:errorlint // the very value is what is promised
				r.Errorf("the error is a %T, want the implementation's own", err)
			}
		})
	}
}

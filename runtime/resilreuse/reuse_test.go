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
	client  *resilreuse.Client
	state   *resilreuse.Method
	wrapper *resilreuse.Wrapper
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
			test(rig{t, reg, *m, new(resilreuse.Client), new(resilreuse.Method), nil, "ann", new(atomic.Int64)}.anotherWrapper())
		})
	})
}

func (r rig) anotherWrapper() rig {
	r.wrapper = new(r.client.NewWrapper())
	return r
}

func (r rig) wrote(id string) { r.wrapper.Wrote(resilreuse.SubjectOf("id", id), r.state) }

// get returns the answer, or else the error.
func (r rig) get(ctx context.Context, id string, do action, fallbacks ...action) string {
	key := r.wrapper.Key(r.state)
	key.About(resilreuse.SubjectOf("id", id))
	key.For(r.who)
	key.String(id)
	read := resilreuse.Read[string]{Copy: func(c *resilreuse.Copier, v string) string { resilreuse.String(c, &v); return v }}
	v, err := resilreuse.Call(ctx, r.method, key, read, func(ctx context.Context) (string, error) { r.sent.Add(1); return do(ctx) }, fallbacks...)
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
	policy := policytest.Of("timeout 1s", "stale 1m memory=3KiB")
	scenario(t, "stands in for illness alone, and says how old it is", policy, func(r rig) {
		r.want("k", answers("good", nil), "good")
		time.Sleep(10 * time.Second)
		ctx, stale := resil.WatchStale(r.Context())
		r.equal("after a timeout", r.get(ctx, "k", takes(time.Hour, "", nil)), "good")
		r.equal("its age", fmt.Sprint(stale()), "11s true")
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
		bob, nobody, sharing := r, r, r.anotherWrapper()
		bob.who, nobody.who = "bob", ""
		r.want("k", answers("ann's", nil), "ann's")
		nobody.want("k", answers("a stranger's", nil), "a stranger's")
		for _, other := range []rig{bob, nobody, sharing} {
			other.want("k", down, errDown)
		}
	})
	scenario(t, "keeps what was asked for last within its memory", policy, func(r rig) {
		large := strings.Repeat("x", 1000)
		for _, id := range []string{"a", "b", "a", "c"} {
			r.want(id, answers(large, nil), large)
		}
		r.want("a", down, large)
		r.want("b", down, errDown)
		r.want("c", answers(large+large+large, nil), large+large+large)
		r.want("c", down, errDown)
	})
	scenario(t, "an error that is no illness, such as a 403, removes the answer", policy, func(r rig) {
		r.want("k", answers("good", nil), "good")
		r.want("k", answers("", errUnknown), errUnknown)
		r.want("k", down, errDown)
	})
	scenario(t, "a write forgets its subject for everyone, also in a call that is out", policy, func(r rig) {
		bob := r
		bob.who = "bob"
		for _, id := range []string{"k", "other", ""} {
			bob.want(id, answers("good", nil), "good")
		}
		start(func() { r.want("k", takes(time.Millisecond, "older", nil), "older") })
		r.anotherWrapper().wrote("k")
		time.Sleep(time.Second)
		r.want("k", down, errDown)
		bob.want("k", down, errDown)
		bob.want("", down, errDown) // a filter that is not set
		bob.want("other", down, "good")
		r.wrote("")
		bob.want("other", down, errDown)
	})
	scenario(t, "the age is that of the data, through two layers", policy, func(r rig) {
		inner := r
		inner.state = new(resilreuse.Method)
		through := func(do action) action {
			return func(ctx context.Context) (string, error) {
				if got := inner.get(ctx, "k", do); got == "good" {
					return got, nil
				}
				return "", errDown
			}
		}
		r.want("k", through(answers("good", nil)), "good")
		time.Sleep(59 * time.Second)
		r.want("k", through(down), "good")
		time.Sleep(59 * time.Second)
		r.want("k", through(down), errDown)
	})
	scenario(t, "short-lived wrappers cost the long-lived one nothing", policy, func(r rig) {
		r.want("k", answers("good", nil), "good")
		for range 100 {
			brief := r.anotherWrapper()
			brief.want("k", answers("brief", nil), "brief")
			brief.want("k", down, "brief")
		}
		r.want("k", down, "good")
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
	crowd := func(r rig, n int, do action, want any) (wait func()) {
		var callers sync.WaitGroup
		for range n {
			callers.Go(func() { r.want("k", do, want) })
		}
		synctest.Wait()
		return callers.Wait
	}
	hangs := takes(time.Hour, "", nil)
	scenario(t, "identical calls share one request and one slot", policy, func(r rig) {
		crowd(r, 1001, slow, "first")()
		r.equal("requests", r.sent.Load(), 1)
		r.equal("coalesced calls", r.reg.Snapshot().Methods[0].Coalesced, 1000)
		r.want("k", answers("second", nil), "second")
	})
	scenario(t, "the request ends with its caller, and the others go again together", policy, func(r rig) {
		first, leave := context.WithCancel(r.Context())
		start(func() { r.equal("the first", r.get(first, "k", slow), context.Canceled) })
		wait := crowd(r, 1000, takes(time.Millisecond, "second", nil), "second")
		leave()
		wait()
		r.equal("requests", r.sent.Load(), 2)
	})
	for _, timeout := range []string{"timeout 1s", "timeout 10s", "timeout off"} {
		scenario(t, "a lost request fails nobody else under "+timeout, policytest.Of(timeout, "coalesce"), func(r rig) {
			start(func() { r.get(r.Context(), "k", hangs) })
			var callers sync.WaitGroup
			for range 2000 {
				callers.Go(func() {
					ctx, cancel := context.WithTimeout(r.Context(), time.Second)
					defer cancel()
					r.equal("a caller", r.get(ctx, "k", slow), "first")
				})
				time.Sleep(time.Millisecond)
			}
			callers.Wait()
			r.equal("few requests", r.sent.Load() < 25, true)
		})
	}
	scenario(t, "a caller who comes late has its own full timeout", policy, func(r rig) {
		start(func() { r.get(r.Context(), "k", hangs) })
		time.Sleep(990 * time.Millisecond)
		r.want("k", takes(900*time.Millisecond, "own", nil), "own")
	})
	scenario(t, "an outage is two requests, and no stampede", policy, func(r rig) {
		crowd(r, 1000, takes(time.Millisecond, "", errDown), errDown)()
		r.equal("requests", r.sent.Load(), 2)
	})
	scenario(t, "a slow first request still answers all, and the second is called off", policy, func(r rig) {
		begun := time.Now()
		crowd(r, 100, takes(700*time.Millisecond, "slow", nil), "slow")()
		r.equal("the time taken", time.Since(begun), 700*time.Millisecond)
		r.equal("slots", r.reg.Snapshot().Pools[0].InFlight, 0)
	})
	scenario(t, "a second request that is refused costs nobody the first", policytest.Of("timeout 1s", "coalesce", "pool size=1"), func(r rig) {
		crowd(r, 100, takes(900*time.Millisecond, "slow", nil), "slow")()
		r.equal("requests", r.sent.Load(), 1)
	})
	scenario(t, "nobody gets another's refusal", policytest.Of("timeout 1s", "coalesce", "pool size=1 queue=1 wait=10ms"), func(r rig) {
		start(func() { r.want("other", takes(15*time.Millisecond, "other", nil), "other") })
		start(func() { r.want("k", slow, "C.Get: pool C is full") })
		r.want("k", slow, "first")
	})
	scenario(t, "a patient caller is served among those who leave", policytest.Of("timeout 1s", "coalesce"), func(r rig) {
		var typing sync.WaitGroup
		typing.Go(func() {
			for range 500 {
				typing.Go(func() {
					ctx, cancel := context.WithTimeout(r.Context(), 30*time.Millisecond)
					defer cancel()
					r.get(ctx, "k", slow)
				})
				time.Sleep(5 * time.Millisecond)
			}
		})
		time.Sleep(time.Millisecond)
		r.want("k", slow, "first")
		typing.Wait()
	})
	scenario(t, "a caller reads its own write, through any wrapper", policy, func(r rig) {
		start(func() { r.want("k", slow, "first") })
		r.anotherWrapper().wrote("k")
		start(func() { r.want("k", takes(200*time.Millisecond, "second", nil), "second") })
		time.Sleep(150 * time.Millisecond)
		r.want("k", down, "second")
	})
	scenario(t, "a panic is its caller's alone, and wedges nothing", policy, func(r rig) {
		start(func() {
			defer func() { r.equal("the panic", recover(), "boom") }()
			r.get(r.Context(), "k", func(context.Context) (string, error) { time.Sleep(time.Millisecond); panic("boom") })
		})
		r.want("k", answers("well", nil), "well")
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
			read := resilreuse.Read[string]{Copy: func(_ *resilreuse.Copier, v string) string { return v }}
			_, err := resilreuse.Call(r.Context(), r.method, r.wrapper.Key(r.state), read, answers("", resilimpl.WithDetail(errUnknown, errDown)))
			if err != errUnknown { //nolint:errorlint // the very value is what is promised
				r.Errorf("the error is a %T, want the implementation's own", err)
			}
		})
	}
}

func TestACallThatFillsInAnArgumentIsNeitherKeptNorShared(t *testing.T) {
	scenario(t, "", policytest.Of("timeout 1s", "stale 1m", "coalesce"), func(r rig) {
		load := func(err error) string {
			var into string
			read := resilreuse.Read[int]{Writable: func(k *resilreuse.Key) { k.String(into) }, Copy: func(_ *resilreuse.Copier, n int) int { return n }}
			_, err = resilreuse.Call(r.Context(), r.method, r.wrapper.Key(r.state), read, func(context.Context) (int, error) {
				time.Sleep(time.Millisecond)
				if err == nil {
					into = "filled in"
				}
				return 1, err
			})
			return fmt.Sprintf("%s, %v", into, err)
		}
		begun := time.Now()
		var callers sync.WaitGroup
		for range 100 {
			callers.Go(func() { r.equal("a call", load(nil), "filled in, <nil>") })
		}
		callers.Wait()
		r.equal("the time taken, if the others go side by side", time.Since(begun), 2*time.Millisecond)
		r.equal("in an outage", load(errDown), ", connection refused")
	})
}

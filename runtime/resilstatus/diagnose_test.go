//go:build go1.26

package resilstatus_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilarg"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

var reset = failsWith(syscall.ECONNRESET)

// oneIn fails every nth call.
func oneIn(n int64, err error) dependency {
	var calls atomic.Int64
	return func(ctx context.Context) error {
		if calls.Add(1)%n == 0 {
			return err
		}
		return takes(20 * ms)(ctx)
	}
}

// servers works on n calls at a time, 50ms each, even after their callers have left.
func servers(n int) dependency {
	free := make(chan bool, n)
	return func(ctx context.Context) error {
		done := make(chan bool, 1)
		go func() {
			free <- true
			time.Sleep(50 * ms)
			done <- <-free
		}()
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func TestCauses(t *testing.T) {
	deaf := func(context.Context) error { time.Sleep(300 * ms); return nil }
	const auto, fixed = "breaker; pool size=10", "breaker failures=50%; pool size=10"
	for name, c := range map[string]struct {
		policy string
		fault  func() dependency
		cause  resilstatus.Cause
		says   string
	}{
		"healthy":                 {auto, func() dependency { return takes(20 * ms) }, "", ""},
		"an odd failure":          {auto, func() dependency { return oneIn(25, syscall.ECONNRESET) }, "", ""},
		"dead":                    {auto, func() dependency { return reset }, resilstatus.Down, "probes"},
		"dead, fixed breaker":     {fixed, func() dependency { return reset }, resilstatus.Down, "has been open for"},
		"dead, no breaker":        {"pool", func() dependency { return reset }, resilstatus.Down, "500 got no answer"},
		"hung":                    {auto, func() dependency { return takes(time.Hour) }, resilstatus.Slow, "timed out (200ms)"},
		"hung, fixed breaker":     {fixed, func() dependency { return takes(time.Hour) }, resilstatus.Slow, "until the breaker opened"},
		"slow within the timeout": {auto, func() dependency { return takes(150 * ms) }, resilstatus.Slow, "150ms on average, and usually 2"},
		"overloaded":              {"timeout 1s; breaker", func() dependency { return servers(2) }, resilstatus.Overloaded, "at once"},
		"overloaded, adaptive":    {"pool adaptive size=40", func() dependency { return servers(2) }, resilstatus.Overloaded, "adaptive pool"},
		"ignoring its context":    {"pool", func() dependency { return deaf }, resilstatus.IgnoringContext, "answered after the timeout"},
		"the same, breaker open":  {fixed, func() dependency { return deaf }, resilstatus.IgnoringContext, "detach"},
		"pool too small":          {"pool size=1", func() dependency { return takes(25 * ms) }, resilstatus.PoolTooSmall, "refused 3"},
		"a key at its share":      {"pool per=x each=1", func() dependency { return takes(25 * ms) }, resilstatus.Shielding, "room left"},
		"rate limited":            {"limit 50/s", func() dependency { return takes(20 * ms) }, resilstatus.RateLimited, "50 a second"},
		"flaky":                   {auto, func() dependency { return oneIn(3, syscall.ECONNRESET) }, resilstatus.Failing, "sign of illness"},
		"unlisted errors":         {auto, func() dependency { return failsWith(errors.New("secret")) }, resilstatus.Failing, "expect"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newScene()
				defer time.Sleep(time.Hour)
				m := s.client("dep", strings.Split("timeout 200ms;"+c.policy, ";")...)
				s.play(5, calling(m, takes(20*ms)))
				s.play(20, calling(m, c.fault()))
				got := resilstatus.Diagnose(s.reg.Snapshot())
				text := fmt.Sprint(got)
				t.Log(text)
				if c.cause == "" && len(got) > 0 || c.cause != "" && (len(got) != 1 || got[0].Cause != c.cause || !strings.Contains(text, c.says)) {
					t.Errorf("want %q, saying %q", c.cause, c.says)
				}
				time.Sleep(time.Minute)
				for _, trouble := range resilstatus.Diagnose(s.reg.Snapshot()) {
					if !trouble.Past {
						t.Errorf("a minute after the last call, it still claims to know: %v", trouble)
					}
				}
			})
		})
	}
}

func TestWorstComesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene()
		defer s.calls.Wait()
		neighbour, hog := s.client("a", "timeout 1s", "pool shared size=9"), s.client("b", "timeout 1s", "pool shared size=9")
		held, tenants := s.client("c", "breaker"), s.client("d", "breaker per=x")
		if err := s.reg.SetBreakerMode("c", resil.ModeOpen); err != nil {
			t.Fatal(err)
		}
		s.play(8, calling(hog, takes(time.Hour)), calling(neighbour, takes(ms)), calling(held, takes(ms)), calling(s.client("e"), reset),
			calling(tenants.BreakerKey(resilarg.KeyOf(1)), reset), calling(tenants.BreakerKey(resilarg.KeyOf(2)), takes(ms)))
		var got []string
		for _, trouble := range resilstatus.Diagnose(s.reg.Snapshot()) {
			got = append(got, trouble.Summary)
		}
		want := "e is down. b is not answering. c is held open. a is crowded out of its pool. d is down for some of its keys."
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestDiagnosisFollowsTheOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene()
		defer s.calls.Wait()
		m := s.client("dep", "timeout 200ms", "breaker")
		for _, phase := range []struct {
			do      dependency
			seconds int
			want    string
		}{{takes(ms), 3, "[]"}, {takes(time.Hour), 2, "slow"}, {reset, 6, "down"}, {takes(ms), 8, "[]"}} {
			s.play(phase.seconds, calling(m, phase.do))
			if got := fmt.Sprint(resilstatus.Diagnose(s.reg.Snapshot())); !strings.HasPrefix(strings.TrimPrefix(got, "[{dep "), phase.want) {
				t.Errorf("got %s, want %s", got, phase.want)
			}
		}
		if changes := s.reg.Snapshot().Changes; len(changes) < 2 || changes[0].To != "open" || changes[len(changes)-1].To != "closed" {
			t.Errorf("changes: %+v", changes)
		}
	})
}

//go:build go1.26

package resiltest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resiltest"
)

// store is what the generator would declare for a client with two methods.
type store struct {
	get, put resilimpl.Method
	reg      *resil.Registry
	faults   *resiltest.Injector
	reached  int
}

func newStore(t *testing.T, seed uint64) *store {
	t.Helper()
	faults := resiltest.NewInjector(seed)
	reg := resil.NewRegistry(faults.Option(), resil.WithLogger(slog.New(slog.DiscardHandler)))
	s, err := resilimpl.Register(reg, "store", func(s *store, d *resilimpl.Declaration) {
		timeout, retry := resilimpl.Timeout{Attempt: time.Second}, *policytest.Of("retry").Retry
		retry.On = []resilimpl.Matcher{resil.Transient}
		s.get = d.Method("Get", resilimpl.Policy{Timeout: timeout, Retry: &retry, Breaker: policytest.Of("breaker failures=50%").Breaker})
		s.put = d.Method("Put", resilimpl.Policy{Timeout: timeout})
	})
	if err != nil {
		t.Fatal(err)
	}
	s.reg, s.faults = reg, faults
	return s
}

func (s *store) call(m resilimpl.Method) error {
	return resilimpl.Do(context.Background(), m, func(context.Context) error {
		s.reached++
		return nil
	})
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault   resiltest.Fault
		err     error
		took    time.Duration
		reached int
	}{
		"pass":         {resiltest.Pass(), nil, 0, 1},
		"error":        {resiltest.Error(io.EOF), io.EOF, 0, 0},
		"lost":         {resiltest.Lost(io.EOF), io.EOF, 0, 1},
		"latency":      {resiltest.Latency(time.Millisecond), nil, time.Millisecond, 1},
		"long latency": {resiltest.Latency(time.Hour).Then(resiltest.Panic("not reached")), resil.ErrTimeout, time.Second, 0},
		"slow error":   {resiltest.Latency(time.Millisecond).Then(resiltest.Error(io.EOF)), io.EOF, time.Millisecond, 0},
		"hang":         {resiltest.Hang(), resil.ErrTimeout, time.Second, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, start := newStore(t, 1), time.Now()
			s.faults.Always("store", "Put", c.fault)
			if err := s.call(s.put); !errors.Is(err, c.err) || time.Since(start) != c.took || s.reached != c.reached {
				t.Errorf("%s: got %v after %v, and reached the implementation %d times", name, err, time.Since(start), s.reached)
			}
		})
	}
}

func TestHangUntilIgnoresTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start, release := newStore(t, 1), time.Now(), make(chan struct{})
		s.faults.Always(resiltest.Any, resiltest.Any, resiltest.HangUntil(release))
		time.AfterFunc(time.Minute, func() { close(release) })
		if err := s.call(s.put); err != nil || time.Since(start) != time.Minute {
			t.Errorf("got %v after %v, want a late success", err, time.Since(start))
		}
	})
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestPanic(t *testing.T) {
	s := newStore(t, 1)
	s.faults.Script("store", "Put", resiltest.Panic("boom"))
	if got := panicOf(func() { _ = s.call(s.put) }); got != "boom" {
		t.Errorf("the caller recovered %v", got)
	}
}

func TestScriptRunsBeneathRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(t, 1)
		recorder := resiltest.Record(t, s.reg)
		rule := s.faults.Script("store", "Get", resiltest.Hang(), resiltest.Error(io.ErrUnexpectedEOF))
		if err := errors.Join(s.call(s.put), s.call(s.get)); err != nil || rule.Injected() != 2 {
			t.Errorf("got %v after %d faults", err, rule.Injected())
		}
		recorder.Events(resil.AttemptEnded).Of("store", "Get").WantOutcomes(t, resil.OutcomeTimeout, resil.OutcomeFailed, resil.OutcomeOK)
		recorder.Events().Of(resiltest.Any, "Put").WantKinds(t, resil.AttemptEnded, resil.CallEnded)
		recorder.Reset()
		recorder.Events().WantCount(t, 0)
	})
}

func TestLostReplyIsAppliedTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(t, 1)
		s.faults.Script("store", "Get", resiltest.Lost(io.ErrUnexpectedEOF))
		if err := s.call(s.get); err != nil || s.reached != 2 {
			t.Errorf("got %v, and reached the implementation %d times", err, s.reached)
		}
	})
}

func TestNewestRuleWins(t *testing.T) {
	s := newStore(t, 1)
	always := s.faults.Always("store", resiltest.Any, resiltest.Error(io.EOF))
	s.faults.Script("store", "Put", resiltest.Pass(), resiltest.Error(io.ErrClosedPipe))
	got := []error{s.call(s.put), s.call(s.put), s.call(s.put)}
	always.Remove()
	got = append(got, s.call(s.put))
	if want := []error{nil, io.ErrClosedPipe, io.EOF, nil}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestShareIsSeeded(t *testing.T) {
	failures := func(seed uint64, otherCalls int) (failed []int) {
		s := newStore(t, seed)
		s.faults.Share("store", "Put", 10, resiltest.Error(io.EOF))
		s.faults.Share("store", "Get", 50, resiltest.Pass())
		for i := range 2000 {
			if s.call(s.put) != nil {
				failed = append(failed, i)
			}
			for range otherCalls {
				_ = s.call(s.get)
			}
		}
		return failed
	}
	first := failures(1, 0)
	if len(first) < 160 || len(first) > 240 {
		t.Errorf("%d of 2000 failed, want about a tenth", len(first))
	}
	if !slices.Equal(first, failures(1, 1)) || slices.Equal(first, failures(2, 0)) {
		t.Error("the picks must follow the seed, and the seed alone")
	}
}

func TestMistakenRules(t *testing.T) {
	s := newStore(t, 1)
	s.faults.Always("store", "Get", resiltest.Pass())
	if err := s.faults.Verify(s.reg); err != nil {
		t.Error(err)
	}
	s.faults.Always("store", "Gte", resiltest.Pass())
	if err := s.faults.Verify(s.reg); err == nil || !strings.Contains(err.Error(), "store.Gte") {
		t.Errorf("Verify returned %v", err)
	}
	for name, mistake := range map[string]func(){
		"share":     func() { s.faults.Share("store", "Get", 101, resiltest.Pass()) },
		"nil fault": func() { s.faults.Script("store", "Get", nil) },
		"nil error": func() { resiltest.Error(nil) },
	} {
		if panicOf(mistake) == nil {
			t.Errorf("%s: no panic", name)
		}
	}
}

func TestBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(t, 1)
		release := resiltest.ForceBreaker(t, s.reg, "store", resil.Open)
		if err := s.call(s.get); !errors.Is(err, resil.ErrOpen) {
			t.Errorf("held open: %v", err)
		}
		release()

		recorder := resiltest.Record(t, s.reg)
		outage := s.faults.Always("store", "Get", resiltest.Error(io.EOF))
		callOften := func() {
			for range 30 {
				_ = s.call(s.get)
			}
		}
		release = resiltest.ForceBreaker(t, s.reg, "store", resil.Closed)
		callOften()
		recorder.Events(resil.Refused).WantCount(t, 0)
		release()

		callOften()
		outage.Remove()
		time.Sleep(policytest.Of("breaker failures=50%").Breaker.Cooldown)
		callOften()
		recorder.Events(resil.BreakerChanged).Named("store").WantStates(t, resil.Open, resil.HalfOpen, resil.Closed)
	})
}

// complaints stands in for a test that is meant to fail.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }
func (c *complaints) Fatal(args ...any)                 { c.Fatalf("%s", fmt.Sprint(args...)) }

func (c *complaints) Fatalf(format string, args ...any) {
	c.Errorf(format, args...)
	runtime.Goexit()
}

func TestAssertionsFail(t *testing.T) {
	s := newStore(t, 1)
	events := resiltest.Events{
		{Kind: resil.AttemptEnded, Client: "store", Method: "Get", Attempt: 1, Outcome: resil.OutcomeFailed, Err: io.EOF},
		{Kind: resil.BreakerChanged, Name: "store", From: "closed", To: "open"},
	}
	for want, assert := range map[string]func(testing.TB){
		"want 1\n\tattempt_ended store.Get, attempt 1: failed, 0s (EOF)": func(t testing.TB) { events.WantCount(t, 1) },
		"and 10 more":                         func(t testing.TB) { slices.Repeat(events, 20).WantCount(t, 1) },
		"got [failed], want [ok]":             func(t testing.TB) { events[:1].WantOutcomes(t, resil.OutcomeOK) },
		"got [attempt_ended], want [hedging]": func(t testing.TB) { events[:1].WantKinds(t, resil.Hedging) },
		"store: from closed to open":          func(t testing.TB) { events[1:].WantStates(t, resil.Closed) },
		`no breaker is named "stroe"`:         func(t testing.TB) { resiltest.ForceBreaker(t, s.reg, "stroe", resil.Open) },
		"cannot be held half-open":            func(t testing.TB) { resiltest.ForceBreaker(t, s.reg, "store", resil.HalfOpen) },
	} {
		c, done := &complaints{TB: t}, make(chan struct{})
		go func() {
			defer close(done)
			assert(c)
		}()
		<-done
		if !strings.Contains(c.text, want) {
			t.Errorf("got %q, want it to contain %q", c.text, want)
		}
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

// Watched has what init writes, and a pool that is ample until settings shrink it.
//
//resil:timeout 10s
//resil:breaker
//resil:pool size=10000
type Watched interface {
	Call(ctx context.Context) error
}

// Shielded has a fallback, which may fail too.
//
//resil:timeout 10s
//resil:breaker
type Shielded interface {
	//resil:readonly
	//resil:fallback spare
	Call(ctx context.Context) error
}

// Remembering has what init writes, and keeps its last good answers.
//
//resil:timeout 10s
//resil:breaker
type Remembering interface {
	//resil:readonly
	//resil:stale 10m for=everyone
	Product(ctx context.Context, id uint64) (uint64, error)
}

type spareKey struct{}

func spare(ctx context.Context) error {
	err, _ := ctx.Value(spareKey{}).(error)
	return err
}

func takes(d time.Duration) callFunc { return func(ctx context.Context) error { return sleep(ctx, d) } }

// shift is 100 calls a second through one wrapper, whose dependency changes.
type shift struct {
	reg     *resil.Registry
	callers callers
	call    callFunc
	ctx     context.Context
	out     sync.WaitGroup
}

type dependencyKey struct{}

func chosenDependency(ctx context.Context) error { return ctx.Value(dependencyKey{}).(callFunc)(ctx) }

func onShift(t *testing.T, who callers, play func(*testing.T, *shift)) {
	synctest.Test(t, func(t *testing.T) {
		s := &shift{reg: resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler))), callers: who, ctx: t.Context()}
		s.call = must(NewResilientWatched(s.reg, callFunc(chosenDependency))).Call
		defer s.out.Wait()
		play(t, s)
	})
}

// play returns the diagnosis at the end of each second, or "well".
func (s *shift) play(seconds int, next callFunc) (diagnoses []string) {
	for range seconds {
		for range 100 {
			ctx, cancel := s.callers.context(context.WithValue(s.ctx, dependencyKey{}, next))
			s.out.Go(func() {
				defer cancel()
				_ = s.call(ctx)
			})
			time.Sleep(10 * time.Millisecond)
		}
		text := "well"
		for _, trouble := range resilstatus.Diagnose(s.reg.Snapshot()) {
			text = fmt.Sprintf("%s: %s %s %s", trouble.Cause, trouble.Summary, trouble.Evidence, trouble.Action)
		}
		diagnoses = append(diagnoses, text)
	}
	return diagnoses
}

func allSay(t *testing.T, diagnoses []string, oneOf ...string) {
	t.Helper()
	for second, text := range diagnoses {
		if !slices.ContainsFunc(oneOf, func(want string) bool { return strings.Contains(text, want) }) {
			t.Errorf("second %d: want one of %q in: %s", second, oneOf, text)
		}
	}
}

func TestTheDiagnosisFollowsTheTraffic(t *testing.T) {
	resize := func(t *testing.T, s *shift, pool string) {
		if err := resilconfig.Apply(s.reg, fmt.Appendf(nil, `{clients: {"*": {pool: %s}}}`, pool)); err != nil {
			t.Fatal(err)
		}
	}
	for name, play := range map[string]func(*testing.T, *shift){
		"a queue in which calls run out of time": func(t *testing.T, s *shift) {
			resize(t, s, "size=1 queue=5000 wait=5s")
			allSay(t, s.play(25, takes(storeLatency))[10:], "pool too small")
		},
		"a slowdown that fills the pool": func(t *testing.T, s *shift) {
			resize(t, s, "size=20")
			allSay(t, s.play(25, takes(1500*time.Millisecond))[2:], "slow: ")
		},
		"a hang, and the recovery": func(t *testing.T, s *shift) {
			allSay(t, s.play(25, takes(time.Hour))[1:], "is not answering")
			back := s.play(20, takes(storeLatency))
			allSay(t, back[2:], "recovering", "well")
			allSay(t, back[10:], "well")
		},
	} {
		for _, who := range kindsOfCallers {
			t.Run(name+"/"+who.name, func(t *testing.T) {
				onShift(t, who, func(t *testing.T, s *shift) {
					allSay(t, s.play(5, takes(storeLatency)), "well")
					play(t, s)
				})
			})
		}
	}
}

func TestOnlyAFallbackThatAnswersIsCounted(t *testing.T) {
	onShift(t, kindsOfCallers[0], func(t *testing.T, s *shift) {
		s.call = must(NewResilientShielded(s.reg, callFunc(chosenDependency))).Call
		s.play(5, takes(storeLatency))
		// The callers' deadline comes long before the timeout, so only an open breaker lets the fallback answer.
		allSay(t, s.play(15, takes(time.Hour))[3:], "got a fallback's answer")
		if answered := s.reg.Snapshot().Methods[0].Outcomes["fallback"]; answered < 1350 {
			t.Errorf("the fallback answered %d of 1500 calls", answered)
		}

		s.ctx = context.WithValue(s.ctx, spareKey{}, errors.New("no spare"))
		last := s.play(8, func(context.Context) error { return syscall.ECONNRESET })[7]
		if !strings.Contains(last, "got no answer") || strings.Contains(last, "fallback") {
			t.Error(last)
		}
	})
}

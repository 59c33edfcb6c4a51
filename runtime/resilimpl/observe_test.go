//go:build go1.26

package resilimpl_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func TestObservedTimeout(t *testing.T) {
	bubble(t, "leaves the context alone", func(t *testing.T) {
		r := newRig(policytest.Of("timeout 1s total=2s mode=observe"))
		_, _ = r.call(t.Context(), func(ctx context.Context) (int, error) {
			equal(t, "context", ctx, t.Context())
			return 1, nil
		})
	})
	bubble(t, "counts what it would have cut, logs the first few, and opens no breaker", func(t *testing.T) {
		var log strings.Builder
		r := newRig(policytest.Of("timeout 1s mode=observe", "breaker"), resil.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		r.repeat(30, takes(time.Second))
		r.repeat(30, takes(3*time.Second))
		r.repeat(1, ignoring(time.Minute, fails))
		s := r.stats()
		equal(t, "answered", s.Outcomes["ok"], 60)
		equal(t, "observed", s.TimeoutObserved, true)
		equal(t, "would cut", s.WouldCut, 31)
		equal(t, "longest answer", s.LongestAnswer, 3)
		equal(t, "timeouts and overruns", s.Timeouts+s.Overruns, 0)
		equal(t, "logged", strings.Count(log.String(), "would have cut"), 5)
	})
	for own, want := range map[string]resil.BreakerState{"timeout": resil.Open, "timeout.mode": resil.Closed} {
		bubble(t, "callers' deadlines, where the method's own line gives "+own, func(t *testing.T) {
			p := policytest.Of("timeout 10s mode=observe", "breaker")
			p.Own = []string{own}
			r := newRig(p)
			for range 10 {
				_, _ = r.call(deadlineIn(t, time.Second), takes(time.Hour))
			}
			equal(t, "state", r.breaker().State, want)
		})
	}
	bubble(t, "is enforced by a live setting", func(t *testing.T) {
		r := newRig(policytest.Of("timeout 1s mode=observe"))
		configure(r.reg, func(p *resilimpl.Policy) { p.Timeout.Mode = resilimpl.TimeoutEnforce })
		lasts(t, time.Second, func() { matches(t, errOf(r.call(t.Context(), takes(time.Hour))), resil.ErrTimeout) })
	})
}

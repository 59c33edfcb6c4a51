//go:build go1.26

package resilimpl_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func TestSplitTimesOnlyTheWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, m := policytest.Connection("timeout 1s", policytest.OpensAtOnce)
		var s resilimpl.Split
		ctx, err := s.Begin(t.Context(), m, resilimpl.Exchange{})
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		if ctx.Err() != nil {
			t.Fatal("the program's own turn was cut")
		}
		interrupted := make(chan struct{})
		s.Continue(t.Context(), resilimpl.Exchange{}, func(cause error) {
			if cause != nil {
				close(interrupted)
			}
		})
		for range 3 {
			s.Resume()
			time.Sleep(900 * time.Millisecond)
			s.Pause()
			time.Sleep(time.Minute)
		}
		start := time.Now()
		s.Resume()
		<-interrupted
		s.Pause()
		err = s.Explain(errors.New("interrupted"))
		if time.Since(start) != time.Second || !errors.Is(err, resil.ErrTimeout) {
			t.Errorf("got %v after %v, want a timeout after 1s", err, time.Since(start))
		}
		s.Conclude(err)
		s.End()
		if _, err := new(resilimpl.Split).Begin(t.Context(), m, resilimpl.Exchange{}); !errors.Is(err, resil.ErrOpen) {
			t.Errorf("after the timeout, got %v, want an open breaker", err)
		}
	})
}

func TestSplitBlamesADeadlineOnWhoeverHadTheTurn(t *testing.T) {
	for _, serversTurn := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			_, m := policytest.Connection("timeout 1s", policytest.OpensAtOnce)
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			var s resilimpl.Split
			ctx, err := s.Begin(ctx, m, resilimpl.Exchange{})
			if err != nil {
				t.Fatal(err)
			}
			start := time.Now()
			if serversTurn {
				s.Resume()
			}
			<-ctx.Done()
			s.Pause()
			s.Conclude(ctx.Err())
			s.End()
			_, err = new(resilimpl.Split).Begin(t.Context(), m, resilimpl.Exchange{})
			if time.Since(start) < 5*time.Second || errors.Is(err, resil.ErrOpen) != serversTurn {
				t.Errorf("with the server's turn %v, the next call got %v after %v", serversTurn, err, time.Since(start))
			}
		})
	}
}

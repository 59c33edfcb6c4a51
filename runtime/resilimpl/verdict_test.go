package resilimpl

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/resil"
)

func TestWhoseFault(t *testing.T) {
	const ms, full = time.Millisecond, time.Second
	late, left := context.DeadlineExceeded, context.Canceled
	for name, c := range map[string]struct {
		evidence
		outcome resil.Outcome
		verdict health.Verdict
	}{
		"a success":                     {evidence{kind: succeeded, took: ms, timeout: full, allowed: full}, resil.OutcomeOK, health.Healthy},
		"an answer":                     {evidence{kind: expected, took: ms, timeout: full, allowed: full}, resil.OutcomeExpected, health.Healthy},
		"a slow success, timeout off":   {evidence{kind: succeeded, took: time.Hour}, resil.OutcomeOK, health.Healthy},
		"an overrun":                    {evidence{kind: succeeded, took: 2 * full, timeout: full, allowed: full}, resil.OutcomeOK, health.TimedOut},
		"late only by what total left":  {evidence{kind: succeeded, took: 50 * ms, timeout: full, allowed: 20 * ms}, resil.OutcomeOK, health.Healthy},
		"late because of the loop body": {evidence{kind: succeeded, took: 2 * full, inCallback: 2*full - ms, timeout: full, allowed: full}, resil.OutcomeOK, health.Healthy},

		"an unjudged error":         {evidence{kind: unjudged, took: ms, timeout: full, allowed: full}, resil.OutcomeFailed, health.Failed},
		"a reset":                   {evidence{kind: unwell, took: ms, timeout: full, allowed: full}, resil.OutcomeFailed, health.Unwell},
		"a replayed callback fails": {evidence{kind: ofCaller, took: ms, timeout: full, allowed: full}, resil.OutcomeFailed, health.Neutral},
		"a panic":                   {evidence{kind: crashed, took: ms, timeout: full, allowed: full}, resil.OutcomePanic, health.Failed},
		"a hedge's loser":           {evidence{kind: lost, took: 2 * full, timeout: full, allowed: full}, resil.OutcomeCanceled, health.Neutral},

		"a timeout":                       {evidence{kind: unjudged, took: full, timeout: full, allowed: full}, resil.OutcomeTimeout, health.TimedOut},
		"a detached attempt still out":    {evidence{kind: missing, took: full, timeout: full, allowed: full}, resil.OutcomeTimeout, health.TimedOut},
		"a whole timeout after queueing":  {evidence{kind: unwell, took: full, waited: full, timeout: full, allowed: full}, resil.OutcomeTimeout, health.TimedOut},
		"cut by total after queueing":     {evidence{kind: unwell, took: 700 * ms, waited: 300 * ms, timeout: full, allowed: 700 * ms}, resil.OutcomeTimeout, health.Neutral},
		"cut by total after a brief wait": {evidence{kind: unwell, took: 999 * ms, waited: ms, timeout: full, allowed: 999 * ms}, resil.OutcomeTimeout, health.TimedOut},
		"a retry that total left little":  {evidence{kind: unwell, took: 100 * ms, timeout: full, allowed: 100 * ms}, resil.OutcomeTimeout, health.Neutral},
		"a callback that hung":            {evidence{kind: unwell, took: full, inCallback: 990 * ms, timeout: full, allowed: full}, resil.OutcomeTimeout, health.Neutral},
		"hung after a quick callback":     {evidence{kind: unwell, took: full, inCallback: ms, timeout: full, allowed: full}, resil.OutcomeTimeout, health.TimedOut},

		"the caller cancels":               {evidence{kind: unwell, took: 900 * ms, timeout: full, allowed: full, callerErr: left}, resil.OutcomeCanceled, health.Neutral},
		"the caller's short deadline":      {evidence{kind: unwell, took: 499 * ms, timeout: full, allowed: full, callerErr: late}, resil.OutcomeCanceled, health.Neutral},
		"the caller's fair deadline":       {evidence{kind: unwell, took: 500 * ms, timeout: full, allowed: full, callerErr: late}, resil.OutcomeCanceled, health.TimedOut},
		"the same after queueing":          {evidence{kind: unwell, took: 500 * ms, waited: 400 * ms, timeout: full, allowed: full, callerErr: late}, resil.OutcomeCanceled, health.Neutral},
		"a deadline, timeout observed":     {evidence{kind: unwell, took: 100 * ms, observed: full, callerErr: late}, resil.OutcomeCanceled, health.Neutral},
		"a long poll ends at its deadline": {evidence{kind: unwell, took: full, callerErr: late}, resil.OutcomeCanceled, health.Failed},
	} {
		outcome, report := c.judge()
		want := health.Report{Verdict: c.verdict, Took: c.took - c.inCallback, HungUp: errors.Is(c.callerErr, left)}
		want.Abandoned = c.callerErr != nil && c.verdict == health.Neutral && c.kind != lost
		if outcome != c.outcome || report != want {
			t.Errorf("%s: got %v and %+v, want %v and %+v", name, outcome, report, c.outcome, want)
		}
	}
}

package resilimpl

import (
	"context"
	"errors"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/resil"
)

// replyKind is what an attempt came back with.
type replyKind uint8

const (
	succeeded replyKind = iota
	expected            // an error that is an answer
	ofCaller            // a failure that may be the caller's: that of a replayed callback, or of one request
	unjudged            // an error that nothing marks as the dependency's fault
	unwell              // an error that is a sign of illness
	missing             // nothing yet, or too late to use, and its context has ended
	crashed             // a panic or runtime.Goexit
	lost                // nothing of interest: another attempt has answered
)

// evidence is all that is known of an attempt that has ended.
type evidence struct {
	kind          replyKind
	took          time.Duration
	inCallback    time.Duration // the part of took that went in the caller's callback or loop body
	waited        time.Duration // in our own queues, before took
	timeout       time.Duration // zero unless one is enforced
	observed      time.Duration // the timeout, if it is only observed
	waitsByDesign bool
	allowed       time.Duration // the timeout, or what total= had left of it
	callerErr     error         // set if the caller's context had ended
}

// judge decides whose fault an attempt was. The breaker, the pool, retries and
// the statistics all go by its answer.
func (e *evidence) judge() (resil.Outcome, health.Report) {
	own := e.took - e.inCallback
	outcome, verdict := resil.OutcomeFailed, health.Neutral
	switch {
	case e.kind <= expected:
		outcome, verdict = resil.OutcomeOK, health.Healthy
		if e.kind == expected {
			outcome = resil.OutcomeExpected
		}
		if e.timeout > 0 && own > e.timeout {
			verdict = health.TimedOut
		}
	case e.kind == lost:
		outcome = resil.OutcomeCanceled
	case e.kind == crashed:
		outcome, verdict = resil.OutcomePanic, health.Failed
	case e.allowed > 0 && e.took >= e.allowed:
		outcome, verdict = resil.OutcomeTimeout, e.cutShort(own)
	case errors.Is(e.callerErr, context.DeadlineExceeded):
		outcome, verdict = resil.OutcomeCanceled, e.cutShort(own)
	case e.callerErr != nil || e.kind == missing:
		outcome = resil.OutcomeCanceled
	case e.kind == ofCaller:
	case e.kind == unwell:
		verdict = health.Unwell
	default:
		verdict = health.Failed
	}
	abandoned := verdict == health.Neutral && e.callerErr != nil && e.kind != lost
	hungUp := abandoned && e.inCallback == 0 && errors.Is(e.callerErr, context.Canceled)
	return outcome, health.Report{Verdict: verdict, Took: own, Abandoned: abandoned, HungUp: hungUp}
}

// cutShort judges an attempt that a deadline ended after the dependency had had it for own.
func (e *evidence) cutShort(own time.Duration) health.Verdict {
	declared := e.timeout + e.observed
	if e.waitsByDesign {
		declared = 0
	}
	switch {
	case e.timeout > 0 && own >= e.timeout:
		return health.TimedOut
	case own < declared/2, e.waited+e.inCallback > own/10:
		return health.Neutral // it had no fair chance, or we or the caller took a real part of its time
	case declared == 0:
		return health.Failed // a method without a timeout may be one that waits by design
	}
	return health.TimedOut
}

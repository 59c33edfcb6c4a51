package resilimpl

import (
	"cmp"
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/breaker"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
)

// attempt is one invocation of the implementation or of a fallback. Whatever
// goroutine it runs on, it goes through the same steps:
//
//	newContext → invoke → collect → settle → conclude
//
// It stays on the caller's stack, unless it needs a [Kept].
type attempt struct {
	method *method
	caller context.Context
	number int // from 1; zero for a fallback

	start     time.Time
	timeout   time.Duration // zero unless one is enforced
	observed  time.Duration // the timeout, if it is only observed
	allowed   time.Duration // the timeout, or what total= has left of it
	waited    time.Duration // for its token and slot
	queued    bool          // for its slot
	callbacks time.Duration // what earlier attempts spent in the caller's code

	waitsByDesign bool // so that running out of time is no failure
	teachesHedge  bool // its method has an automatic hedge

	permit breaker.Permit
	token  health.Ticket // nil unless its limit is adaptive, and so hears how it ends
	slot   health.Ticket
	scope  *marks.Scope // where wrappers beneath say that they have retried; nil if nothing would ask

	kept   *Kept  // owns the context and the slot, if they may outlast the attempt
	cancel func() // otherwise this ends the context, if it is not the caller's
	over   bool   // and this says that both have been given back
}

// try runs one attempt on the caller's goroutine.
func try[T any](c *call, a *attempt, do func(context.Context) (T, error), r *result[T]) {
	if plain := do; a.method.Registry.Faults != nil {
		do = func(ctx context.Context) (T, error) { return invoke(ctx, a, plain) }
	}
	collect(c.newContext(a, false), c, a, r, do)
}

// newContext returns the context for the implementation.
func (c *call) newContext(a *attempt, spawned bool) context.Context {
	if spawned || c.plan.Lasting {
		return c.keep(a)
	}
	ctx := a.caller
	if a.allowed > 0 {
		ctx, a.cancel = context.WithDeadline(ctx, a.start.Add(a.allowed))
	}
	if c.plan.Repeats {
		a.scope = &marks.Scope{Context: ctx}
		return a.scope
	}
	return ctx
}

// invoke runs do, behind the fault that a test may have put there.
func invoke[T any](ctx context.Context, a *attempt, do func(context.Context) (T, error)) (value T, _ error) {
	if pick := a.method.Registry.Faults; pick != nil && a.number > 0 {
		err := pick(a.method.Client.Name, a.method.Name)(ctx)
		if lost, ok := err.(LostReply); ok { //nolint:errorlint // it comes straight from the fault
			return loseReply(ctx, a, do, lost.Err)
		} else if err != nil {
			return value, err
		}
	}
	return do(ctx)
}

// LostReply is the error by which a fault lets the implementation run, and puts Err in place of its success.
type LostReply struct{ Err error }

func (l LostReply) Error() string { return l.Err.Error() }

func loseReply[T any](ctx context.Context, a *attempt, do func(context.Context) (T, error), lost error) (zero T, _ error) {
	if value, err := do(ctx); err != nil || a.kept != nil && a.kept.failure != nil {
		return value, err
	}
	if a.kept != nil {
		a.kept.lease.Discard()
	}
	return zero, lost
}

// collect puts what an attempt returns into r. If the implementation or a
// user's matcher panics instead, all that the attempt holds is given back.
func collect[T any](ctx context.Context, c *call, a *attempt, r *result[T], returns func(context.Context) (T, error)) {
	settled := false
	defer func() {
		if !settled {
			a.drop(crashed)
		}
	}()
	value, err := returns(ctx)
	*r = (result[T]{})
	if a.settle(c, err, time.Since(a.start), &r.reply) {
		r.value = value
	}
	settled = true
}

// settle judges an attempt that has returned err after took, and reports whether the caller may have its values.
func (a *attempt) settle(c *call, err error, took time.Duration, r *reply) (usable bool) {
	if err == nil && a.kept == nil && c.arguments == nil && (a.timeout == 0 || took < cmp.Or(a.allowed, a.timeout)) {
		c.answeredAfter = c.elapsed + took
		a.conclude(r, health.Report{Verdict: health.Healthy, Took: took}, took) // the common case leaves nothing to judge
		return true
	}
	failure, undone := err, false
	late := a.allowed > 0 && took >= a.allowed
	if a.kept != nil {
		took, late, failure, undone = a.kept.returned(took, late, err)
	}
	e := a.evidence(succeeded, took)
	spent, _ := callerTime(c.arguments)
	e.inCallback = spent - a.callbacks
	if failure != nil {
		e.kind = a.method.classify(failure, c.arguments)
	}
	// A late answer is an answer, unless it may lack a part or can be taken back.
	doubtful := c.plan.Partial && e.kind <= expected || undone && err == nil
	usable = !late || !doubtful
	if !usable {
		e.kind, failure = missing, nil
	}
	var report health.Report
	*r, report = a.weigh(&e, failure)
	r.kept, r.inResult = a.kept, err == nil && failure != nil
	if a.kept == nil {
		a.conclude(r, report, took)
	} else {
		if a.kept.stopAwaiting != nil { // its result may report much later, and is not waiting meanwhile
			a.kept.attempt.permit.Opened()
		}
		a.kept.settle(r, report, took, usable)
	}
	return usable
}

func (a *attempt) evidence(kind replyKind, took time.Duration) evidence {
	return evidence{
		kind: kind, took: took, waited: a.waited,
		timeout: a.timeout, observed: a.observed, allowed: a.allowed, waitsByDesign: a.waitsByDesign,
	}
}

// weigh says what the evidence means for the caller, and for the mechanisms.
func (a *attempt) weigh(e *evidence, err error) (reply, health.Report) {
	if e.kind > expected {
		e.callerErr = ended(a.caller, a.start.Add(e.took))
	}
	outcome, report := e.judge()
	if breaker := a.method.Declared.Breaker; e.kind == unjudged && outcome == resil.OutcomeFailed && a.number > 0 && (breaker == nil || breaker.On == nil) {
		a.method.Stats.Unjudged.Count(err)
	}
	if outcome == resil.OutcomeFailed && (report.Verdict == health.Unwell || report.Verdict == health.Failed) {
		a.method.readSigns(err, &report)
	}
	if outcome == resil.OutcomeTimeout {
		err = a.method.timeoutError(err)
	}
	return reply{outcome: outcome, err: err, retriedBeneath: err != nil && retriedBeneath(a.scope, err)}, report
}

// interrupt concludes an attempt that has returned nothing to judge.
func (a *attempt) interrupt(kind replyKind) reply {
	e := a.evidence(kind, time.Since(a.start))
	r, report := a.weigh(&e, nil)
	a.conclude(&r, report, e.took)
	return r
}

// drop ends an attempt whose result, if it has one, nobody will get.
func (a *attempt) drop(kind replyKind) {
	a.interrupt(kind)
	if a.kept != nil {
		a.kept.lease.Discard()
	}
}

// conclude gives the verdict to the mechanisms, and counts the attempt. Only its first call does anything.
func (a *attempt) conclude(r *reply, report health.Report, took time.Duration) {
	if a.kept != nil {
		a.kept.conclude(*r, report, took)
		return
	}
	if a.over {
		return
	}
	a.over = true
	if a.cancel != nil {
		a.cancel()
	}
	release(a.slot, report)
	a.report(report)
	a.record(r, report, took)
}

// report tells the breaker and an adaptive limit how the attempt has ended.
func (a *attempt) report(r health.Report) {
	if a.token != nil && r != (health.Report{}) {
		a.token.Release(r)
		if r.Throttled {
			r = health.Report{} // the limit deals with that, and the dependency is well
		}
	}
	a.permit.Report(r)
}

// record counts an attempt that has ended and tells the observers.
func (a *attempt) record(r *reply, report health.Report, took time.Duration) {
	kind := resil.AttemptEnded
	if a.number == 0 {
		kind = resil.FallbackEnded
		a.method.Stats.CountFallback(r.outcome)
	} else {
		a.method.Stats.CountAttempt(r.outcome, report, took, a.queued && a.waited > took)
	}
	if report.Throttled {
		a.method.Stats.Throttled.Add(1)
	}
	if a.teachesHedge && report.Verdict == health.Healthy {
		a.method.Hedging.Answered(report.Took, a.start.Add(took))
	}
	if a.observed > 0 {
		a.method.ObserveTimeout(a.observed, took, r.outcome.Answered())
	}
	if a.method.Registry.Observed() {
		a.method.Emit(a.caller, resil.Event{Kind: kind, Outcome: r.outcome, Err: r.err, Attempt: a.number, Duration: took})
	}
}

// callerTime returns how long a call's attempts have spent in the caller's code, and whether they can run any.
func callerTime(arguments []Argument) (total time.Duration, found bool) {
	for _, arg := range arguments {
		if code, ok := arg.(callerCode); ok {
			total, found = total+code.Spent(), true
		}
	}
	return total, found
}

package resilimpl

import (
	"context"
	"time"
)

// Resume is [Outcome.Report] for a row, whose failure shows only after its call has returned, but before
// the caller has had any of its data. That call goes on from its failed attempt, with retries and then
// fallbacks, and is counted once, when they are over. Resume returns what the call ends with.
//
// The time for which the caller has held the row does not use up total=.
func (o *Outcome) Resume(m Method, failure error, again func(context.Context) error, fallbacks ...func(context.Context) error) error {
	k := o.kept
	start, sent := k.takeOverCall()
	if sent == 0 { // the row is a fallback's, or its call has been counted
		o.Report(failure)
		return failure
	}
	var last result[none]
	last.reply = reply{err: failure}
	o.first(func() { last.reply = o.judge(failure) })
	last.kept = k

	c := call{Method: m, ctx: k.attempt.caller, start: start.Add(o.idle()), progress: progress{sent: sent, handedOut: true}}
	c.adoptPlan()
	defer c.finish(&panicked) // unless end has got there first
	c.readClock()
	var a attempt
	for !last.outcome.Answered() && c.admitRetry(&a, &last.reply) {
		try(&c, &a, func(ctx context.Context) (none, error) { return none{}, again(ctx) }, &last)
	}
	_, err := end(&c, &last, len(fallbacks), func(ctx context.Context, i int) (none, error) { return none{}, fallbacks[i](ctx) })
	return err
}

// takeOverCall relieves the attempt of counting its call, and returns that call's start and its
// number of attempts. The number is zero if the attempt has no call to count.
func (k *Kept) takeOverCall() (start time.Time, attempts int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.concluded {
		return time.Time{}, 0
	}
	attempts, k.callAttempts = k.callAttempts, 0
	return k.callStart, attempts
}

// idle returns how long the caller has had the result without waiting for the dependency.
func (o *Outcome) idle() time.Duration {
	if o.receiving == nil {
		return 0
	}
	return max(0, time.Since(o.kept.attempt.start)-o.kept.openedIn-o.receiving.Elapsed())
}

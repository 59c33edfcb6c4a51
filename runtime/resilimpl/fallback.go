package resilimpl

import (
	"context"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
)

// fallBack tries the fallbacks in order. It replaces last with the first
// answer, or adds their failures to it.
func fallBack[T any](c *call, last, response *result[T], count int, fallback func(context.Context, int) (T, error)) {
	policy, cause := c.plan.Fallback, last.err
	if last.outcome == resil.OutcomeCanceled {
		return
	}
	previous := cause
	if last.outcome.Refused() {
		previous = marks.Refusal{Err: cause}
	}
	var failures []error
	for i := range count {
		if (i == 0 || policy.Writes) && policy.On != nil && !matchesAny(policy.On, previous) {
			break
		}
		if ended(c.ctx, time.Now()) != nil || !c.rewind() {
			break
		}
		if i == 0 {
			last.setAside()
		}
		c.handedOut = true
		a := attempt{start: time.Now(), timeout: c.plan.FallbackTimeout(), cause: cause}
		var next result[T]
		next.value = try(c, &a, func(ctx context.Context) (T, error) { return fallback(ctx, i) }, &next.ending)
		if next.outcome.Answered() {
			*last = next
			last.outcome = resil.OutcomeFallback
			return
		}
		if next.inResult && response.lease == nil {
			next.setAside()
			*response = next
		} else {
			next.discard()
		}
		previous = next.err
		failures = append(failures, next.err)
	}
	if len(failures) > 0 {
		last.err = c.state.fallbackError(cause, failures)
	}
}

func (m *method) fallbackError(cause error, failures []error) *resil.Error {
	all := append([]error{cause}, failures...)
	return &resil.Error{Client: m.client.name, Method: m.name, Err: &reason{text: "the call and its fallback failed", causes: all, matches: all}}
}

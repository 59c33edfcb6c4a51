package resilimpl

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/ratelimiter"

	"github.com/resilgen/resilgen/runtime/resil"
)

// reason is what a [resil.Error] says and matches.
type reason struct {
	text    string
	causes  []error // errors from elsewhere, shown after the text
	matches []error // the causes included
}

func (r *reason) Error() string {
	parts := []string{r.text}
	for _, cause := range r.causes {
		parts = append(parts, cause.Error())
	}
	return strings.Join(parts, "; ")
}

func (r *reason) Unwrap() []error { return r.matches }

// ownError builds an error of the given kind. An adapter's coded form comes
// first, because gRPC and connect take the first code that they find.
func (m *method) ownError(text string, kind error, also ...error) *resil.Error {
	matches := append(append(m.coded(kind), kind), also...)
	return &resil.Error{Client: m.Client.Name, Method: m.Name, Err: &reason{text: text, matches: matches}}
}

// coded returns kind in the forms that the method's libraries read codes from.
func (m *method) coded(kind error) (forms []error) {
	for _, adapter := range m.Declared.Errors.Adapters {
		if adapter.Coded != nil {
			forms = append(forms, adapter.Coded(kind, rpcCode(kind)))
		}
	}
	return forms
}

func rpcCode(kind error) uint32 {
	switch {
	case errors.Is(kind, resil.ErrTimeout), errors.Is(kind, context.DeadlineExceeded):
		return 4 // DeadlineExceeded
	case errors.Is(kind, context.Canceled):
		return 1 // Canceled
	case errors.Is(kind, resil.ErrOpen):
		return 14 // Unavailable
	}
	return 8 // ResourceExhausted
}

// because returns a copy of e that also shows and matches causes.
func because(e *resil.Error, causes ...error) *resil.Error {
	r := e.Err.(*reason) //nolint:errorlint // ownError put it there
	return &resil.Error{Client: e.Client, Method: e.Method, Err: &reason{
		text: r.text, causes: slices.Concat(r.causes, causes), matches: slices.Concat(r.matches, causes),
	}}
}

// left is the reply of a call whose context ended with err while no attempt ran. Its error is err itself, unless
// there is something to add: an adapter's code, or the cause that was given to the cancel of a call that waited.
func (m *method) left(err, cause error) reply {
	if m.coded(err) != nil || cause != nil && !errors.Is(err, cause) {
		err = m.leftWaiting(err, cause, "")
	}
	return reply{outcome: resil.OutcomeCanceled, err: err}
}

func (m *method) leftWaiting(err, cause error, when string) *resil.Error {
	left := m.ownError(err.Error()+when, err)
	if cause != nil && !errors.Is(err, cause) {
		return because(left, cause)
	}
	return left
}

func (m *method) fallbackError(failures []error) *resil.Error {
	return because(&resil.Error{Client: m.Client.Name, Method: m.Name, Err: &reason{text: "the call and its fallback failed"}}, failures...)
}

// timeoutError is the error of an attempt that failed with cause, or had not returned, at its deadline.
func (m *method) timeoutError(cause error) error {
	switch {
	case cause == nil:
		return m.errs.timeout
	case errors.Is(cause, context.Canceled):
		return because(m.errs.timeout, notCanceled{cause})
	}
	return because(m.errs.timeout, cause)
}

// notCanceled is the error of an attempt that was cancelled because covers=open
// has no deadline to end it with. It matches all that it did but [context.Canceled].
type notCanceled struct{ error }

func (e notCanceled) Is(target error) bool {
	return !errors.Is(target, context.Canceled) && errors.Is(e.error, target)
}

func (e notCanceled) As(target any) bool { return errors.As(e.error, target) }

// standingErrors are built with the method, so that a refusal allocates nothing.
type standingErrors struct {
	timeout, open, rateLimited, poolFull, queuedTooLong *resil.Error
}

func (m *method) standingErrors() standingErrors {
	errs := standingErrors{timeout: m.ownError("timed out", resil.ErrTimeout, context.DeadlineExceeded)}
	if m.Breaker != nil {
		errs.open = m.ownError("circuit breaker "+m.Breaker.Name+" is open", resil.ErrOpen, circuitbreaker.ErrOpen)
	}
	if m.Limit != nil {
		errs.rateLimited = m.ownError("rate limit "+m.Limit.Name+" is exceeded", resil.ErrRateLimited, ratelimiter.ErrExceeded)
	}
	if m.Pool != nil {
		errs.poolFull = m.ownError("pool "+m.Pool.Name+" is full", resil.ErrPoolFull, bulkhead.ErrFull)
		errs.queuedTooLong = m.ownError("timed out in the queue of pool "+m.Pool.Name,
			resil.ErrTimeout, context.DeadlineExceeded, resil.ErrPoolFull, bulkhead.ErrFull)
	}
	return errs
}

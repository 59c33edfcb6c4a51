package resil

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/ratelimiter"
)

// What a wrapper's own errors match with [errors.Is].
var (
	// ErrTimeout means that an attempt or the whole call ran out of time.
	// The error matches [context.DeadlineExceeded] too.
	ErrTimeout = errors.New("timed out")
	// ErrOpen means that a circuit breaker refused the call.
	ErrOpen = errors.New("circuit breaker is open")
	// ErrPoolFull means that a pool had no slot for the call.
	ErrPoolFull = errors.New("pool is full")
	// ErrRateLimited means that a limit had no token for the call.
	ErrRateLimited = errors.New("rate limit exceeded")
)

// Error is a wrapper's own error. It never holds arguments or results. One
// value may be returned to many callers, so it must not be changed.
type Error struct {
	Client string
	Method string

	reason  string
	causes  []error // errors from elsewhere, shown after the reason
	matches []error // what Unwrap returns, the causes included
}

func (e *Error) Error() string {
	parts := []string{e.Client + "." + e.Method + ": " + e.reason}
	for _, cause := range e.causes {
		parts = append(parts, cause.Error())
	}
	return strings.Join(parts, "; ")
}

// Unwrap returns the sentinels and the underlying errors that e matches.
func (e *Error) Unwrap() []error { return e.matches }

// Timeout reports whether time ran out. Package net/url asks for it by name.
func (e *Error) Timeout() bool { return errors.Is(e, context.DeadlineExceeded) }

// ownError builds an error of the given kind. A preset's coded form comes
// first, because gRPC and connect take the first code that they find.
func (m *method) ownError(reason string, kind error, also ...error) *Error {
	e := &Error{Client: m.client.name, Method: m.name, reason: reason}
	for _, preset := range m.declared.Presets {
		if preset.Coded != nil {
			e.matches = append(e.matches, preset.Coded(kind))
		}
	}
	e.matches = append(append(e.matches, kind), also...)
	return e
}

// because returns a copy of e that also shows and matches cause.
func (e *Error) because(cause error) *Error {
	with := *e
	with.causes = append(slices.Clip(e.causes), cause)
	with.matches = append(slices.Clip(e.matches), cause)
	return &with
}

// contextError is the error of a call whose context ended while no attempt
// ran: the context's own, unless a preset has a code to add.
func (m *method) contextError(err error) error {
	if own := m.ownError(err.Error(), err); len(own.matches) > 1 {
		return own
	}
	return err
}

// standingErrors are built with the method, so that a refusal allocates nothing.
type standingErrors struct {
	timeout, open, rateLimited, poolFull, queuedTooLong *Error
}

func (m *method) standingErrors() standingErrors {
	errs := standingErrors{timeout: m.ownError("timed out", ErrTimeout, context.DeadlineExceeded)}
	if m.breaker != nil {
		errs.open = m.ownError("circuit breaker "+m.breaker.name+" is open", ErrOpen, circuitbreaker.ErrOpen)
	}
	if m.limit != nil {
		errs.rateLimited = m.ownError("rate limit "+m.limit.name+" is exceeded", ErrRateLimited, ratelimiter.ErrExceeded)
	}
	if m.pool != nil {
		errs.poolFull = m.ownError("pool "+m.pool.name+" is full", ErrPoolFull, bulkhead.ErrFull)
		errs.queuedTooLong = m.ownError("timed out in the queue of pool "+m.pool.name,
			ErrTimeout, context.DeadlineExceeded, ErrPoolFull, bulkhead.ErrFull)
	}
	return errs
}

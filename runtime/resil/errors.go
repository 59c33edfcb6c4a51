package resil

import (
	"context"
	"errors"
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

// Error is a wrapper's own error: a timeout, a refusal, or fallbacks that all
// failed. It never holds arguments or results. One value may be returned to
// many callers, so it must not be changed.
type Error struct {
	Client string
	Method string
	Err    error // what happened; it matches one of the errors above, or what the attempts returned
}

func (e *Error) Error() string { return e.Client + "." + e.Method + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Timeout reports whether time ran out. Package net/url asks for it by name.
func (e *Error) Timeout() bool { return errors.Is(e, context.DeadlineExceeded) }

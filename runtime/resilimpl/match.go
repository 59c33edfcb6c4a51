package resilimpl

import (
	"errors"
	"slices"
	"time"
)

// A Matcher is one entry of an error list. It is never given a nil error.
type Matcher = func(error) bool

// Is matches target with [errors.Is].
func Is(target error) Matcher {
	return func(err error) bool { return errors.Is(err, target) }
}

// As matches errors of type E with [errors.As].
func As[E error](err error) bool {
	return errors.As(err, new(E))
}

// StatusCode returns the HTTP status of an error in err's chain that has a
// StatusCode method, or an HTTPStatusCode method as in the AWS SDK, or else zero.
func StatusCode(err error) int {
	var plain interface{ StatusCode() int }
	if errors.As(err, &plain) {
		return plain.StatusCode()
	}
	var aws interface{ HTTPStatusCode() int }
	if errors.As(err, &aws) {
		return aws.HTTPStatusCode()
	}
	return 0
}

// Status matches one HTTP status.
func Status(code int) Matcher {
	return func(err error) bool { return StatusCode(err) == code }
}

// StatusClass matches the HTTP statuses with one first digit: 5 for 5xx.
func StatusClass(digit int) Matcher {
	return func(err error) bool { return StatusCode(err)/100 == digit }
}

func matchesAny(list []Matcher, err error) bool {
	return slices.ContainsFunc(list, func(matches Matcher) bool { return matches(err) })
}

// A Preset knows one library's errors. Any field may be nil.
type Preset struct {
	// Expected matches answers such as "not found". An error that the method's
	// retry or fallback list matches is taken out.
	Expected Matcher
	// RetryAfter returns the pause that the server asked for, or zero.
	RetryAfter func(error) time.Duration
	// Coded returns the library's form of one of this package's sentinels or of
	// a context's error. The wrapper's own errors wrap it.
	Coded func(kind error) error
}

// expects reports whether err is an answer and not a failure.
func (p *Policy) expects(err error) bool {
	if matchesAny(p.Expect, err) {
		return true
	}
	for _, preset := range p.Presets {
		if preset.Expected != nil && preset.Expected(err) {
			listed := p.Retry != nil && matchesAny(p.Retry.On, err) || p.Fallback != nil && matchesAny(p.Fallback.On, err)
			return !listed
		}
	}
	return false
}

// retryAfter returns the pause that err asks for, or zero.
func (p *Policy) retryAfter(err error) time.Duration {
	var hint time.Duration
	var hinted interface{ RetryAfter() time.Duration }
	if errors.As(err, &hinted) {
		hint = hinted.RetryAfter()
	}
	for _, preset := range p.Presets {
		if preset.RetryAfter != nil {
			hint = max(hint, preset.RetryAfter(err))
		}
	}
	return hint
}

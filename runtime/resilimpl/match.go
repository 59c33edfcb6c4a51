package resilimpl

import (
	"errors"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/resil"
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

// Status matches one HTTP status.
func Status(code int) Matcher {
	return func(err error) bool { return errinfo.Status(err) == code }
}

// StatusClass matches the HTTP statuses with one first digit: 5 for 5xx.
func StatusClass(digit int) Matcher {
	return func(err error) bool { return errinfo.Status(err)/100 == digit }
}

func matchesAny(list []Matcher, err error) bool {
	return slices.ContainsFunc(list, func(matches Matcher) bool { return matches(err) })
}

// Errors is what a method's libraries, profiles and annotations say of its errors.
type Errors struct {
	// Answers are a library's or a profile's, such as "not found". Unlike
	// [Policy.Expect], they give way to the other lists, and to an on= list.
	Answers []Matcher
	// Transient adds to [resil.Transient].
	Transient []Matcher
	// Failures say that the dependency is unwell, but are not worth a retry.
	Failures []Matcher
	Adapters []*Adapter
}

// An Adapter reads and makes one library's errors. Any field may be nil.
type Adapter struct {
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
	answer := matchesAny(p.Errors.Answers, err) || errinfo.KindOf(err) == errinfo.Answer
	return answer && !p.unwell(err) && !p.lists(err)
}

// lists reports whether the method's retry, breaker, stale or fallback names err.
func (p *Policy) lists(err error) bool {
	return p.Retry != nil && matchesAny(p.Retry.On, err) || p.Breaker != nil && matchesAny(p.Breaker.On, err) ||
		p.Fallback != nil && matchesAny(p.Fallback.On, err) || p.Stale != nil && matchesAny(p.Stale.On, err)
}

// transient reports whether another attempt may succeed.
func (p *Policy) transient(err error) bool {
	return resil.Transient(err) || matchesAny(p.Errors.Transient, err)
}

// unwell reports whether something says that err is the dependency's fault.
func (p *Policy) unwell(err error) bool {
	return p.transient(err) || matchesAny(p.Errors.Failures, err) || errinfo.Status(err)/100 == 5 || errinfo.KindOf(err) == errinfo.Failure
}

// fromLibrary reports whether err is a failure that the method's library is known to return.
func (p *Policy) fromLibrary(err error) bool {
	return errinfo.KindOf(err) > errinfo.Answer || matchesAny(p.Errors.Transient, err) || matchesAny(p.Errors.Failures, err)
}

// retryAfter returns the pause that err asks for, or zero.
func (p *Policy) retryAfter(err error) time.Duration {
	var hint time.Duration
	var hinted interface{ RetryAfter() time.Duration }
	if errors.As(err, &hinted) {
		hint = hinted.RetryAfter()
	}
	for _, adapter := range p.Errors.Adapters {
		if adapter.RetryAfter != nil {
			hint = max(hint, adapter.RetryAfter(err))
		}
	}
	return hint
}

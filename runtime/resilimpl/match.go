package resilimpl

import (
	"errors"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/resil"
)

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
	if len(list) > 0 {
		err = errinfo.WithParts(err)
	}
	return slices.ContainsFunc(list, func(matches Matcher) bool { return matches(err) })
}

// What follows goes by the declared policy, so that live settings never change what is an answer.

// classify sorts an attempt's error.
func (m *method) classify(err error, arguments []Argument) replyKind {
	aboutRequest := errinfo.AboutRequest(err)
	for _, arg := range arguments {
		code, ok := arg.(callerCode)
		if !ok {
			continue
		}
		// A callback that may run again, as a transaction's does, passes the library's errors on too.
		switch caused, replays := code.Caused(err); {
		case !caused:
		case !replays, !m.lists(err) && (aboutRequest || !m.unwell(err)):
			return expected
		case !m.fromLibrary(err):
			return ofCaller
		}
	}
	if matchesAny(m.Declared.Expect, err) {
		return expected
	}
	if aboutRequest {
		return ofCaller // it is a sign neither of illness nor of health
	}
	switch ill, breaker := m.unwell(err), m.Declared.Breaker; {
	case !ill && m.isAnswer(err) && !m.lists(err):
		return expected
	case breaker != nil && breaker.On != nil:
		if matchesAny(breaker.On, err) {
			return unwell
		}
	case ill:
		return unwell
	}
	return unjudged
}

// isAnswer reports whether a library, a profile or a protocol says that err is a healthy server's reply.
func (m *method) isAnswer(err error) bool {
	return matchesAny(m.Declared.Errors.Answers, err) || errinfo.KindOf(err) == errinfo.Answer
}

// lists reports whether the method's retry, breaker, stale or fallback names err.
func (m *method) lists(err error) bool {
	p := &m.Declared
	return p.Retry != nil && matchesAny(p.Retry.On, err) || p.Breaker != nil && matchesAny(p.Breaker.On, err) ||
		p.Fallback != nil && matchesAny(p.Fallback.On, err) || p.Stale != nil && matchesAny(p.Stale.On, err)
}

// transient reports whether another attempt may succeed.
func (m *method) transient(err error) bool {
	return resil.Transient(errinfo.WithParts(err)) || matchesAny(m.Declared.Errors.Transient, err)
}

// unwell reports whether something says that err is the dependency's fault.
func (m *method) unwell(err error) bool {
	return m.transient(err) || matchesAny(m.Declared.Errors.Failures, err) || errinfo.Status(err)/100 == 5 || errinfo.KindOf(err) == errinfo.Failure
}

// fromLibrary reports whether err is a failure that the method's library is known to return.
// A status or a failed dial could be any client's, and another wrapper's error is another dependency's.
func (m *method) fromLibrary(err error) bool {
	return !As[*resil.Error](err) &&
		(errinfo.SQLKind(err) > errinfo.Answer || matchesAny(m.Declared.Errors.Transient, err) || matchesAny(m.Declared.Errors.Failures, err))
}

// readSigns adds to the report of an attempt what its error shows. Neither the attempt's context nor the caller's had ended.
func (m *method) readSigns(err error, report *health.Report) {
	hint := m.retryAfter(err)
	if hint == policy.Forever {
		hint = 0 // it forbids a retry, and asks for no pause
	}
	report.Throttled, report.RetryAfter = errinfo.Throttled(err, hint > 0), hint
	if report.Verdict != health.Unwell {
		return
	}
	// A context that the wrapper cannot see is its caller's affair. A wrapper's timeout beneath is the dependency's.
	report.HungUp = errinfo.ContextExpired(err) && !errors.Is(err, resil.ErrTimeout)
	report.Passing = !report.Throttled && m.transient(err)
}

// retryAfter returns the pause that err asks for, or zero.
func (m *method) retryAfter(err error) time.Duration {
	var hint time.Duration
	var hinted interface{ RetryAfter() time.Duration }
	if errors.As(err, &hinted) {
		hint = hinted.RetryAfter()
	}
	for _, adapter := range m.Declared.Errors.Adapters {
		if adapter.RetryAfter != nil {
			hint = max(hint, adapter.RetryAfter(err))
		}
	}
	return hint
}

package resilimpl

import "time"

// This file is what package resilresult needs of an attempt that hands a
// sequence to the caller's loop, and so must judge each error as it comes.

// CutShort reports whether the wrapper's own timeout has ended the attempt.
func (k *Kept) CutShort() bool {
	now := time.Now()
	return ended(&k.ctx, now) != nil && ended(k.attempt.caller, now) == nil
}

// Replaceable reports whether a retry or a fallback is declared for err, were it
// to end the attempt. A fallback without on= takes only signs of illness here,
// because any other error may be about one item, with more to follow.
func (k *Kept) Replaceable(err error) bool {
	m, number := k.attempt.method, k.attempt.number
	plan, kind := m.Plan(), m.classify(err, nil)
	switch {
	case kind == expected:
		return false
	case plan.Retry != nil && number > 0 && number < plan.Retry.Attempts && matchesAny(plan.Retry.On, err):
		return true
	case plan.Fallback == nil:
		return false
	case plan.Fallback.On != nil:
		return matchesAny(plan.Fallback.On, err)
	}
	return m.unwell(err)
}

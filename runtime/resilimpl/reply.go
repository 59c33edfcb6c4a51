package resilimpl

import (
	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
)

// reply is what one attempt gave back, or why none started.
type reply struct {
	err            error
	kept           *Kept // nil unless the attempt had one
	outcome        resil.Outcome
	inResult       bool // err stands for a status in the result; the implementation's error was nil
	retriedBeneath bool // it failed because a wrapper or server beneath it has given up
}

// result is a reply with the values that came with it.
type result[T any] struct {
	value T
	reply
}

var panicked = reply{outcome: resil.OutcomePanic}

// callerError returns the error that a call ends with.
func (r *reply) callerError() error {
	if r.inResult {
		return nil
	}
	if d, ok := r.err.(*detailed); ok { //nolint:errorlint // beneath another error it does no harm
		return d.err
	}
	return r.err
}

// listedError returns the failure as the on= of stale and fallback sees it, where [resil.Rejected] can match.
func (r *reply) listedError() error {
	if r.outcome.Refused() {
		return marks.Refusal{Err: r.err}
	}
	return r.err
}

// discard gives back what an attempt returned, now that nobody will get it.
func (r *reply) discard() {
	if r.kept != nil {
		r.kept.concludeUnseen()
		r.kept.lease.Discard()
	}
}

// setAside frees what a failed attempt holds while the call goes on without
// it. It reports false for a response that is too large to keep in memory.
func (r *reply) setAside() bool {
	if r.inResult {
		return r.kept.lease.Within(r.kept.buffer)
	}
	r.discard()
	return true
}

// WithDetail returns an attempt's error with something that came beside it, such
// as a response's status. Error lists and retries see both. The caller gets err itself.
func WithDetail(err, detail error) error { return &detailed{err, detail} }

type detailed struct{ err, detail error }

func (d *detailed) Error() string   { return d.err.Error() }
func (d *detailed) Unwrap() []error { return []error{d.err, d.detail} }

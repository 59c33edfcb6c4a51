package resilimpl

import "github.com/resilgen/resilgen/runtime/resil"

// ending is how one attempt ended, or why none started.
type ending struct {
	err      error
	lease    *Lease // nil unless the attempt had one
	outcome  resil.Outcome
	inResult bool // err stands for a status in the result; the implementation's error was nil
	stopped  bool // a wrapper beneath has given up
}

// result is an ending with the values that came with it.
type result[T any] struct {
	value T
	ending
}

// discard closes what an attempt returned, now that nobody will get it.
func (e *ending) discard() {
	if e.lease != nil {
		e.lease.discard()
	}
}

// setAside frees what a failed attempt holds while the call goes on without
// it. It reports false for a response that is too large to keep in memory.
func (e *ending) setAside() bool {
	if e.inResult {
		return e.lease.buffer()
	}
	e.discard()
	return true
}

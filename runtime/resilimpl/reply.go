package resilimpl

import (
	"errors"
	"net"

	"github.com/resilgen/resilgen/runtime/resil"
)

// reply is what one attempt gave back, or why none started.
type reply struct {
	err      error
	lease    *Lease // nil unless the attempt had one
	outcome  resil.Outcome
	inResult bool // err stands for a status in the result; the implementation's error was nil
	stopped  bool // it failed because a wrapper or server beneath it has given up
}

// result is a reply with the values that came with it.
type result[T any] struct {
	value T
	reply
}

var panicked = reply{outcome: resil.OutcomePanic}

// discard gives back what an attempt returned, now that nobody will get it.
func (r *reply) discard() {
	if r.lease != nil {
		r.lease.discard()
	}
}

// setAside frees what a failed attempt holds while the call goes on without
// it. It reports false for a response that is too large to keep in memory.
func (r *reply) setAside() bool {
	if r.inResult {
		return r.lease.buffer()
	}
	r.discard()
	return true
}

// neverSent reports whether err shows that its attempt cannot have had an
// effect. Only then may an earlier response, which reads as "not done", stand in for it.
func neverSent(err error) bool {
	var network *net.OpError
	return errors.As(err, &network) && network.Op == "dial"
}

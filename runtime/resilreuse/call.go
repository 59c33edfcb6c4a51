// Package resilreuse is the stale and coalesce directives: it serves the last
// good answer, and sends identical calls once. Only generated code calls it, so
// a program that uses neither does not link it.
package resilreuse

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Wrapper is one generated wrapper's part. It is safe for concurrent use.
type Wrapper struct {
	// id is in every key, since wrappers that share a name may stand on
	// different transactions or credentials.
	id     uint64
	writes *atomic.Uint64
}

var wrappers atomic.Uint64

// NewWrapper takes any method of the wrapper's client.
func NewWrapper(m resilimpl.Method) Wrapper { return Wrapper{wrappers.Add(1), m.Writes()} }

// Wrote notes that a method which is not readonly has returned. No later call
// joins one that is out now.
func (w Wrapper) Wrote() { w.writes.Add(1) }

// Read is what generated code knows of one call.
type Read[T any] struct {
	Key *Key
	// Copy returns a result that shares no memory with the given one.
	Copy func(*Copier, T) T
	// Own replaces the call's arguments by copies, for attempts that may outlast
	// their caller. It is nil if they point at nothing.
	Own func(*Copier)
}

// method is what all calls of one method share.
type method struct {
	answers answers
	flights flights
}

// Call is [resilimpl.Call] for a method with stale or coalesce.
func Call[T any](ctx context.Context, m resilimpl.Method, read Read[T], attempt func(context.Context) (T, error), fallbacks ...func(context.Context) (T, error)) (T, error) {
	return resilimpl.Around(ctx, m, func(attempts resilimpl.Attempts) resilimpl.Reply[T] {
		c := call[T]{attempts, resilimpl.Attached[method](m), read.Key, read.Copy, attempt}
		policy := attempts.Policy()
		if policy.Stale == nil {
			c.answers.clear() // nothing would make them forgotten while it is off
		}
		if c.key.bypass {
			return resilimpl.Make(ctx, &attempts, attempt)
		}
		var reply resilimpl.Reply[T]
		if policy.Coalesce != nil && attempts.Ended(ctx) == nil {
			reply = c.share(ctx, m.Writes().Load(), read.Own)
		} else {
			reply = c.ask(ctx)
		}
		if policy.Stale != nil && attempts.MayBeStale(&reply.Ending) {
			if value, age, ok := c.answers.get(c.key.bytes); ok && age <= policy.Stale.Age {
				reply.Value = c.copy(new(Copier), value.(T))
				reply.MarkStale(ctx, age)
			}
		}
		return reply
	}, fallbacks...)
}

type call[T any] struct {
	attempts resilimpl.Attempts
	*method
	key     *Key
	copy    func(*Copier, T) T
	attempt func(context.Context) (T, error)
}

// ask makes the attempts, and keeps or forgets the answer.
func (c *call[T]) ask(ctx context.Context) resilimpl.Reply[T] {
	stale := c.attempts.Policy().Stale
	if stale == nil {
		return resilimpl.Make(ctx, &c.attempts, c.attempt)
	}
	question := c.answers.ask(c.key.bytes)
	var news update
	defer func() { c.answers.settle(question, &news, int(min(stale.Memory, math.MaxInt))) }()

	reply := resilimpl.Make(ctx, &c.attempts, c.attempt)
	if news.answered = reply.Outcome().Answered(); reply.Outcome() == resil.OutcomeOK {
		copier := &c.key.copier
		news.value = c.copy(copier, reply.Value)
		news.size = copier.bytes + sizeOf[T]()
	}
	return reply
}

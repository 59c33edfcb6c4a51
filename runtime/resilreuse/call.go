// Package resilreuse is the stale and coalesce directives: it serves the last
// good answer, and sends identical calls once. Only generated code calls it, so
// a program that uses neither does not link it.
//
// [Call] takes a call's [Key] and its attempt, and gives the reply of that attempt, of an identical
// call's, or of an earlier one. No two callers get results that share memory. No caller gets
// an answer that was asked for before a write which may have changed it, or by another wrapper.
package resilreuse

import (
	"bytes"
	"context"
	"math"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Read is what generated code knows of a method's types.
type Read[T any] struct {
	// Writable adds to a key those arguments that an attempt could write to. It is nil if there are none.
	Writable func(*Key)
	// Copy returns a result that shares no memory with the given one. It is nil if assignment does that.
	Copy func(*Copier, T) T
}

func assign[T any](_ *Copier, v T) T { return v }

// Call is [resilimpl.Call] for a method with stale or coalesce.
func Call[T any](ctx context.Context, m resilimpl.Method, key *Key, read Read[T], attempt func(context.Context) (T, error), fallbacks ...func(context.Context) (T, error)) (T, error) {
	return run(ctx, m, key, read, attempt, nil, fallbacks)
}

// CallAsync is [resilimpl.CallAsync] for such a method.
func CallAsync[T any](ctx context.Context, m resilimpl.Method, key *Key, read Read[T], attempt func(context.Context) (T, error), fallbacks ...func(context.Context) (T, error)) (T, error) {
	return run(ctx, m, key, read, nil, attempt, fallbacks)
}

// call is one call. It holds no function, so that the caller's closures stay on its stack.
type call struct {
	*Key
	ctx   context.Context
	plan  *resilimpl.Policy
	start time.Time
}

// request is what one caller's attempts have brought.
type request[T any] struct {
	resilimpl.Reply[T]
	// private says that the reply is of use to this caller alone: it may have been
	// cut short when the caller left, or a part of it is in the arguments.
	private, filledIn bool
	// staleFor is the age of the answer if a wrapper beneath had to serve an earlier one.
	staleFor time.Duration
	stale    bool
}

func run[T any](ctx context.Context, m resilimpl.Method, key *Key, read Read[T], direct, spawned func(context.Context) (T, error), fallbacks []func(context.Context) (T, error)) (T, error) {
	if read.Copy == nil {
		read.Copy = assign[T]
	}
	var attempts resilimpl.Attempts
	attempts.Begin(ctx, m)
	defer attempts.Close()
	return resilimpl.End(&attempts, reply(&attempts, key, read, direct, spawned), fallbacks)
}

// reply gets the call's reply from its own attempts, from an identical call's, or from an earlier answer.
func reply[T any](attempts *resilimpl.Attempts, key *Key, read Read[T], direct, spawned func(context.Context) (T, error)) resilimpl.Reply[T] {
	c := call{Key: key}
	c.ctx, c.plan, c.start = attempts.Call()
	fixed := len(key.bytes)
	if read.Writable != nil {
		read.Writable(key)
	}
	if c.plan.Stale == nil {
		key.method.answers.forget(Anything) // no answer would replace them while it is off
	}
	if key.bypass {
		return resilimpl.Make(c.ctx, attempts, c.start, direct, spawned)
	}

	ask := func(ctx context.Context, start time.Time) (r request[T]) {
		var q question
		if c.plan.Stale != nil {
			q = key.method.answers.ask(key)
			defer key.method.answers.done(q)
		}
		key.watch.Context = ctx
		r.Reply = resilimpl.Make(&key.watch, attempts, start, direct, spawned)
		r.staleFor, r.stale = key.watch.Oldest()
		r.filledIn = read.Writable != nil && key.differs(fixed, read.Writable)
		r.private = r.filledIn || ctx.Err() != nil
		if c.plan.Stale != nil && attempts.Answers(&r.Ending) {
			remember(&c, q, &r, read.Copy, start)
		}
		return r
	}
	var r request[T]
	if c.plan.Coalesce != nil && c.ctx.Err() == nil {
		r = share(&c, attempts, ask, read.Copy)
	} else {
		r = ask(c.ctx, c.start)
	}
	if c.plan.Stale != nil && !r.filledIn && attempts.MayBeStale(&r.Ending) {
		if value, age, ok := key.method.answers.get(key); ok && age <= c.plan.Stale.Age {
			r.Value = read.Copy(new(Copier), *value.(*T))
			r.ServeStale()
			marks.MarkStale(c.ctx, age)
		}
	}
	return r.Reply
}

// differs reports whether writable now adds something else to the key than it did, from offset on.
func (k *Key) differs(offset int, writable func(*Key)) bool {
	again := Key{bytes: make([]byte, 0, len(k.bytes)-offset)}
	writable(&again)
	return again.bypass || !bytes.Equal(again.bytes, k.bytes[offset:])
}

// remember makes an answer replace the earlier one, or remove it if it cannot be kept itself.
func remember[T any](c *call, q question, r *request[T], copyOf func(*Copier, T) T, asked time.Time) {
	memory := int(min(c.plan.Stale.Memory, math.MaxInt))
	// It was true at some time after it was asked for, less the age that it came with.
	kept := answer{at: asked.Add(-r.staleFor), shortLived: c.wrapper.isShortLived(asked)}
	if r.Outcome() == resil.OutcomeOK && !r.private {
		copier := &Copier{room: memory}
		value := copyOf(copier, r.Value)
		copier.Count(sizeOf[T]())
		kept.value, kept.size = &value, copier.bytes
		if c.values != nil && copier.bytes <= memory { // a larger copy is unfinished, and shares the caller's memory
			kept.values = c.values.with(&value)
		}
	}
	c.method.answers.replace(q, kept, memory)
}

package flow

import (
	"go/types"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// passDeadlines follows the context that each wrapper gives to its implementation.
func (p *Program) passDeadlines(entries []*Function) {
	deadline := &value{kind: deadlineValue, typ: types.Typ[types.Invalid], hasTimeout: true}
	for _, f := range entries {
		if f.Implements == nil || !f.Implements.detaches() {
			markNeedsDeadline(f)
		}
		for param := range f.Signature.Params().Variables() {
			if CarriesDeadline(param.Type()) {
				p.put(p.variable(param), deadline)
			}
		}
	}
	p.solve()
}

// MayHaveDeadline reports false only if all that the call's context comes from is in sight, and nothing could end the call.
func (c *Call) MayHaveDeadline(t Target) bool {
	return c.isLimited(t, func(v *value) bool { return v.hasTimeout || v.kind != libraryValue })
}

// DeadlineArrives reports whether a call behind a wrapper is seen to get the wrapper's deadline, or one of its own.
func (c *Call) DeadlineArrives(t Target) bool {
	return c.isLimited(t, hasTimeout)
}

func hasTimeout(v *value) bool { return v.hasTimeout }

// isLimited reports whether a call has a timeout argument, a client with a Timeout, or a context made from one that ends.
func (c *Call) isLimited(t Target, ends func(*value) bool) bool {
	for i := range c.args {
		param := c.Signature.Params().At(min(i, c.Signature.Params().Len()-1))
		if shape.Is(param.Type(), "time", "Duration") && strings.EqualFold(param.Name(), "timeout") {
			return true
		}
	}
	contexts := c.contexts()
	if t.On != nil {
		timeout, _, _ := types.LookupFieldOrMethod(t.On, true, nil, "Timeout")
		// A builder or a transaction keeps the context that it was made with, unless the method has a twin that takes one.
		kept := contexts == nil && gotype.Method(t.On, t.Fn.Pkg(), t.Fn.Name()+"Context") == nil
		for _, v := range t.receiver.all() {
			if v.hasTimeout || timeout != nil && v == unseen && ends(v) {
				return true
			}
			if kept {
				contexts = append(contexts, v.contexts...)
			}
		}
	}
	return madeFrom(contexts, ends)
}

// contexts returns the arguments that can carry a deadline.
func (c *Call) contexts() (contexts []*node) {
	for i, arg := range c.args {
		if CarriesDeadline(paramType(c.Signature, i)) {
			contexts = append(contexts, arg)
		}
	}
	return contexts
}

func madeFrom(contexts []*node, holds func(*value) bool) bool {
	return search(contexts, func(v *value) []*node { return v.contexts }, holds)
}

// WaitedFor reports whether every wrapper that leads to f stops waiting at its deadline by itself, through detach.
func (f *Function) WaitedFor() bool { return f.Reach&ThroughWrapper != 0 && !f.NeedsDeadline }

// markNeedsDeadline marks f, and all that it certainly calls.
func markNeedsDeadline(f *Function) {
	if !f.NeedsDeadline {
		f.NeedsDeadline = true
		for _, e := range f.Edges {
			if !e.Maybe {
				markNeedsDeadline(e.To)
			}
		}
	}
}

// HasContext reports whether an argument can carry a deadline.
func (c *Call) HasContext() bool { return c.contexts() != nil }

// ContextEnds reports whether the call is seen to be given a context that has a deadline.
func (c *Call) ContextEnds() bool { return madeFrom(c.contexts(), hasTimeout) }

// HasWrapperContext reports whether the call's context may come from the one that a wrapper gives.
func (c *Call) HasWrapperContext() bool {
	return madeFrom(c.contexts(), func(v *value) bool { return v.kind == deadlineValue })
}

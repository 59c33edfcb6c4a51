package audit

import (
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/shape"
)

// passDeadlines follows the context that each wrapper gives to its implementation.
func (p *program) passDeadlines(entries []*function) {
	deadline := &value{kind: deadlineValue, typ: types.Typ[types.Invalid], hasTimeout: true}
	for _, f := range entries {
		if f.implements == nil || !f.implements.detaches() {
			markNeedsDeadline(f)
		}
		for param := range f.signature.Params().Variables() {
			if carriesDeadline(param.Type()) {
				p.put(p.variable(param), deadline)
			}
		}
	}
	p.solve()
}

// mayHaveDeadline reports false only if all that the call's context comes from is in sight, and nothing could end the call.
func (a *auditor) mayHaveDeadline(c *call, t target) bool {
	return a.isLimited(c, t, func(v *value) bool { return v.hasTimeout || v.kind != libraryValue })
}

// deadlineArrives reports whether a call behind a wrapper is seen to get the wrapper's deadline, or one of its own.
func (a *auditor) deadlineArrives(c *call, t target) bool {
	return a.isLimited(c, t, hasTimeout)
}

func hasTimeout(v *value) bool { return v.hasTimeout }

// isLimited reports whether a call has a timeout argument, a client with a Timeout, or a context made from one that ends.
func (a *auditor) isLimited(c *call, t target, ends func(*value) bool) bool {
	for i := range c.args {
		param := c.signature.Params().At(min(i, c.signature.Params().Len()-1))
		if shape.Is(param.Type(), "time", "Duration") && strings.EqualFold(param.Name(), "timeout") {
			return true
		}
	}
	contexts := c.contexts()
	if t.on != nil {
		timeout, _, _ := types.LookupFieldOrMethod(t.on, true, nil, "Timeout")
		// A builder or a transaction keeps the context that it was made with, unless the method has a twin that takes one.
		kept := contexts == nil && methodOf(t.on, t.fn.Pkg(), t.fn.Name()+"Context") == nil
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
func (c *call) contexts() (contexts []*node) {
	for i, arg := range c.args {
		if carriesDeadline(paramType(c.signature, i)) {
			contexts = append(contexts, arg)
		}
	}
	return contexts
}

func madeFrom(contexts []*node, holds func(*value) bool) bool {
	return search(contexts, func(v *value) []*node { return v.contexts }, holds)
}

// lostDeadline returns the finding for a call behind a wrapper that no deadline reaches.
func (a *auditor) lostDeadline(c *call, t target) (Finding, bool) {
	if c.in.waitedFor() || a.deadlineArrives(c, t) {
		return Finding{}, false
	}
	finding := Finding{Kind: NoDeadline, NoDeadline: true, Message: "is behind a wrapper, but does not get its deadline"}
	finding.Remedy = Remedy{Dependency: "Deadlines that do not arrive", Advice: "give each call the context that the guarded method gets"}
	switch twin := t.fn.Name() + "Context"; {
	case t.wrapped != nil:
		finding.Message = "has no context to carry a deadline"
		finding.Remedy.Advice = "call a method that takes a context, or give this one //resil:timeout with detach"
	case c.in.parent != nil && c.in.signature != nil && c.in.declared().reach != throughWrapper && !takesDeadline(c.in.signature):
		finding.Remedy.Advice = "give the callback a context from the guarded method, and pass it on"
	case c.in.declared().signature != nil && !takesDeadline(c.in.declared().signature):
		finding.Remedy.Advice = "give " + c.in.name + " a context from the guarded method, and pass it on"
	case t.on != nil && methodOf(t.on, t.fn.Pkg(), twin) != nil:
		finding.Remedy.Advice = "call " + twin + " with the context that the guarded method gets"
	}
	return finding, true
}

func takesDeadline(signature *types.Signature) bool {
	return slices.ContainsFunc(slices.Collect(signature.Params().Variables()), func(param *types.Var) bool { return carriesDeadline(param.Type()) })
}

// waitedFor reports whether every wrapper that leads to f stops waiting at its deadline by itself, through detach.
func (f *function) waitedFor() bool { return f.reach&throughWrapper != 0 && !f.needsDeadline }

// markNeedsDeadline marks f, and all that it certainly calls.
func markNeedsDeadline(f *function) {
	if !f.needsDeadline {
		f.needsDeadline = true
		for _, e := range f.edges {
			if !e.maybe {
				markNeedsDeadline(e.to)
			}
		}
	}
}

// checkHelperContext reports a call that gives a helper some other context than the wrapper's. The helper's own
// calls do not show that, if another of its callers passes the right one.
func (a *auditor) checkHelperContext(c *call) {
	if c.in.reach != throughWrapper || !c.in.needsDeadline || c.contexts() == nil || madeFrom(c.contexts(), hasTimeout) {
		return
	}
	for _, t := range c.targets {
		if t.body == nil || t.fn == nil || !a.reliesOnDeadline(t.body, make(map[*function]bool)) {
			continue
		}
		if a.used[c.accepted] = true; c.accepted == nil {
			finding, _ := a.lostDeadline(c, target{callee: callee{fn: t.fn}})
			a.add(c, finding)
		}
		return
	}
}

// reliesOnDeadline reports whether f leads to an outbound call that has passed because a wrapper's context can reach it.
func (a *auditor) reliesOnDeadline(f *function, seen map[*function]bool) bool {
	if seen[f] {
		return false
	}
	seen[f] = true
	return a.relying[f] || slices.ContainsFunc(f.edges, func(e edge) bool { return !e.maybe && a.reliesOnDeadline(e.to, seen) })
}

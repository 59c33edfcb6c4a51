package audit

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// This file finds the calls that a wrapper's deadline does not reach.

// checkDeadline returns a finding if a guarded call is not ended by its wrapper's deadline, and otherwise the zero one.
func (a *auditor) checkDeadline(c *flow.Call, sent []flow.Target) Finding {
	for _, t := range sent {
		switch {
		case t.Wrapped != nil && t.Wrapped.Forwarded == "":
			if !t.Wrapped.LacksContext() || slices.ContainsFunc(a.Behind(t.Wrapped), func(inner flow.Target) bool { return c.MayHaveDeadline(inner) }) {
				continue
			}
		case c.In.Reach != flow.ThroughWrapper || c.SendsThroughWrapper(t):
			continue
		}
		if finding, lost := a.lostDeadline(c, t); lost {
			return finding
		}
		a.relying[c.In] = a.relying[c.In] || c.HasWrapperContext()
	}
	return Finding{}
}

// lostDeadline returns the finding for a call behind a wrapper that no deadline reaches.
func (a *auditor) lostDeadline(c *flow.Call, t flow.Target) (Finding, bool) {
	if c.In.WaitedFor() || c.DeadlineArrives(t) {
		return Finding{}, false
	}
	finding := Finding{Kind: NoDeadline, NoDeadline: true, Message: "is behind a wrapper, but does not get its deadline"}
	finding.Remedy = Remedy{Dependency: "Deadlines that do not arrive", Advice: "give each call the context that the guarded method gets"}
	switch twin := t.Fn.Name() + "Context"; {
	case t.Wrapped != nil:
		finding.Message = "has no context to carry a deadline"
		finding.Remedy.Advice = "call a method that takes a context, or give this one //resil:timeout with detach"
	case c.In.Parent != nil && c.In.Signature != nil && c.In.Declared().Reach != flow.ThroughWrapper && !takesDeadline(c.In.Signature):
		finding.Remedy.Advice = "give the callback a context from the guarded method, and pass it on"
	case c.In.Declared().Signature != nil && !takesDeadline(c.In.Declared().Signature):
		finding.Remedy.Advice = "give " + c.In.Name + " a context from the guarded method, and pass it on"
	case t.On != nil && gotype.Method(t.On, t.Fn.Pkg(), twin) != nil:
		finding.Remedy.Advice = "call " + twin + " with the context that the guarded method gets"
	}
	return finding, true
}

func takesDeadline(signature *types.Signature) bool {
	return slices.ContainsFunc(slices.Collect(signature.Params().Variables()), func(param *types.Var) bool { return flow.CarriesDeadline(param.Type()) })
}

// checkHelperContext reports a call that gives a helper some other context than the wrapper's. The helper's own
// calls do not show that, if another of its callers passes the right one.
func (a *auditor) checkHelperContext(c *flow.Call) {
	if c.In.Reach != flow.ThroughWrapper || !c.In.NeedsDeadline || !c.HasContext() || c.ContextEnds() {
		return
	}
	for _, t := range c.Targets {
		if t.Body == nil || t.Fn == nil || !a.reliesOnDeadline(t.Body, make(map[*flow.Function]bool)) {
			continue
		}
		a.used[c.Accepted] = true
		if c.Accepted == nil {
			finding, _ := a.lostDeadline(c, flow.Target{Callee: flow.Callee{Fn: t.Fn}})
			a.add(c, finding)
		}
		return
	}
}

// reliesOnDeadline reports whether f leads to an outbound call that has passed because a wrapper's context can reach it.
func (a *auditor) reliesOnDeadline(f *flow.Function, seen map[*flow.Function]bool) bool {
	if seen[f] {
		return false
	}
	seen[f] = true
	return a.relying[f] || slices.ContainsFunc(f.Edges, func(e flow.Edge) bool { return !e.Maybe && a.reliesOnDeadline(e.To, seen) })
}

package audit

import (
	"fmt"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// noteUnjudged keeps a call that may be outbound, of a library that reaches the network and has no description.
func (a *auditor) noteUnjudged(c *flow.Call) {
	if c.Callee == nil || c.Callee.Fn.Pkg() == nil {
		return
	}
	fn, path := c.Callee.Fn, c.Callee.Fn.Pkg().Path()
	if a.IsInModule(fn) || isDescribed(path) || answersRequest(c) || strings.HasPrefix(path, load.RuntimeRoot) ||
		slices.ContainsFunc(c.Targets, func(t flow.Target) bool { return t.Body != nil || t.Wrapped != nil }) {
		return
	}
	// A package that sends through another is mostly asked for things that cannot fail, such as options.
	if !a.network.Connects(c.In.Pkg, path) && (!mayFail(c) || !a.network.Reaches(c.In.Pkg, path)) {
		return
	}
	if c.Guarded || onlyConfigures(c) || !a.network.CanSend(c.In.Pkg, fn) {
		return
	}
	t := flow.Target{Callee: *c.Callee}
	switch {
	case c.IsGivenGuard():
		a.judged[path] = true
	case c.In.Reach == flow.ThroughWrapper && (c.In.WaitedFor() || c.DeadlineArrives(t) || !mayFail(c)):
		a.judged[path] = true
	case c.Accepted != nil && mayFail(c):
		a.used[c.Accepted], a.judged[path] = true, true
	default:
		a.unjudged[path] = append(a.unjudged[path], c)
	}
}

// isDescribed reports whether a package is a described library's, or lies beneath one of those as its helpers do.
func isDescribed(importPath string) bool {
	return importPath != "." && (library.Declaring(importPath) != nil || isDescribed(path.Dir(importPath)))
}

// answersRequest recognises a call on what a server gives to a handler: a framework's context, a response or a gRPC stream.
func answersRequest(c *flow.Call) bool {
	name := gotype.Name(c.Callee.On)
	if name == nil {
		return false
	}
	has := func(method string) bool { return gotype.Method(c.Callee.On, nil, method) != nil }
	return name.Name() == "Context" || name.Name() == "Ctx" || has("WriteHeader") && has("Header") || has("SendHeader") && has("SetTrailer")
}

// onlyConfigures recognises a function that cannot fail, and makes an option, a middleware or a part of a described library.
func onlyConfigures(c *flow.Call) bool {
	if c.Callee.On != nil || mayFail(c) || c.Signature.Results().Len() != 1 {
		return false
	}
	made := c.Signature.Results().At(0).Type()
	_, isFunction := made.Underlying().(*types.Signature)
	return isFunction || isSealed(made) || types.IsInterface(made) && gotype.Name(made) != nil && isDescribed(gotype.Name(made).Pkg().Path())
}

// isSealed reports whether t is an interface on which its user can call nothing, as most options are.
func isSealed(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	return ok && methods.NumMethods() > 0 && !slices.ContainsFunc(slices.Collect(methods.Methods()), (*types.Func).Exported)
}

// mayFail reports whether a call has what one to another process needs: an error to return, or a context.
func mayFail(c *flow.Call) bool { return shape.ReturnsError(c.Signature) || c.HasContext() }

// looksRemote reports whether a call of an undescribed library is a client's method that does some work.
func looksRemote(c *flow.Call) bool {
	return c.Callee.On != nil && mayFail(c) && !cleansUp(c.Callee.Fn) && !shape.LooksLikeStarting(c.Callee.Fn.Name())
}

// reportUnjudged lists each such library once, at the first of its calls that looks most like a remote one.
func (a *auditor) reportUnjudged() {
	for path, calls := range a.unjudged {
		if remote := slices.DeleteFunc(slices.Clone(calls), func(c *flow.Call) bool { return !looksRemote(c) }); len(remote) > 0 {
			calls = remote
		} else if a.judged[path] {
			continue // what is left only makes the client
		} else if failing := slices.DeleteFunc(slices.Clone(calls), func(c *flow.Call) bool { return !mayFail(c) }); len(failing) > 0 {
			calls = failing
		}
		others := map[bool]string{true: fmt.Sprintf(", the first of %d calls,", len(calls))}[len(calls) > 1]
		finding := a.at(calls[0], Finding{Kind: Unjudged, Remedy: Remedy{Dependency: path}})
		finding.Message = fmt.Sprintf("%s%s is not judged: %s reaches the network, and has no description", finding.Call, others, path)
		a.report.Findings = append(a.report.Findings, finding)
	}
}

package audit

import (
	"fmt"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/outbound"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// noteUnjudged keeps a call that may be outbound, of a library that reaches the network and has no description.
func (a *auditor) noteUnjudged(c *call) {
	if c.callee == nil || c.callee.fn.Pkg() == nil {
		return
	}
	fn, path := c.callee.fn, c.callee.fn.Pkg().Path()
	if a.isInModule(fn) || isDescribed(path) || c.answersRequest() || strings.HasPrefix(path, load.RuntimeRoot) ||
		slices.ContainsFunc(c.targets, func(t target) bool { return t.body != nil || t.wrapped != nil }) {
		return
	}
	// A package that sends through another is mostly asked for things that cannot fail, such as options.
	if !a.network.Connects(c.in.pkg, path) && (!c.mayFail() || !a.network.Reaches(c.in.pkg, path)) {
		return
	}
	if !a.network.CanSend(c.in.pkg, fn) {
		return
	}
	t := target{callee: *c.callee}
	given := tracer{connection.Kinds, make(map[*value]route)}.nodes(append(slices.Clip(c.args), t.receiver))
	switch {
	case given.guards != nil && !given.isBare(): // it has been given a guarded connection
		a.judged[path] = true
	case c.in.reach == throughWrapper && (c.in.waitedFor() || a.deadlineArrives(c, t) || !c.mayFail()):
		a.judged[path] = true
	case c.accepted != nil && c.mayFail():
		a.used[c.accepted], a.judged[path] = true, true
	default:
		a.unjudged[path] = append(a.unjudged[path], c)
	}
}

// isDescribed reports whether a package is a described library's, or lies beneath one of those as its helpers do.
func isDescribed(importPath string) bool {
	return importPath != "." && (library.Declaring(importPath) != nil || isDescribed(path.Dir(importPath)))
}

// answersRequest recognises a call on what a web framework gives to a handler.
func (c *call) answersRequest() bool {
	name := outbound.TypeName(c.callee.on)
	return name != nil && (name.Name() == "Context" || name.Name() == "Ctx")
}

// mayFail reports whether a call has what one to another process needs: an error to return, or a context.
func (c *call) mayFail() bool { return shape.ReturnsError(c.signature) || c.contexts() != nil }

// looksRemote reports whether a call of an undescribed library is a client's method that does some work.
func (c *call) looksRemote() bool {
	name := c.callee.fn.Name()
	return c.callee.on != nil && c.mayFail() && !target{callee: *c.callee}.cleansUp() &&
		!slices.ContainsFunc([]string{"Start", "Serve", "Listen", "Run"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// reportUnjudged lists each such library once, at the first of its calls that looks most like a remote one.
func (a *auditor) reportUnjudged() {
	for path, calls := range a.unjudged {
		if remote := slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return !c.looksRemote() }); len(remote) > 0 {
			calls = remote
		} else if a.judged[path] {
			continue // what is left only makes the client
		}
		others := map[bool]string{true: fmt.Sprintf(", the first of %d calls,", len(calls))}[len(calls) > 1]
		finding := a.at(calls[0], Finding{Kind: Unjudged, Remedy: Remedy{Dependency: path}})
		finding.Message = fmt.Sprintf("%s%s is not judged: %s reaches the network, and has no description", finding.Call, others, path)
		a.report.Findings = append(a.report.Findings, finding)
	}
}

func (p *program) isInModule(obj types.Object) bool {
	_, ok := p.handWritten[p.Fset.File(obj.Pos())]
	return ok
}

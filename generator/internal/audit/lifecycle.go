package audit

import (
	"go/ast"
	"regexp"
	"slices"
)

// Names are only hints, so a call that they excuse is counted apart, and never as guarded.
var (
	checksConnection = regexp.MustCompile(`^(Ping|AutoMigrate)`)
	setsUp           = regexp.MustCompile(`^([mM]ust)?([nN]ew|[oO]pen|[cC]onnect|[dD]ial|[iI]nit|[iI]nitiali[sz]e|[sS]et[uU]p|[sS]eed)([A-Z0-9]|$)|[mM]igrat`)
	cleansUp         = regexp.MustCompile(`^([cC]lose|[sS]hut[dD]own|[dD]isconnect|[sS]top|[cC]lean[uU]p|[tT]ear[dD]own)$`)
)

// isLifeCycle reports whether a call is part of starting the program or of cleaning up, which no policy should refuse.
func (c *call) isLifeCycle(t target) bool {
	in := c.in.declared()
	if in.object == nil {
		return false
	}
	if cleansUp.MatchString(t.fn.Name()) || in.isCleanUp(make(map[*function]bool)) {
		return true
	}
	if !checksConnection.MatchString(t.fn.Name()) {
		return c.in.runsOnce(true) && setsUp.MatchString(in.object.Name())
	}
	justMade := slices.ContainsFunc(t.receiver.all(), func(v *value) bool { return v.madeIn == c.in })
	return justMade || c.in.runsOnce(true)
}

// isCleanUp reports whether f is named like Close, or only such functions call it.
func (f *function) isCleanUp(seen map[*function]bool) bool {
	if seen[f] {
		return false
	}
	seen[f] = true
	return f.object != nil && cleansUp.MatchString(f.object.Name()) ||
		f.callers != nil && f.implements == nil && !slices.ContainsFunc(f.callers, func(from caller) bool { return !from.isCleanUp(seen) })
}

// runsOnce reports whether main or init leads to f by one chain of plain calls, and nothing else does.
// A loop that tries a connection until it works is still start-up, so loops may be allowed.
func (f *function) runsOnce(allowLoops bool) bool {
	for range maxDepth {
		switch {
		case f.parent == nil && f.signature == nil: // a package's initialisers
			return true
		case f.object != nil && f.signature.Recv() == nil && (f.object.Name() == "init" || f.object.Name() == "main" && f.pkg.Name == "main"):
			return true
		case f.escapes || f.goroutine || f.implements != nil || len(f.callers) != 1:
			return false
		}
		from := f.callers[0]
		if from.call == nil || from.maybe || !allowLoops && from.call.inLoop() {
			return false
		}
		f = from.function
	}
	return false
}

func (c *call) inLoop() bool {
	return slices.ContainsFunc(c.in.loops, func(loop ast.Stmt) bool { return loop.Pos() <= c.expr.Pos() && c.expr.End() <= loop.End() })
}

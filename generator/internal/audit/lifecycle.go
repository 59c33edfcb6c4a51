package audit

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// isLifeCycle reports whether a call only closes a described library's client, or checks its connection
// at the start. No policy should refuse those. What the program calls its own functions plays no part.
func (c *call) isLifeCycle(t target) bool {
	if t.fn.Pkg() == nil || library.Declaring(t.fn.Pkg().Path()) == nil {
		return false
	}
	return t.cleansUp() || strings.HasPrefix(t.fn.Name(), "Ping") && c.in.runsOnce(true)
}

func (t target) cleansUp() bool { return shape.Of(t.fn.Signature(), t.fn.Pkg()).CleansUp(t.fn.Name()) }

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

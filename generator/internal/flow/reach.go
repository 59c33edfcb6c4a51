package flow

import (
	"go/ast"
	"slices"
)

// Reach is the ways in which a function is reached.
type Reach uint8

// The ways.
const (
	ThroughWrapper  Reach = 1 << iota
	ThroughAccepted       // by a call that an unguarded directive is about
	ThroughUnknown        // by a call that may or may not lead here
	Directly
)

// mark adds a way of being reached to a function, and to all that it certainly calls.
func mark(f *Function, how Reach, breach *Edge) {
	if f.Reach&how != 0 {
		return
	}
	f.Reach |= how
	if how == Directly {
		f.Breach = breach
	}
	for i, e := range f.Edges {
		switch {
		case e.Maybe && how == Directly:
			mark(e.To, ThroughUnknown, nil)
		case e.Maybe:
		case how == Directly && e.IsBreach() && e.Call.Accepted != nil:
		case how == Directly && e.IsBreach() && breach == nil:
			mark(e.To, how, &f.Edges[i])
		default:
			mark(e.To, how, breach)
		}
	}
}

// IsBreach reports whether the edge leads to an implementation, and not through its wrapper's policy.
func (e Edge) IsBreach() bool { return e.Call != nil && !e.Maybe && e.To.Implements != nil }

// markAll works out how each function is reached. One that no wrapper leads to is taken to run, without one.
func (p *Program) markAll(entries []*Function) {
	for _, f := range entries {
		mark(f, ThroughWrapper, nil)
		markCover(f, f.entered)
	}
	for _, w := range p.Wrappers {
		if w.Constructed && (w.next.values == nil || slices.ContainsFunc(w.next.values, p.hidesItsType)) {
			for _, f := range p.MayImplement(w) {
				if f.Implements == nil {
					mark(f, ThroughUnknown, nil)
				}
			}
		}
	}
	for _, f := range p.Functions {
		for _, e := range f.Edges {
			if e.IsBreach() && e.Call.Accepted != nil {
				mark(e.To, ThroughAccepted, nil)
			}
		}
	}
	// Callers come first, so that what they call knows by which call it is reached.
	roots := slices.DeleteFunc(slices.Clone(p.Functions), func(f *Function) bool { return f.Reach != 0 })
	for _, called := range []bool{false, true} {
		for _, f := range roots {
			if f.called == called {
				mark(f, Directly, nil)
			}
		}
	}
}

// hidesItsType reports whether v could be of any hand-written type.
func (p *Program) hidesItsType(v *value) bool {
	return v == unseen || v.kind == libraryValue && p.isOwn(v.typ)
}

// RunsOnce reports whether main or init leads to f by one chain of plain calls, and nothing else does.
// A loop that tries a connection until it works is still start-up, so loops may be allowed.
func (f *Function) RunsOnce(allowLoops bool) bool {
	for range maxDepth {
		switch {
		case f.Parent == nil && f.Signature == nil: // a package's initialisers
			return true
		case f.Object != nil && f.Signature.Recv() == nil && (f.Object.Name() == "init" || f.Object.Name() == "main" && f.Pkg.Name == "main"):
			return true
		case f.Escapes || f.Goroutine || f.Implements != nil || len(f.callers) != 1:
			return false
		}
		from := f.callers[0]
		if from.Call == nil || from.Maybe || !allowLoops && from.Call.inLoop() {
			return false
		}
		f = from.Function
	}
	return false
}

func (c *Call) inLoop() bool {
	return slices.ContainsFunc(c.In.loops, func(loop ast.Stmt) bool { return loop.Pos() <= c.Expr.Pos() && c.Expr.End() <= loop.End() })
}

package flow

import (
	"go/ast"
	"go/types"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// Function is a function, a method, a literal, a goroutine, or a package's initialisers.
type Function struct {
	Name      string // of the declaration that it is in
	Pkg       *load.Package
	Object    *types.Func   // nil unless it is declared
	Decl      *ast.FuncDecl // likewise
	Signature *types.Signature
	Parent    *Function   // of a literal or a goroutine
	Nested    []*Function // those whose Parent it is
	Generated bool
	Goroutine bool
	Waits     bool // it receives, selects or calls Wait
	Endless   bool // it has a loop without a condition, or over a channel
	loops     []ast.Stmt
	accepted  *scan.Acceptance

	Calls     []*Call
	Edges     []Edge
	callers   []Caller
	called    bool
	mentioned bool // some code names it
	Escapes   bool // a library calls it
	// Implements is the method of a wrapper that calls it.
	Implements *Wrapped
	Reach      Reach
	entered    Cover // the weakest of the wrappers' methods that call it themselves
	cover      Cover // the weakest that a wrapper above it gives
	// NeedsDeadline says that some wrapper above it can end a call only through its context.
	NeedsDeadline bool
	// Breach is the call by which a function behind a wrapper is also reached without it.
	Breach *Edge
}

// Callee is a function or a method, with the value that it is called on.
type Callee struct {
	Fn       *types.Func
	On       types.Type
	receiver *node
}

// Call is a call of a callee or of a function value, or the place where a library is given something to call.
type Call struct {
	Expr      ast.Expr
	In        *Function
	Callee    *Callee
	function  *node
	Signature *types.Signature
	args      []*node
	Accepted  *scan.Acceptance
	Targets   []Target
	Guarded   bool // it makes a connection, on which a guard is put at once
}

// Declared returns the outermost function that f is in, which may be f.
func (f *Function) Declared() *Function {
	for f.Parent != nil {
		f = f.Parent
	}
	return f
}

// Name returns what is called, as the source has it.
func (c *Call) Name() string {
	named := c.Callee
	for i := 0; named == nil; i++ {
		if c.Targets[i].Fn != nil {
			named = &c.Targets[i].Callee
		}
	}
	if on := gotype.Name(named.On); on != nil {
		return on.Pkg().Name() + "." + on.Name() + "." + named.Fn.Name()
	}
	return gotype.FuncName(named.Fn)
}

// paramType returns the type of argument i.
func paramType(signature *types.Signature, i int) types.Type {
	last := signature.Params().Len() - 1
	if last < 0 {
		return types.Typ[types.Invalid] // the call does not compile
	}
	t := signature.Params().At(min(i, last)).Type()
	if slice, ok := t.(*types.Slice); ok && signature.Variadic() && i >= last {
		return slice.Elem()
	}
	return t
}

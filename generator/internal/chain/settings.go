package chain

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
)

// checkSettings reports a call that gives a wrapper to a library's function, which would then do without a
// setting that the program makes. It is an error and no warning, since the call would send other data.
func (c *checker) checkSettings(made *flow.Call) {
	if made.Callee == nil {
		return
	}
	fn := made.Callee.Fn
	settings := library.SettingsLost(fn)
	if settings == nil {
		return
	}
	client := c.wrapperGivenTo(made)
	if client == "" {
		return
	}
	setting, pos := c.firstUse(fn.Pkg(), settings)
	if setting == "" {
		return
	}
	c.findings.Errorf(c.program.Fset.Position(made.Expr.Pos()), "call the wrapper's own method "+fn.Name()+", and add that to the interface if need be",
		"%s is given the wrapper of %s, and so ignores the %s at %s", gotype.FuncName(fn), client, setting, c.place(pos))
}

// wrapperGivenTo returns the name of a client whose wrapper may be among the arguments of a call, or "".
func (g *graph) wrapperGivenTo(made *flow.Call) string {
	for _, arg := range made.Expr.(*ast.CallExpr).Args {
		if client := g.clientOf(made.In.Pkg.Info.TypeOf(arg)); client != nil {
			return client.Name
		}
	}
	if wrapper := made.WrapperGiven(); wrapper != nil {
		return wrapper.Name()
	}
	return ""
}

// firstUse returns the first of the named fields and methods of a library's package that the program uses, and where, or "".
func (g *graph) firstUse(declaring *types.Package, names []string) (name string, pos token.Pos) {
	for _, pkg := range g.program.Packages {
		for _, file := range pkg.Files {
			if file.Generated() {
				continue
			}
			for node := range ast.Preorder(file.Syntax) {
				ident, ok := node.(*ast.Ident)
				if !ok || !slices.Contains(names, ident.Name) {
					continue
				}
				// An interface of the program's own may stand between, and its wrapper forwards the method.
				if used := pkg.Info.Uses[ident]; used != nil && (used.Pkg() == declaring || g.isClientMethod(used)) {
					return ident.Name, ident.Pos()
				}
			}
		}
	}
	return "", token.NoPos
}

func (g *graph) isClientMethod(obj types.Object) bool {
	method, ok := obj.(*types.Func)
	return ok && method.Signature().Recv() != nil && g.clientOf(method.Signature().Recv().Type()) != nil
}

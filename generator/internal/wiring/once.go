package wiring

import (
	"go/ast"
	"go/types"
	"path/filepath"
)

// whyRepeated says why the expression at l may be evaluated twice in one process, or returns "".
// Each time could be for another server, and a wrapper cannot be registered twice under one name.
func (p *program) whyRepeated(l location) string {
	if l.within((*ast.FuncLit)(nil), (*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		return "it may run more than once"
	}
	fn := l.function()
	if fn == nil {
		return "" // a package's variable
	}
	if !p.runsOnce(fn) || len(p.uses[fn]) > 1 {
		return fn.Name() + " may run more than once"
	}
	if path := p.mentionedIn(fn); path != "" {
		return fn.Name() + " may also be called by " + filepath.Base(path)
	}
	if p.uses[fn] == nil {
		return "" // main or init
	}
	return p.whyRepeated(p.uses[fn][0])
}

// mentionedIn returns a test, or a file for another build, that has the function's name in it, or "".
func (p *program) mentionedIn(fn *types.Func) string {
	if fn.Name() == "init" && fn.Signature().Recv() == nil {
		return "" // nothing can call it
	}
	for _, f := range p.unchecked(fn.Pkg()) {
		for n := range ast.Preorder(f.Syntax) {
			if name, ok := n.(*ast.Ident); ok && name.Name == fn.Name() && name != f.Syntax.Name {
				return f.Path
			}
		}
	}
	return ""
}

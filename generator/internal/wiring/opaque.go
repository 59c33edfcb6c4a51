package wiring

import (
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// whyExposed says how the program could tell a wrapper from the value in it, or returns "".
//
// It goes by types, and not by the flow of one value. The wrapper may be held by the target's
// interfaces, and by each that one of those is converted to. All of them must be only called.
func (p *program) whyExposed(t target) string {
	if p.hidden.Report(t.Client) != "" {
		return "code that is given a " + t.Client.Interface.Name() + " asks it for methods that the interface lacks"
	}
	holders := slices.Clone(t.Interfaces)
	for i := 0; i < len(holders); i++ { // it grows
		held := holders[i]
		for _, f := range p.files {
			if at, use := looksInside(f, held); at != nil {
				return p.place(f.locate(at)) + " " + use + ", and would find the wrapper"
			}
			for _, site := range f.sites {
				isKnown := slices.ContainsFunc(holders, func(known types.Type) bool { return types.Identical(known, site.To) })
				if isKnown || !types.Identical(site.From, held) {
					continue
				}
				name := gotype.Name(site.To)
				if _, isOwn := p.declared[name]; !isOwn {
					return p.place(f.locate(site.Expr)) + " passes it on as " + types.TypeString(site.To, (*types.Package).Name) + ", which may be asked for more"
				}
				holders = append(holders, site.To)
			}
		}
		if path := p.assertsInOtherBuild(held); path != "" {
			return filepath.Base(path) + ", which is for another build, may ask for the value's own type"
		}
	}
	return ""
}

// place names the file and the function of a node. Its line would be out of date once the file is edited.
func (p *program) place(l location) string {
	if fn := l.function(); fn != nil {
		return fn.Name() + " in " + diag.Relative(p.Dir, l.file.Path)
	}
	return diag.Relative(p.Dir, l.file.Path)
}

// looksInside returns a use of a value of the held type that depends on its dynamic type or its identity, and says what that does.
func looksInside(f *file, held types.Type) (at ast.Node, use string) {
	info := f.pkg.Info
	isHeld := func(e ast.Expr) bool { return info.TypeOf(e) != nil && types.Identical(info.TypeOf(e), held) }
	for n := range ast.Preorder(f.Syntax) {
		switch n := n.(type) {
		case *ast.TypeAssertExpr:
			if isHeld(n.X) {
				return n, "asks for the value's own type"
			}
		case *ast.BinaryExpr:
			isComparison := (n.Op == token.EQL || n.Op == token.NEQ) && !info.Types[n.X].IsNil() && !info.Types[n.Y].IsNil()
			if isComparison && (isHeld(n.X) || isHeld(n.Y)) {
				return n, "compares the value"
			}
		case *ast.SwitchStmt:
			if n.Tag != nil && isHeld(n.Tag) {
				return n, "compares the value"
			}
		case *ast.MapType:
			if isHeld(n.Key) {
				return n, "has the value as a key"
			}
		case *ast.CallExpr:
			fn := typeutil.StaticCallee(info, n)
			isGeneric := fn != nil && fn.Origin().Signature().TypeParams().Len()+fn.Origin().Signature().RecvTypeParams().Len() > 0
			if isGeneric && slices.ContainsFunc(n.Args, isHeld) {
				return n, "gives the value to generic code"
			}
		}
	}
	return nil, ""
}

// assertsInOtherBuild returns a file that this build leaves out, and that may assert a value of the held type, or "".
func (p *program) assertsInOtherBuild(held types.Type) string {
	name := gotype.Name(held)
	if name == nil || name.Pkg() == nil {
		return ""
	}
	for _, f := range p.unchecked(name.Pkg()) {
		for n := range ast.Preorder(f.Syntax) {
			if _, asserts := n.(*ast.TypeAssertExpr); asserts && !f.Test {
				return f.Path
			}
		}
	}
	return ""
}

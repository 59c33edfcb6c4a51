package load

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"slices"
)

// Checked is syntax whose function bodies have types.
type Checked struct {
	Files []*ast.File
	Info  *types.Info
}

// Matched returns the matched packages. The program must have been loaded with function bodies.
func (p *Program) Matched() (all []Checked) {
	for _, pkg := range p.Packages {
		if pkg.Root && !pkg.ForTest {
			checked := Checked{Info: pkg.Info}
			for _, f := range pkg.Files {
				checked.Files = append(checked.Files, f.Syntax)
			}
			all = append(all, checked)
		}
	}
	return all
}

// Asserting checks a dependency again from its source, with the bodies of those
// functions that hold a type assertion. Its types are not identical to the
// program's, and what does not parse or compile is passed over. It returns
// nothing for a matched package.
func (p *Program) Asserting(pkg *types.Package) Checked {
	checked, listed := Checked{Info: &types.Info{Types: make(map[ast.Expr]types.TypeAndValue)}}, p.listed[pkg.Path()]
	if listed == nil || p.roots[listed.ID] {
		return checked
	}
	asserts := false
	for _, path := range listed.GoFiles {
		file, err := parser.ParseFile(p.Fset, path, nil, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		checked.Files = append(checked.Files, file)
		for _, decl := range file.Decls {
			if hasAssertion(decl) {
				asserts = true
			} else if fn, ok := decl.(*ast.FuncDecl); ok {
				fn.Body = nil
			}
		}
	}
	if !asserts {
		return Checked{}
	}
	config := types.Config{Error: func(error) {}, Importer: importerFunc(func(path string) (*types.Package, error) {
		i := slices.IndexFunc(pkg.Imports(), func(imported *types.Package) bool { return imported.Path() == path })
		if i < 0 {
			return nil, fmt.Errorf("the types of %s do not mention %s", pkg.Path(), path)
		}
		// It has all that pkg's declarations refer to.
		pkg.Imports()[i].MarkComplete()
		return pkg.Imports()[i], nil
	})}
	_, _ = config.Check(pkg.Path(), p.Fset, checked.Files, checked.Info)
	return checked
}

func hasAssertion(node ast.Node) bool {
	for n := range ast.Preorder(node) {
		if _, ok := n.(*ast.TypeAssertExpr); ok {
			return true
		}
	}
	return false
}

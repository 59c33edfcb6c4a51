package scan

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"github.com/resilgen/resilgen/generator/annotation"
)

// Profile returns the directive that makes t a profile, or nil if t is a client.
func (t *Type) Profile() *Annotation {
	if i := slices.IndexFunc(t.Annotations, func(a *Annotation) bool { return a.Name == annotation.Profile }); i >= 0 {
		return t.Annotations[i]
	}
	return nil
}

// checkProfile reports what only a client can say.
func (t *Type) checkProfile() {
	for _, a := range t.All() {
		switch {
		case a.Name == annotation.Idempotent || a.Name == annotation.Readonly:
			t.Findings.Errorf(a.Pos, "say it on the client's own methods",
				"a profile cannot declare a method idempotent or readonly: only who knows the method can tell that it is safe to repeat")
		case a.Name == annotation.Client && a.Has("name"):
			t.Findings.Errorf(a.Pos, "move name= to the client", "a profile cannot give name=: all its clients would have the same")
		default:
			continue
		}
		a.Broken = true
	}
}

// Add makes spec one of the file's types, in source order, even if it has no directive.
func (f *File) Add(fset *token.FileSet, spec *ast.TypeSpec) {
	i, found := slices.BinarySearchFunc(f.Types, spec.Pos(), func(t *Type, pos token.Pos) int { return cmp.Compare(t.Spec.Pos(), pos) })
	if !found {
		f.Types = slices.Insert(f.Types, i, &Type{Spec: spec, Pos: fset.Position(spec.Name.Pos())})
	}
}

// TypeSpecs returns a file's package-level types.
func TypeSpecs(syntax *ast.File) (specs []*ast.TypeSpec) {
	for _, decl := range syntax.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.TYPE {
			for _, spec := range group.Specs {
				specs = append(specs, spec.(*ast.TypeSpec))
			}
		}
	}
	return specs
}

// Embedded returns what spec embeds, if it is an interface.
func Embedded(spec *ast.TypeSpec) (embedded []ast.Expr) {
	if literal, ok := ast.Unparen(spec.Type).(*ast.InterfaceType); ok {
		for _, field := range literal.Methods.List {
			if field.Names == nil {
				embedded = append(embedded, field.Type)
			}
		}
	}
	return embedded
}

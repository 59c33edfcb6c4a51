package adopt

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// annotateInPlace adds lines to the file that declares the interface, and changes none.
func (a *adoption) annotateInPlace(pkg *load.Package, file *load.File) error {
	name := a.object.Name()
	a.result = Interface{Name: name, Path: file.Path, Already: isAnnotated(file, name)}
	if a.result.Already {
		return nil
	}
	for fn := range a.object.Type().Underlying().(*types.Interface).Methods() {
		a.methods = append(a.methods, a.newMethod(fn, pkg.Types))
	}
	if !anyGuarded(a.methods) {
		return fmt.Errorf("%s: %w", name, errNothingToGuard)
	}
	a.settleTimeouts(false)

	insert := func(above ast.Node, lines ...string) {
		a.edits[file] = append(a.edits[file], edit.Above(file.Content, file.Offset(a.program.Fset, above.Pos()), lines...))
	}
	decl, spec := findSpec(file.Syntax, name)
	var start ast.Node = spec
	if !decl.Lparen.IsValid() {
		start = decl
	}
	if !edit.StartsLine(file.Content, file.Offset(a.program.Fset, start.Pos())) {
		return fmt.Errorf("%s does not start its line, so there is no place for a comment: run gofmt first", name)
	}
	if a.profile != nil {
		if err := a.embedProfile(pkg, file, spec); err != nil {
			return err
		}
	}
	if line := a.generateLine(pkg.Dir); line != "" {
		var top ast.Node = decl
		if decl.Doc != nil {
			top = decl.Doc
		}
		insert(top, line, "")
	}
	elsewhere := slices.DeleteFunc(slices.Clone(a.methods), func(m method) bool {
		field := fieldOf(spec, m.fn.Name())
		if field == nil || !edit.StartsLine(file.Content, file.Offset(a.program.Fset, field.Pos())) || m.directive() == "" {
			return false
		}
		insert(field, "//resil:"+m.directive())
		return true
	})
	insert(start, slices.Concat(a.interfaceDirectives(pkg, "", false, file.Imports()), a.retryLines(), methodLines(elsewhere))...)
	return nil
}

func isAnnotated(file *load.File, name string) bool {
	return slices.ContainsFunc(file.Types, func(t *scan.Type) bool { return t.Spec.Name.Name == name })
}

func fieldOf(spec *ast.TypeSpec, method string) *ast.Field {
	if literal, ok := spec.Type.(*ast.InterfaceType); ok {
		for _, field := range literal.Methods.List {
			if len(field.Names) > 0 && field.Names[0].Name == method {
				return field
			}
		}
	}
	return nil
}

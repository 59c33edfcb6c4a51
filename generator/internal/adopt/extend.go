package adopt

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/load"
)

// extend adds the methods that are asked for to the interface that an earlier run made, and leaves its lines as they are.
func (a *adoption) extend(here *load.Package, subject types.Type) error {
	existing := here.Types.Scope().Lookup(a.result.Name).Type()
	missing := slices.DeleteFunc(slices.Clone(a.Methods), func(method string) bool {
		found, _, _ := types.LookupFieldOrMethod(existing, false, here.Types, method)
		return found != nil
	})
	if len(missing) == 0 {
		return nil
	}
	a.Methods = missing
	if err := a.selectMethods(subject, here.Types, false); err != nil {
		return err
	}
	file := here.Dir.File(a.result.Path)
	_, spec := findSpec(file.Syntax, a.result.Name)
	literal, ok := spec.Type.(*ast.InterfaceType)
	if !ok || !edit.StartsLine(file.Content, file.Offset(a.program.Fset, literal.Methods.Closing)) {
		return fmt.Errorf("%s has no list of methods on lines of their own to add to: write one, or choose another name with --name", a.result.Name)
	}

	importer := edit.NewImporter(here.Types)
	qualify := func(pkg *types.Package) string {
		if pkg == here.Types {
			return ""
		}
		return importer.Name(pkg.Path(), pkg.Name(), spec.Pos())
	}
	var lines []string
	for _, m := range a.methods {
		if m.directive() != "" {
			lines = append(lines, "\t//resil:"+m.directive())
		}
		if m.claim != (claim{}) {
			lines = append(lines, "\t//resil:"+m.claim.String())
		}
		lines = append(lines, "\t"+m.fn.Name()+strings.TrimPrefix(types.TypeString(m.fn.Signature(), qualify), "func"))
	}
	at := file.Offset(a.program.Fset, literal.Methods.Closing)
	newLine := edit.Break(file.Content, at)
	a.edits[file] = append(a.edits[file], edit.Edit{Start: at, End: at, Text: strings.Join(lines, newLine) + newLine})
	a.edits[file] = append(a.edits[file], edit.Imports(file.Content, importer.Added)...)
	a.result.Already = false
	return nil
}

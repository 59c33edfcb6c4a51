package wiring

import (
	"go/types"
	"os"
	"path/filepath"

	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// registry returns how code at l refers to the program's registry: one that is in scope, one that another
// package exports, or else a new one. That is added to the overlay, in a package that any other can import.
func (p *program) registry(l location, importer *edit.Importer, overlay Overlay) string {
	pos, here := l.Node().Pos(), l.file.pkg
	inner := here.Types.Scope().Innermost(pos)
	for scope := inner; scope != nil; scope = scope.Parent() {
		for _, name := range scope.Names() {
			if _, object := inner.LookupParent(name, pos); name != "_" && isRegistry(object) {
				return name
			}
		}
	}
	for _, pkg := range p.Packages {
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); !pkg.ForTest && object.Exported() && isRegistry(object) && p.canImport(here, pkg) {
				return importer.Name(pkg.Path, pkg.Name, pos) + "." + name
			}
		}
	}
	name := "resilience"
	for exists(filepath.Join(here.ModuleDir, "internal", name)) {
		name += "pkg"
	}
	overlay[filepath.Join(here.ModuleDir, "internal", name, "registry.go")] = []byte(
		"// Package " + name + " has what the wrappers of all packages share.\npackage " + name + "\n\nimport \"" + load.RuntimePath + "\"\n\n" +
			"// Registry holds the state of the program's wrappers: their breakers, pools, limits and statistics.\nvar Registry = resil.NewRegistry()\n")
	return importer.Name(here.Module+"/internal/"+name, name, pos) + ".Registry"
}

func isRegistry(object types.Object) bool {
	_, isVariable := object.(*types.Var)
	return isVariable && shape.IsPointerTo(object.Type(), load.RuntimePath, "Registry")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

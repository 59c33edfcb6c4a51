package wiring

import (
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// registry is the variable that the wrappers of some places are registered in.
type registry struct {
	program *program
	places  []place
	name    string
	// pkgPath and pkgName are those of its package, if it is declared outside any function.
	pkgPath, pkgName string
	// local says that it is new, and made by the one function that has all its places.
	local bool
}

func (r *registry) reference(e *editor, at token.Pos) string {
	if r.pkgPath == "" {
		return r.name
	}
	return e.qualifier(r.pkgPath, r.pkgName, at) + r.name
}

// registries gives each program one registry: the one that it has, or a new one in the smallest scope that holds its places.
func (p *program) registries(places []place) (all []*registry) {
	// Each main package is a program, unless there are places in packages that they may have in common.
	apart := !slices.ContainsFunc(places, func(pl place) bool { return pl.file.pkg.Name != "main" })
	homes := make(map[any]*registry)
	for _, pl := range places {
		var home any = pl.file.pkg.Module
		r := &registry{program: p}
		if existing := p.existingRegistry(pl); existing != nil {
			if home, r.name = existing, existing.Name(); existing.Kind() == types.PackageVar {
				r.pkgPath, r.pkgName = existing.Pkg().Path(), existing.Pkg().Name()
			}
		} else if apart {
			home = pl.file.pkg
		}
		if homes[home] == nil {
			homes[home], all = r, append(all, r)
		}
		homes[home].places = append(homes[home].places, pl)
	}
	for _, r := range all {
		if r.name == "" {
			r.declare()
		}
	}
	return all
}

// existingRegistry returns a registry that is in scope at a place, or that another package exports, or nil.
func (p *program) existingRegistry(pl place) *types.Var {
	isRegistry := func(object types.Object) bool {
		_, isVariable := object.(*types.Var)
		return isVariable && shape.IsPointerTo(object.Type(), load.RuntimePath, "Registry")
	}
	at := pl.position()
	for scope := pl.file.scopeAt(at); scope != nil; scope = scope.Parent() {
		for _, name := range scope.Names() {
			if object := pl.file.lookUp(name, at); name != "_" && isRegistry(object) {
				return object.(*types.Var)
			}
		}
	}
	for _, pkg := range p.Packages {
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); !pkg.ForTest && object.Exported() && isRegistry(object) && p.canImport(pl.file.pkg, pkg) {
				return object.(*types.Var)
			}
		}
	}
	return nil
}

const registryComment = " holds the state of the program's wrappers: their breakers, pools, limits and statistics.\n"

func (r *registry) declare() {
	first := r.places[0]
	e, decl := r.program.editor(first.file), first.function()
	switch {
	case !slices.ContainsFunc(r.places, func(pl place) bool { return pl.function() != decl || pl.after == decl.Body.Lbrace+1 }) && r.program.runsOnce(first.functionObject()):
		statement := first.path[3] // the one of the function's body that holds the first place
		r.local, r.name = true, e.fresh(decl, "reg", "registry", "resilRegistry")
		e.insert(e.above(statement), r.name+" := "+e.qualifier(load.RuntimePath, "resil", statement.Pos())+"NewRegistry()\n")
	case !slices.ContainsFunc(r.places, func(pl place) bool { return pl.file.pkg != first.file.pkg }):
		r.name = r.unusedIn(first.file.pkg, "registry", "resilRegistry")
		var top ast.Node = decl
		if decl.Doc != nil {
			top = decl.Doc
		}
		e.insert(top.Pos(), "// "+r.name+registryComment+"var "+r.name+" = "+e.qualifier(load.RuntimePath, "resil", decl.Pos())+"NewRegistry()\n\n")
	default:
		r.declarePackage(first.file.pkg)
	}
}

// unusedIn returns a name that no file of pkg has for anything, its tests included.
func (r *registry) unusedIn(pkg *load.Package, names ...string) string {
	for name := range variants(names...) {
		_, taken := pkg.Dir.Declared(pkg.Name)[name]
		for _, f := range pkg.Files {
			for n := range ast.Preorder(f.Syntax) {
				ident, ok := n.(*ast.Ident)
				taken = taken || ok && ident.Name == name
			}
		}
		if !taken {
			return name
		}
	}
	panic("unreachable")
}

// declarePackage puts the registry in a package of its own, which any other can import.
func (r *registry) declarePackage(beside *load.Package) {
	for name := range variants("resilience") {
		dir := filepath.Join(beside.ModuleDir, "internal", name)
		if _, err := os.Lstat(dir); err == nil {
			continue
		}
		r.name, r.pkgName, r.pkgPath = "Registry", name, beside.Module+"/internal/"+name
		r.program.added[filepath.Join(dir, "registry.go")] = []byte("// Package " + name + " has what the wrappers of all packages share.\npackage " + name +
			"\n\nimport \"" + load.RuntimePath + "\"\n\n// Registry" + registryComment + "var Registry = resil.NewRegistry()\n")
		return
	}
}

package load

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// graph is the packages that have been listed, and how they import each other.
type graph struct {
	listed      map[string]*packages.Package // by ID
	roots       map[string]bool              // by ID: those that the patterns match
	sources     map[string]*Package          // by ID: those that are checked from source
	isSource    map[*packages.Package]bool
	hasProfiles map[string]bool // by import path
}

func newGraph() *graph {
	return &graph{
		listed: make(map[string]*packages.Package), roots: make(map[string]bool), sources: make(map[string]*Package),
		isSource: make(map[*packages.Package]bool), hasProfiles: make(map[string]bool),
	}
}

// Qualifier returns the paths of the packages that name could mean in a
// directive of f: the file's import, or else the runtime, or else every standard
// package and dependency with that name.
func (g *graph) Qualifier(pkg *Package, f *File, name string) []string {
	var blank []string
	for _, spec := range f.Syntax.Imports {
		imported := g.find(pkg, importPath(spec))
		ownName := imported != nil && imported.Name == name
		switch {
		case spec.Name == nil && ownName, spec.Name != nil && spec.Name.Name == name:
			return []string{importPath(spec)}
		case spec.Name != nil && spec.Name.Name == "_" && ownName:
			blank = append(blank, importPath(spec))
		}
	}
	switch {
	case blank != nil:
		return blank
	case slices.Contains(adapters, name):
		return []string{RuntimeRoot + name}
	}
	return pkg.qualifiers[name]
}

// ImportsAs reports whether f imports a package under this name.
func (g *graph) ImportsAs(pkg *Package, f *File, name string) bool {
	return slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		imported := g.find(pkg, importPath(spec))
		return spec.Name != nil && spec.Name.Name == name || spec.Name == nil && imported != nil && imported.Name == name
	})
}

// imported returns what pkg's hand-written files import.
func (g *graph) imported(pkg *Package) (imports []*packages.Package) {
	for _, f := range pkg.Files {
		for _, path := range f.Imports() {
			if found := g.find(pkg, path); found != nil {
				imports = append(imports, found)
			}
		}
	}
	return imports
}

// ImportsOf returns the paths that a package imports, without what only its
// generated files import.
func (g *graph) ImportsOf(from *Package, path string) (paths []string) {
	listed := g.find(from, path)
	if path == from.Path {
		listed = from.listed
	}
	if listed == nil {
		return nil
	}
	source := g.sources[listed.ID]
	if source == nil {
		return sortedKeys(listed.Imports)
	}
	for _, f := range source.Files {
		paths = append(paths, f.Imports()...)
	}
	return paths
}

// DependsOn reports whether importing path into pkg would make a cycle.
func (g *graph) DependsOn(path string, pkg *Package) bool {
	seen := make(map[string]bool)
	var reaches func(string) bool
	reaches = func(path string) bool {
		listed := g.find(pkg, path)
		if seen[path] || listed == nil || !g.fromSource(listed) {
			return false
		}
		seen[path] = true
		return path == pkg.Path || slices.ContainsFunc(g.ImportsOf(pkg, path), reaches)
	}
	return reaches(path)
}

// fromSource reports whether pkg is the user's own or has a profile, or imports such a one.
// Types from source and from export data would not be identical.
func (g *graph) fromSource(pkg *packages.Package) bool {
	known, ok := g.isSource[pkg]
	if !ok {
		known = pkg.Dir != "" && (pkg.ForTest != "" || g.hasProfiles[pkg.PkgPath] || pkg.Module != nil && pkg.Module.Main)
		for _, imported := range pkg.Imports {
			known = known || g.fromSource(imported)
		}
		// The runtime has no directives to inherit, even in its own repository.
		known = g.roots[pkg.ID] || known && !strings.HasPrefix(pkg.PkgPath, RuntimeRoot)
		g.isSource[pkg] = known
	}
	return known
}

// find returns the package that path means to from, or nil if it is not listed.
func (g *graph) find(from *Package, path string) *packages.Package {
	if from != nil {
		if imported := from.listed.Imports[path]; imported != nil {
			return imported
		}
		if variant := g.listed[path+" ["+from.listed.ForTest+".test]"]; variant != nil {
			return variant
		}
	}
	return g.listed[path]
}

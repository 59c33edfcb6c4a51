package load

import (
	"go/ast"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// adapters are the runtime packages whose names a directive may use without an import.
var adapters = []string{"resil", "resilconnect", "resilgrpc", "resilhttp", "resilredis", "resilsql"}

// Qualifier returns the paths of the packages that name could mean in a
// directive of f: the file's import, or else the runtime, or else every standard
// package and dependency with that name.
func (p *Program) Qualifier(pkg *Package, f *File, name string) []string {
	var blank []string
	for _, spec := range f.Syntax.Imports {
		imported := p.find(pkg, importPath(spec))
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
func (p *Program) ImportsAs(pkg *Package, f *File, name string) bool {
	return slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		imported := p.find(pkg, importPath(spec))
		return spec.Name != nil && spec.Name.Name == name || spec.Name == nil && imported != nil && imported.Name == name
	})
}

// searchQualifier looks among the standard packages and pkg's dependencies for
// a name that the file does not import.
func (p *Program) searchQualifier(pkg *Package, f *File, name string) error {
	if _, searched := pkg.qualifiers[name]; searched || p.Qualifier(pkg, f, name) != nil {
		return nil
	}
	if pkg.qualifiers == nil {
		pkg.qualifiers = make(map[string][]string)
	}
	pkg.qualifiers[name] = nil
	if _, local := pkg.Dir.Declared(pkg.Name)[name]; local {
		return nil
	}
	if p.std == nil {
		out, err := p.goTool.run("list", "-find", "std")
		if err != nil {
			return err
		}
		p.std = strings.Fields(string(out))
	}
	found := make(map[string]bool)
	for _, std := range p.std {
		if path.Base(strings.TrimSuffix(std, "/v2")) == name && CanImport(pkg.Path, std) {
			found[std] = true
		}
	}
	packages.Visit(p.imported(pkg), nil, func(dependency *packages.Package) {
		if dependency.Name == name && CanImport(pkg.Path, dependency.PkgPath) {
			found[dependency.PkgPath] = true
		}
	})
	pkg.qualifiers[name] = sortedKeys(found)
	return nil
}

// imported returns what pkg's hand-written files import.
func (p *Program) imported(pkg *Package) (imports []*packages.Package) {
	for _, f := range pkg.Files {
		for _, path := range f.Imports() {
			if found := p.find(pkg, path); found != nil {
				imports = append(imports, found)
			}
		}
	}
	return imports
}

// CanImport applies the go command's rules for internal and vendored packages.
func CanImport(from, to string) bool {
	if strings.HasPrefix(to, "vendor/") {
		return false
	}
	i := strings.LastIndex("/"+to+"/", "/internal/")
	return i < 0 || i > 0 && strings.HasPrefix(strings.TrimSuffix(from, "_test")+"/", to[:i])
}

// ImportsOf returns the paths that a package imports, without what only its
// generated files import.
func (p *Program) ImportsOf(from *Package, path string) (paths []string) {
	listed := p.find(from, path)
	if path == from.Path {
		listed = from.listed
	}
	if listed == nil {
		return nil
	}
	source := p.sources[listed.ID]
	if source == nil {
		return sortedKeys(listed.Imports)
	}
	for _, f := range source.Files {
		paths = append(paths, f.Imports()...)
	}
	return paths
}

// DependsOn reports whether importing path into pkg would make a cycle.
func (p *Program) DependsOn(path string, pkg *Package) bool {
	seen := make(map[string]bool)
	var reaches func(string) bool
	reaches = func(path string) bool {
		listed := p.find(pkg, path)
		if seen[path] || listed == nil || !p.fromSource(listed) {
			return false
		}
		seen[path] = true
		return path == pkg.Path || slices.ContainsFunc(p.ImportsOf(pkg, path), reaches)
	}
	return reaches(path)
}

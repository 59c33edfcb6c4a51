package load

import (
	"cmp"
	"go/types"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/library"
)

// errorIndex finds the packages whose errors the descriptions of libraries name.
type errorIndex struct {
	*graph
	beneath map[*packages.Package][]string
}

// ErrorPackages returns the paths that a package of a description has for pkg:
// the major versions of it that pkg depends on. If preset= has named the
// library, pkg need not depend on it, and its module's version will do.
func (x *errorIndex) ErrorPackages(pkg *Package, wanted library.Package, preset bool) []string {
	paths := slices.DeleteFunc(slices.Clone(x.errorPackagesBeneath(pkg.listed)), func(path string) bool { return !wanted.Matches(path) })
	if len(paths) == 0 && preset && (wanted.Own || isStandard(wanted.Path)) {
		return []string{cmp.Or(requiredPath(pkg, wanted), wanted.Path)}
	}
	return paths
}

// DependsOnErrorsOf reports whether the package at path is, or depends on, a package of a description.
func (x *errorIndex) DependsOnErrorsOf(path string, wanted library.Package) bool {
	listed := x.find(nil, path)
	return listed != nil && slices.ContainsFunc(x.errorPackagesBeneath(listed), wanted.Matches)
}

// requiredPath returns the path of wanted in a module that pkg's go.mod requires, or "".
func requiredPath(pkg *Package, wanted library.Package) string {
	// The go command has read this file, and has reported what is wrong with it.
	content, _ := os.ReadFile(filepath.Join(pkg.ModuleDir, "go.mod"))
	file, err := modfile.ParseLax("go.mod", content, nil)
	if err != nil {
		return ""
	}
	for _, required := range file.Require {
		if path, ok := wanted.In(required.Mod.Path); ok {
			return path
		}
	}
	return ""
}

// errorPackagesBeneath returns those of a package and its dependencies whose
// errors some description names. What old output imports does not count.
func (x *errorIndex) errorPackagesBeneath(listed *packages.Package) []string {
	paths, known := x.beneath[listed]
	if known {
		return paths
	}
	x.beneath[listed] = nil // the user's packages may have an import cycle
	if library.HasNamedErrors(listed.PkgPath) {
		paths = append(paths, listed.PkgPath)
	}
	if source := x.sources[listed.ID]; source != nil {
		for _, imported := range x.imported(source) {
			paths = append(paths, x.errorPackagesBeneath(imported)...)
		}
	} else {
		for _, imported := range listed.Imports {
			paths = append(paths, x.errorPackagesBeneath(imported)...)
		}
	}
	slices.Sort(paths)
	x.beneath[listed] = slices.Compact(paths)
	return x.beneath[listed]
}

// libraryNeeds returns the paths of the packages whose errors the descriptions could name for pkg.
func (x *errorIndex) libraryNeeds(pkg *Package) (paths []string) {
	for _, imported := range x.imported(pkg) {
		// One of the user's own is asked in its turn.
		if !x.fromSource(imported) {
			paths = append(paths, x.errorPackagesBeneath(imported)...)
		}
	}
	for _, l := range library.WithBases(presetsIn(pkg)) {
		for _, wanted := range l.ErrorPackages() {
			if wanted.Own || isStandard(wanted.Path) {
				paths = append(paths, cmp.Or(requiredPath(pkg, wanted), wanted.Path))
			}
		}
	}
	return paths
}

func presetsIn(pkg *Package) (named []*library.Library) {
	for _, f := range pkg.Files {
		for _, t := range f.Types {
			for _, a := range t.Annotations {
				for _, name := range a.Keys["preset"].List {
					if l := library.Named(name); l != nil && a.Name == annotation.Client {
						named = append(named, l)
					}
				}
			}
		}
	}
	return named
}

// ForeignImports returns what the package at path imports, or nil if it is one of the user's.
func (p *Program) ForeignImports(path string) []string {
	listed := p.find(nil, path)
	if listed == nil || p.sources[listed.ID] != nil && p.sources[listed.ID].Main {
		return nil
	}
	return sortedKeys(listed.Imports)
}

// GeneratorImports returns what the declaration of a method imports, if another
// generator or another module wrote it, and otherwise nil.
func (p *Program) GeneratorImports(from *Package, method *types.Func) []string {
	if method.Pkg() == nil {
		return nil // the Error method of error
	}
	listed := p.find(from, method.Pkg().Path())
	if from != nil && method.Pkg() == from.Types {
		listed = from.listed
	}
	if listed == nil {
		return nil
	}
	source := p.sources[listed.ID]
	if source == nil {
		return sortedKeys(listed.Imports)
	}
	if f := source.Dir.File(p.Fset.Position(method.Pos()).Filename); f == nil || source.Main && !f.Generated() {
		return nil
	}
	// sqlc imports its driver in one file, and declares Querier in another.
	var paths []string
	for _, f := range source.Files {
		if !source.Main || f.Generated() {
			paths = append(paths, f.Imports()...)
		}
	}
	return paths
}

package load

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"runtime"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/generator/internal/parallel"
)

// checker type-checks the user's packages, against the export data of all others.
type checker struct {
	*graph
	fset      *token.FileSet
	bodies    bool // of the matched packages' functions are checked too
	goVersion string
	exported  map[string]*packages.Package // by path
	checked   []*Package                   // dependencies first
}

// loadExports reads the types of all outside dependencies, in one load.
func (l *loader) loadExports(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	loaded, err := l.goTool.load(packages.NeedName|packages.NeedFiles|packages.NeedTypes|packages.NeedModule, false, l.Fset, paths)
	// The runtime is asked for although nothing imports it, and a module that lacks it may seem to need a tidy.
	if i := slices.Index(paths, RuntimePath); err != nil && i >= 0 && l.listed[RuntimePath] == nil {
		return l.loadExports(slices.Delete(paths, i, i+1))
	}
	for _, pkg := range loaded {
		l.exported[pkg.PkgPath] = pkg
	}
	return err
}

// Import returns the types of a package that from's files or directives refer
// to. From is nil for [Config.Imports].
func (c *checker) Import(from *Package, path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if from != nil && path == from.Path {
		return from.Types, nil
	}
	if listed := c.find(from, path); listed != nil && c.sources[listed.ID] != nil {
		source := c.sources[listed.ID]
		if source.checking {
			return nil, errors.New("import cycle")
		}
		c.checkInTurn(source)
		return source.Types, nil
	}
	pkg := c.exported[path]
	if err := c.whyUnusable(path, pkg); err != nil {
		return nil, err
	}
	return pkg.Types, nil
}

// whyUnusable says what is wrong with what the go command has found for path, which may be nil.
func (c *checker) whyUnusable(path string, pkg *packages.Package) error {
	switch {
	case !IsImportPath(path):
		return fmt.Errorf("%q is not an import path", path)
	case pkg == nil:
		return fmt.Errorf("no required module provides package %s", path)
	case len(pkg.Errors) == 0:
		return nil
	case version.Compare(version.Lang(c.goVersion), builtWith()) > 0:
		return fmt.Errorf("%s; resilgen was built with %s, so %s", pkg.Errors[0].Msg, builtWith(), reinstall)
	}
	return errors.New(pkg.Errors[0].Msg)
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// checkAll type-checks the sources in waves of those whose imports are done.
func (c *checker) checkAll() {
	var waiting []*Package
	for _, id := range sortedKeys(c.sources) {
		waiting = append(waiting, c.sources[id])
	}
	for {
		wave := slices.DeleteFunc(slices.Clone(waiting), c.importsUnchecked)
		if len(wave) == 0 {
			break
		}
		parallel.Each(wave, func(_ int, pkg *Package) { c.check(pkg) })
		c.checked = append(c.checked, wave...)
		waiting = slices.DeleteFunc(waiting, func(pkg *Package) bool { return pkg.Types != nil })
	}
	for _, pkg := range waiting {
		c.checkInTurn(pkg)
	}
}

func (c *checker) importsUnchecked(pkg *Package) bool {
	return slices.ContainsFunc(c.imported(pkg), func(imported *packages.Package) bool {
		return c.sources[imported.ID] != nil && c.sources[imported.ID].Types == nil
	})
}

// checkInTurn is for a package that an import cycle has kept out of every wave.
func (c *checker) checkInTurn(pkg *Package) {
	if pkg.Types == nil {
		c.check(pkg)
		c.checked = append(c.checked, pkg)
	}
}

// check type-checks pkg. Errors are kept and not reported: they matter
// only where they leave an annotated interface incomplete.
func (c *checker) check(pkg *Package) {
	pkg.checking = true
	defer func() { pkg.checking = false }()

	var files []*ast.File
	declared := pkg.Dir.Declared(pkg.Name)
	for _, f := range pkg.Files {
		files = append(files, withStubs(f, declared))
	}
	if slices.ContainsFunc(pkg.Files, func(f *File) bool { return !f.Test }) {
		files = append(files, pkg.Dir.cgoSupport...)
	}
	bodies := c.bodies && pkg.Root && !pkg.ForTest
	pkg.Info = &types.Info{Types: make(map[ast.Expr]types.TypeAndValue)}
	if bodies {
		pkg.Info.Defs, pkg.Info.Uses = make(map[*ast.Ident]types.Object), make(map[*ast.Ident]types.Object)
		pkg.Info.Selections = make(map[*ast.SelectorExpr]*types.Selection)
	}
	config := types.Config{
		Importer:         importerFunc(func(path string) (*types.Package, error) { return c.Import(pkg, path) }),
		IgnoreFuncBodies: !bodies,
		Sizes:            types.SizesFor("gc", runtime.GOARCH),
		Error: func(err error) {
			if typeErr, ok := errors.AsType[types.Error](err); ok {
				pkg.TypeErrors = append(pkg.TypeErrors, typeErr)
			}
		},
	}
	pkg.Types = types.NewPackage(pkg.Path, pkg.Name)
	_ = types.NewChecker(&config, c.fset, pkg.Types, pkg.Info).Files(files) // Error has had every error
}

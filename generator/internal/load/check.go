package load

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"go/version"
	"runtime"
	"slices"

	"golang.org/x/tools/go/packages"
)

// loadExports reads the types of all outside dependencies, in one load.
func (p *Program) loadExports(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	loaded, err := p.goTool.load(packages.NeedName|packages.NeedTypes|packages.NeedModule, false, p.Fset, paths)
	// The runtime is asked for although nothing imports it, and a module that lacks it may seem to need a tidy.
	if i := slices.Index(paths, RuntimePath); err != nil && i >= 0 && p.listed[RuntimePath] == nil {
		return p.loadExports(slices.Delete(paths, i, i+1))
	}
	for _, pkg := range loaded {
		p.exported[pkg.PkgPath] = pkg
	}
	return err
}

// Import returns the types of a package that from's files or directives refer
// to. From is nil for [Config.Imports].
func (p *Program) Import(from *Package, path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if from != nil && path == from.Path {
		return from.Types, nil
	}
	if listed := p.find(from, path); listed != nil && p.sources[listed.ID] != nil {
		source := p.sources[listed.ID]
		if source.checking {
			return nil, errors.New("import cycle")
		}
		p.check(source)
		return source.Types, nil
	}
	pkg := p.exported[path]
	switch {
	case !IsImportPath(path):
		return nil, fmt.Errorf("%q is not an import path", path)
	case pkg == nil:
		return nil, fmt.Errorf("no required module provides package %s", path)
	case len(pkg.Errors) == 0:
		return pkg.Types, nil
	case version.Compare(version.Lang(p.goTool.version), builtWith()) > 0:
		return nil, fmt.Errorf("%s; resilgen was built with %s, so %s", pkg.Errors[0].Msg, builtWith(), reinstall)
	}
	return nil, errors.New(pkg.Errors[0].Msg)
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// check type-checks pkg, once. Errors are kept and not reported: they matter
// only where they leave an annotated interface incomplete.
func (p *Program) check(pkg *Package) {
	if pkg.Types != nil {
		return
	}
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
	bodies := p.config.Bodies && pkg.Root && !pkg.ForTest
	pkg.Info = &types.Info{Types: make(map[ast.Expr]types.TypeAndValue)}
	if bodies {
		pkg.Info.Defs, pkg.Info.Uses = make(map[*ast.Ident]types.Object), make(map[*ast.Ident]types.Object)
		pkg.Info.Selections = make(map[*ast.SelectorExpr]*types.Selection)
	}
	config := types.Config{
		Importer:         importerFunc(func(path string) (*types.Package, error) { return p.Import(pkg, path) }),
		IgnoreFuncBodies: !bodies,
		Sizes:            types.SizesFor("gc", runtime.GOARCH),
		Error: func(err error) {
			if typeErr, ok := errors.AsType[types.Error](err); ok {
				pkg.TypeErrors = append(pkg.TypeErrors, typeErr)
			}
		},
	}
	pkg.Types = types.NewPackage(pkg.Path, pkg.Name)
	_ = types.NewChecker(&config, p.Fset, pkg.Types, pkg.Info).Files(files) // Error has had every error
	p.Packages = append(p.Packages, pkg)
}

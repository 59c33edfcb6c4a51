package wiring

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/resilgen/resilgen/generator/internal/conversion"
	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/hidden"
	"github.com/resilgen/resilgen/generator/internal/load"
)

// program is the matched packages without their tests.
type program struct {
	*load.Program
	files    []*file
	uses     map[types.Object][]location
	declared map[types.Object]location
	runsOnce func(*types.Func) bool
	hidden   *hidden.Finder
}

// file is a file of the build, and the edits that it is getting.
type file struct {
	*load.File
	pkg       *load.Package
	root      inspector.Cursor
	generated bool
	sites     []conversion.Site

	edits    []edit.Edit
	importer *edit.Importer
}

// location is a node of a file.
type location struct {
	inspector.Cursor
	file *file
}

func newProgram(loaded *load.Program, runsOnce func(*types.Func) bool) *program {
	p := &program{
		Program: loaded, runsOnce: runsOnce, hidden: hidden.NewFinder(loaded),
		uses: make(map[types.Object][]location), declared: make(map[types.Object]location),
	}
	for _, pkg := range loaded.Packages {
		if !pkg.Root || pkg.ForTest {
			continue
		}
		for _, source := range pkg.Files {
			f := &file{
				File: source, pkg: pkg, root: inspector.New([]*ast.File{source.Syntax}).Root(), generated: source.Generated(),
				sites: conversion.FindAll(pkg.Info, source.Syntax), importer: edit.NewImporter(pkg.Types),
			}
			p.files = append(p.files, f)
			p.index(f)
		}
	}
	return p
}

func (p *program) index(f *file) {
	for cursor := range f.root.Preorder((*ast.Ident)(nil)) {
		name := cursor.Node().(*ast.Ident)
		if object := f.pkg.Info.Defs[name]; object != nil {
			p.declared[object] = location{cursor, f}
		} else if object := f.pkg.Info.Uses[name]; object != nil {
			p.uses[object] = append(p.uses[object], location{cursor, f})
		}
	}
}

func (f *file) locate(n ast.Node) location {
	cursor, _ := f.root.FindNode(n)
	return location{cursor, f}
}

// text returns the source of n as it was saved.
func (p *program) text(f *file, n ast.Node) string {
	return string(f.Content[f.Offset(p.Fset, n.Pos()):f.Offset(p.Fset, n.End())])
}

func (l location) expr() ast.Expr { return l.Node().(ast.Expr) }

// function returns the declared function that l is in, or nil.
func (l location) function() *types.Func {
	for decl := range l.Enclosing((*ast.FuncDecl)(nil)) {
		fn, _ := l.file.pkg.Info.Defs[decl.Node().(*ast.FuncDecl).Name].(*types.Func)
		return fn
	}
	return nil
}

// within reports whether l is inside a node of one of these types.
func (l location) within(kinds ...ast.Node) bool {
	for range l.Enclosing(kinds...) {
		return true
	}
	return false
}

// isReassigned reports whether a variable may get another value after its first.
func (p *program) isReassigned(v types.Object) bool {
	for _, use := range p.uses[v] {
		address, _ := use.Parent().Node().(*ast.UnaryExpr)
		switch use.ParentEdgeKind() {
		case edge.AssignStmt_Lhs, edge.RangeStmt_Key, edge.RangeStmt_Value:
			return true
		case edge.UnaryExpr_X:
			if address.Op == token.AND {
				return true
			}
		}
	}
	return false
}

// canImport reports whether code in from can refer to the package home.
func (p *program) canImport(from, home *load.Package) bool {
	return from == home || home.Name != "main" && load.CanImport(from.Path, home.Path) && !p.DependsOn(home.Path, from)
}

// unchecked returns the files that have no types here, and may refer to home: tests, and those for other builds.
func (p *program) unchecked(home *types.Package) (files []*load.File) {
	for _, pkg := range p.Packages {
		if !pkg.Root || pkg.ForTest {
			continue
		}
		for _, f := range pkg.Dir.Files {
			if (f.Test || !f.Built) && f.File != nil && (pkg.Types == home || slices.Contains(f.Imports(), home.Path())) {
				files = append(files, f)
			}
		}
	}
	return files
}

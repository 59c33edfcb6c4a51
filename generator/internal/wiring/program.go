package wiring

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/audit"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// program is the matched packages without their tests, and the edits that they are getting.
type program struct {
	*load.Program
	files    []*file
	uses     map[types.Object][]location
	declared map[types.Object]location
	runsOnce func(*types.Func) bool

	targets []*target
	editors map[*file]*editor
	added   Overlay // new files
}

type file struct {
	*load.File
	pkg       *load.Package
	generated bool
}

// target is a wrapper to make.
type target struct {
	*audit.Wiring
	refused string // why no edit is made for it, or ""
	result  Wrapper
}

func (t *target) names() scan.Names { return scan.GeneratedNames(t.Client.Interface.Name()) }

// location is a node, which is the last of a path that starts at its file.
type location struct {
	file *file
	path []ast.Node
}

func (l location) node() ast.Node   { return l.path[len(l.path)-1] }
func (l location) parent() ast.Node { return l.path[len(l.path)-2] }
func (l location) up() location     { return location{l.file, l.path[:len(l.path)-1]} }

// qualified widens the location of a name to that of the selector which ends in it, if there is one.
func (l location) qualified() location {
	if selector, ok := l.parent().(*ast.SelectorExpr); ok && selector.Sel == l.node() {
		return l.up()
	}
	return l
}

// call returns the call of the function that is named at l.
func (l location) call() (location, bool) {
	l = l.qualified()
	call, ok := l.parent().(*ast.CallExpr)
	return l.up(), ok && call.Fun == l.node()
}

// function returns the declaration that l is in, or nil.
func (l location) function() *ast.FuncDecl {
	decl, _ := l.path[1].(*ast.FuncDecl)
	return decl
}

func (l location) functionObject() *types.Func {
	if l.function() == nil {
		return nil
	}
	fn, _ := l.file.pkg.Info.Defs[l.function().Name].(*types.Func)
	return fn
}

func (l location) inLiteral() bool { return slices.ContainsFunc(l.path, is[*ast.FuncLit]) }

func is[T ast.Node](n ast.Node) bool { _, ok := n.(T); return ok }

// lookUp returns what a name means at pos in f, or nil.
func (f *file) lookUp(name string, pos token.Pos) types.Object {
	_, object := f.scopeAt(pos).LookupParent(name, pos)
	return object
}

func (f *file) scopeAt(pos token.Pos) *types.Scope {
	if scope := f.pkg.Types.Scope().Innermost(pos); scope != nil {
		return scope
	}
	return f.pkg.Types.Scope()
}

func newProgram(loaded *load.Program, runsOnce func(*types.Func) bool) *program {
	p := &program{
		Program: loaded, uses: make(map[types.Object][]location), declared: make(map[types.Object]location),
		runsOnce: runsOnce, editors: make(map[*file]*editor), added: make(Overlay),
	}
	for _, pkg := range loaded.Packages {
		if !pkg.Root || pkg.ForTest {
			continue
		}
		for _, source := range pkg.Files {
			// What cgo has translated counts as generated, since its positions are not those of the file.
			f := &file{source, pkg, ast.IsGenerated(source.Syntax)}
			p.files = append(p.files, f)
			p.index(f)
		}
	}
	return p
}

func (p *program) index(f *file) {
	ast.PreorderStack(f.Syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		if name, ok := n.(*ast.Ident); ok {
			at := location{f, append(slices.Clone(stack), n)}
			if object := f.pkg.Info.Defs[name]; object != nil {
				p.declared[object] = at
			} else if object := f.pkg.Info.Uses[name]; object != nil {
				p.uses[object] = append(p.uses[object], at)
			}
		}
		return true
	})
}

// callsOf returns the calls of a function, and whether those in hand-written files are its only uses.
func (p *program) callsOf(fn *types.Func) (calls []location, only bool) {
	only = fn.Signature().Recv() == nil
	for _, use := range p.uses[fn] {
		call, ok := use.call()
		if only = only && ok && !use.file.generated; ok {
			calls = append(calls, call)
		}
	}
	return calls, only
}

// isReassigned reports whether a variable may get another value after its first.
func (p *program) isReassigned(v types.Object) bool {
	return slices.ContainsFunc(p.uses[v], func(use location) bool {
		address, ok := use.parent().(*ast.UnaryExpr)
		return use.isAssigned() || ok && address.Op == token.AND
	})
}

func (l location) isAssigned() bool {
	assignment, ok := l.parent().(*ast.AssignStmt)
	return ok && l.node().Pos() < assignment.TokPos
}

// canImport reports whether code in from can refer to the package home.
func (p *program) canImport(from, home *load.Package) bool {
	return from == home || home.Name != "main" && load.CanImport(from.Path, home.Path) && !p.DependsOn(home.Path, from)
}

// canName reports whether code in from can refer to a target's interface, and so to its constructor.
func (p *program) canName(from *load.Package, t *target) bool {
	return from == t.Client.Package || t.Client.Interface.Exported() && p.canImport(from, t.Client.Package)
}

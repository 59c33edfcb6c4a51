package guarding

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/library"
)

// This file is about code that looks beneath a guard. The module's own reads of a
// transport are edited to get what they got before. Otherwise the place is left as it is.

// leaveWhatIsLookedBeneath gives a reason to each place whose guard would be in somebody's way.
func (j *job) leaveWhatIsLookedBeneath() {
	j.inspect(every, func(f *file, n ast.Node, path []ast.Node) {
		at := func() string { return diag.Place(j.config.Dir, j.fset.Position(n.Pos())) }
		switch n := n.(type) {
		case *ast.CallExpr:
			if callee, ok := typeutil.Callee(f.TypesInfo, n).(*types.Func); ok && callee.FullName() == "(*database/sql.Conn).Raw" {
				j.leaveDatabases("Conn.Raw needs the driver's own connection, at " + at())
			}
		case *ast.AssignStmt:
			j.leaveChangedDefaults(f, n, at)
		case *ast.SelectorExpr:
			if _, ok := connection.TransportField(f.TypesInfo, n); ok && f.generated && !isAssigned(n, path) {
				j.leaveClients(expression{n.X, f}, "generated code reads the transport, at "+at())
			}
		}
		for _, h := range handovers(f, n, path) {
			if !j.isForeign(h.to) {
				continue
			}
			taker := h.to.Pkg().Path()
			switch {
			case !isDatabase(f.TypesInfo.TypeOf(h.value)):
				if j.libraryHas(taker, assertsTransport) {
					j.leaveClients(expression{h.value, f}, taker+" asks for the type of the transport, and is given the client at "+at())
				}
			case j.libraryHas(taker, callsRaw):
				j.leaveDatabases(taker + " uses Conn.Raw, and is given a database at " + at())
			case h.to.Name() == "Conn":
				j.leaveGorm()
			}
		}
	})
}

func (j *job) leaveDatabases(reason string) {
	j.leave(reason, func(s *site) bool { return s.Kind == connection.SQL })
}

// leaveGorm is for a program that hands gorm a database of its own, which has its guard and its limits already.
func (j *job) leaveGorm() {
	j.sites = slices.DeleteFunc(j.sites, func(s *site) bool { return s.Via == library.Gorm && s.Guard == nil })
}

func (j *job) leaveClients(client expression, reason string) {
	given := j.flow.originsOf(client)
	j.leave(reason, func(s *site) bool {
		return s.Kind == connection.HTTP && s.Form != connection.Shorthand && j.made(s).meets(given)
	})
}

// leaveChangedDefaults is for a program that sets http.DefaultClient up through another name, which must not be a copy.
func (j *job) leaveChangedDefaults(f *file, assign *ast.AssignStmt, at func() string) {
	for _, left := range assign.Lhs {
		field, ok := left.(*ast.SelectorExpr)
		if !ok || f.test || !connection.IsClient(f.TypesInfo.TypeOf(field.X)) {
			continue
		}
		if _, isPointer := f.TypesInfo.TypeOf(field.X).(*types.Pointer); !isPointer {
			continue
		}
		changed := j.flow.originsOf(expression{field.X, f})
		j.leave("http.DefaultClient is changed through it, at "+at(), func(s *site) bool {
			return s.Form == connection.DefaultClient && changed.made[s.Node] != nil
		})
		// A copy follows the transport, and nothing else.
		for node, in := range changed.made {
			if e, _ := node.(ast.Expr); connection.IsDefaultClient(in.TypesInfo, e) && field.Sel.Name != "Transport" {
				j.leave("a guarded copy of http.DefaultClient would miss the change at "+at(), keepsDefaultClient)
			}
		}
	}
}

// keepsDefaultClient reports whether a place keeps http.DefaultClient for later, and does not send with it at once.
func keepsDefaultClient(s *site) bool {
	return s.Form == connection.DefaultClient && !is[*ast.SelectorExpr](s.Path[len(s.Path)-1])
}

func (j *job) leave(reason string, applies func(*site) bool) {
	for _, s := range j.sites {
		if s.left == "" && s.Guard == nil && applies(s) {
			s.left = reason
		}
	}
}

// made returns the clients or proxies that a place gives a guard to.
func (j *job) made(s *site) *origins {
	if assign, ok := s.Node.(*ast.AssignStmt); ok && s.Form == connection.Assignment {
		return j.flow.originsOf(expression{assign.Lhs[0].(*ast.SelectorExpr).X, s.file})
	}
	return &origins{made: map[ast.Node]*file{s.Node: s.file}}
}

// libraryHas searches the packages of a library's module that the program imports.
func (j *job) libraryHas(path string, found *search) bool {
	module := j.listed[path].Module.Path
	for _, own := range j.own {
		for imported := range own.Imports {
			pkg := j.listed[imported]
			if pkg != nil && pkg.Module != nil && pkg.Module.Path == module && j.packageHas(pkg, found) {
				return true
			}
		}
	}
	return j.packageHas(j.listed[path], found)
}

// search is something to look for in a library's source, which has no types.
type search struct {
	word string // a file without it is not parsed
	in   func(*ast.File) bool
}

type searched struct {
	*search
	path string
}

func (j *job) packageHas(pkg *packages.Package, s *search) bool {
	found, known := j.searches[searched{s, pkg.PkgPath}]
	if known {
		return found
	}
	found = slices.ContainsFunc(pkg.GoFiles, func(path string) bool {
		content, _ := os.ReadFile(path) // it has been compiled
		if !bytes.Contains(content, []byte(s.word)) {
			return false
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), path, content, parser.SkipObjectResolution)
		return err == nil && s.in(syntax)
	})
	j.searches[searched{s, pkg.PkgPath}] = found
	return found
}

var callsRaw = &search{".Raw(func", func(file *ast.File) bool {
	for n := range ast.Preorder(file) {
		if call, ok := n.(*ast.CallExpr); ok && selects(call.Fun, "Raw") && len(call.Args) == 1 {
			if _, takesFunction := call.Args[0].(*ast.FuncLit); takesFunction {
				return true
			}
		}
	}
	return false
}}

var assertsTransport = &search{".Transport", func(file *ast.File) bool {
	copies := make(map[string]bool)
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			clear(copies)
		case *ast.AssignStmt:
			if selects(n.Rhs[0], "Transport") {
				copies[types.ExprString(n.Lhs[0])] = true
			}
		case *ast.TypeAssertExpr:
			if selects(n.X, "Transport") || copies[types.ExprString(n.X)] {
				return true
			}
		}
	}
	return false
}}

func selects(e ast.Expr, name string) bool {
	selector, ok := e.(*ast.SelectorExpr)
	return ok && selector.Sel.Name == name
}

func isAssigned(e ast.Expr, path []ast.Node) bool {
	assign, ok := path[len(path)-1].(*ast.AssignStmt)
	return ok && slices.Contains(assign.Lhs, e)
}

// editReads makes each read of a transport that may have a guard now give what is beneath it.
func (j *job) editReads() {
	var guarded []*origins
	for _, s := range j.edited() {
		if s.Kind == connection.HTTP && s.Form != connection.Shorthand {
			guarded = append(guarded, j.made(s))
		}
	}
	j.inspect(func(f *file) bool { return !f.generated }, func(f *file, n ast.Node, path []ast.Node) {
		read, isExpr := n.(ast.Expr)
		owner, isTransport := connection.TransportField(f.TypesInfo, read)
		if !isExpr || !isTransport || isAssigned(read, path) || connection.IsDefaultClient(f.TypesInfo, owner) || seesNoGuard(f, read, path) {
			return
		}
		if slices.ContainsFunc(guarded, j.flow.originsOf(expression{owner, f}).meets) {
			j.wrap(f, read, j.qualifier(f, connection.PathOf(connection.HTTP), read.Pos())+".Beneath(", ")")
		}
	})
}

// seesNoGuard reports whether a read of a transport does as well with a guard as without.
func seesNoGuard(f *file, read ast.Expr, path []ast.Node) bool {
	switch parent := path[len(path)-1].(type) {
	case *ast.SelectorExpr, *ast.UnaryExpr: // it is sent on, or its address is taken
		return true
	case *ast.CallExpr:
		callee := typeutil.Callee(f.TypesInfo, parent)
		return callee != nil && callee.Pkg() != nil && (callee.Pkg().Path() == connection.PathOf(connection.HTTP) || onlyReports(callee))
	}
	return f.wrapped[read]
}

// onlyReports reports whether a function does nothing with its arguments but show them to people, as for a %T.
func onlyReports(callee types.Object) bool {
	path := callee.Pkg().Path()
	return path == "testing" || path == "log" || path == "log/slog" || path == "fmt" && callee.Name() == "Errorf"
}

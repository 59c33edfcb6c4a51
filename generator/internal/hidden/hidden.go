// Package hidden finds the methods that a wrapper would hide. A library that
// asks a value for a further interface, as gorm asks its pool for BeginTx, gets
// a no from a wrapper that lacks the method, and quietly does without.
//
// It takes a program with function bodies and a resolved client, and gives a report of the type
// assertions that the wrapper would fail. It reads the assertions of the matched packages, and of the
// packages that declare the interfaces which the client embeds. An assertion in any other library is
// not seen.
package hidden

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
)

// Fix is what to do about a report.
const Fix = "add those that your implementation has to the interface"

// A Finder reads each package once, however many clients it declares.
type Finder struct {
	program *load.Program
	own     []assertion
	foreign map[*types.Package][]assertion
}

// assertion is a type assertion or type switch on a value of a named interface.
type assertion struct {
	pos     token.Pos
	operand string // with its package's path
	targets []types.Type
}

// NewFinder returns a finder for a program that was loaded with function bodies.
func NewFinder(program *load.Program) *Finder {
	f := &Finder{program: program, foreign: make(map[*types.Package][]assertion)}
	for _, pkg := range program.Matched() {
		f.own = append(f.own, assertionsIn(pkg, nil)...)
	}
	return f
}

// Report says which methods the client's wrapper lacks, and who asks for them. It returns "" if nobody does.
func (f *Finder) Report(client *model.Client) string {
	var lines, all []string
	for _, a := range f.assertionsOn(client) {
		missing := missingMethods(client, a)
		if slices.ContainsFunc(missing, func(name string) bool { return !slices.Contains(all, name) }) {
			lines = append(lines, fmt.Sprintf("%s asks a %s for %s", f.place(a), a.operand[strings.LastIndex(a.operand, "/")+1:], strings.Join(missing, ", ")))
			all = append(all, missing...)
		}
	}
	if lines == nil {
		return ""
	}
	slices.Sort(all)
	return fmt.Sprintf("the wrapper of %s hides %s from code that asks for more than the interface\n%s",
		client.Name, strings.Join(slices.Compact(all), ", "), strings.Join(lines, "\n"))
}

// place leaves out the folders of a dependency, which differ from one machine to the next.
func (f *Finder) place(a assertion) string {
	pos := f.program.Fset.Position(a.pos)
	if place := diag.Place(f.program.Dir, pos); slices.ContainsFunc(f.own, func(own assertion) bool { return own.pos == a.pos }) {
		return place
	}
	return fmt.Sprintf("%s/%s:%d", a.operand[:strings.LastIndex(a.operand, ".")], filepath.Base(pos.Filename), pos.Line)
}

func (f *Finder) assertionsOn(client *model.Client) (found []assertion) {
	methods := client.Interface.Type().Underlying().(*types.Interface).NumMethods()
	for _, iface := range embedded(client.Interface.Type()) {
		// An io.Closer among other methods is not what anybody passes the wrapper as.
		pkg := iface.Obj().Pkg()
		if pkg == nil || pkg.Path() == "io" && iface.Underlying().(*types.Interface).NumMethods() < methods {
			continue
		}
		// What net/http asks of a RoundTripper is meant for its own transports, and it works without.
		if _, read := f.foreign[pkg]; !read && pkg.Path() != "net/http" {
			f.foreign[pkg] = assertionsIn(f.program.Asserting(pkg), pkg)
		}
		for _, a := range slices.Concat(f.foreign[pkg], f.own) {
			if a.operand == fullName(iface) {
				found = append(found, a)
			}
		}
	}
	return found
}

// embedded returns a named interface and those that it embeds.
func embedded(t types.Type) (all []*types.Named) {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		all = append(all, named)
	}
	if iface, ok := t.Underlying().(*types.Interface); ok {
		for inner := range iface.EmbeddedTypes() {
			all = append(all, embedded(inner)...)
		}
	}
	return all
}

func fullName(t *types.Named) string { return t.Obj().Pkg().Path() + "." + t.Obj().Name() }

// missingMethods goes by names, because a dependency's types were checked apart.
// It returns none if the wrapper satisfies one of the targets, and passes over
// a target that only its own package could implement.
func missingMethods(client *model.Client, a assertion) (missing []string) {
	for _, target := range a.targets {
		var lacks []string
		sealed := false
		for m := range target.Underlying().(*types.Interface).Methods() {
			if !slices.ContainsFunc(client.Methods, func(has *model.Method) bool { return has.Name == m.Name() }) {
				lacks = append(lacks, m.Name())
				sealed = sealed || !m.Exported() && m.Pkg().Path() != client.Package.Path
			}
		}
		if lacks == nil {
			return nil
		}
		if !sealed {
			missing = append(missing, lacks...)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// assertionsIn takes the compiled form of a dependency too, or nil. That still has the
// types which are defined from a package that the check of its source could not see.
func assertionsIn(pkg load.Checked, compiled *types.Package) (found []assertion) {
	add := func(asserted *ast.TypeAssertExpr, targets []ast.Expr) {
		operand := ast.Unparen(asserted.X)
		if conversion, ok := operand.(*ast.CallExpr); ok && len(conversion.Args) == 1 && pkg.Info.Types[conversion.Fun].IsType() {
			operand = conversion.Args[0] // any(pool).(Beginner)
		}
		named, ok := types.Unalias(pkg.Info.TypeOf(operand)).(*types.Named)
		if !ok || named.Obj().Pkg() == nil {
			return
		}
		a := assertion{pos: asserted.Pos(), operand: fullName(named)}
		for _, target := range targets {
			t := pkg.Info.TypeOf(target)
			if name, ok := target.(*ast.Ident); ok && compiled != nil && (t == nil || !types.IsInterface(t)) && compiled.Scope().Lookup(name.Name) != nil {
				t = compiled.Scope().Lookup(name.Name).Type()
			}
			if t != nil && types.IsInterface(t) {
				a.targets = append(a.targets, t)
			}
		}
		found = append(found, a)
	}
	for _, file := range pkg.Files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeAssertExpr:
				if node.Type != nil {
					add(node, []ast.Expr{node.Type})
				}
			case *ast.TypeSwitchStmt:
				add(switchedOn(node))
			}
		}
	}
	return found
}

func switchedOn(statement *ast.TypeSwitchStmt) (asserted *ast.TypeAssertExpr, cases []ast.Expr) {
	for node := range ast.Preorder(statement.Assign) {
		if guard, ok := node.(*ast.TypeAssertExpr); ok && guard.Type == nil {
			asserted = guard
		}
	}
	for _, clause := range statement.Body.List {
		cases = append(cases, clause.(*ast.CaseClause).List...)
	}
	return asserted, cases
}

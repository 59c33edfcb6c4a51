package wiring

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/load"
)

// wrap edits the places of all targets, and lists those that it cannot edit.
func (p *program) wrap() {
	var editable []place
	for _, t := range p.targets {
		places := p.places(t)
		for _, pl := range places {
			if problem := cmp.Or(t.refused, pl.problem, p.whyAssertionBreaks(t)); problem != "" {
				t.leave(p.Fset.Position(pl.node().Pos()), problem, p.editor(pl.file).text(pl.expr()), pl.file.pkg)
			} else {
				editable = append(editable, pl)
			}
		}
		for _, call := range t.Direct {
			client := "client"
			if selector, ok := call.Expr.Fun.(*ast.SelectorExpr); ok && call.Package.Info.Selections[selector] != nil {
				client = types.ExprString(selector.X)
			}
			t.leave(p.Fset.Position(call.Expr.Pos()), cmp.Or(t.refused, "the call is not made on a field or a parameter that can become a "+t.result.Name), client, call.Package)
		}
		if places == nil && t.Direct == nil {
			t.leave(t.Client.Decl.Pos, "no client becomes a "+t.result.Name+" outside tests", "client", t.Client.Package)
		}
	}
	// Inner expressions come first, so that their wrappers exist when the outer ones are made.
	slices.SortStableFunc(editable, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.file.Path, b.file.Path), cmp.Compare(a.node().End(), b.node().End()))
	})
	for _, r := range p.registries(editable) {
		var made []wrapped
		for _, pl := range r.places {
			made = p.wrapAt(pl, r, made)
			if result := &pl.target.result; !slices.Contains(result.Wired, pl.file.Path) {
				result.Wired = append(result.Wired, pl.file.Path)
			}
		}
	}
}

// leave lists a place for a person to edit.
func (t *target) leave(pos token.Position, reason, client string, in *load.Package) {
	constructor := t.names().Constructor
	if in != t.Client.Package {
		constructor = t.Client.Package.Name + "." + constructor
	}
	t.result.Manual = append(t.result.Manual, Manual{Pos: pos, Reason: reason, Lines: []string{
		fmt.Sprintf("%s, err := %s(reg, %s)", t.variable(), constructor, client), "if err != nil {", "\treturn err", "}",
	}})
}

// variable returns the name for a variable that holds the wrapper: "resilientStore".
func (t *target) variable() string { return "r" + t.names().Wrapper[1:] }

// whyAssertionBreaks looks for code that gets the implementation back out of the interface, which still compiles with a wrapper in it.
func (p *program) whyAssertionBreaks(t *target) string {
	for _, f := range p.files {
		for n := range ast.Preorder(f.Syntax) {
			assertion, ok := n.(*ast.TypeAssertExpr)
			if ok && t.stands(f.pkg.Info.TypeOf(assertion.X)) && (assertion.Type == nil || !types.AssignableTo(t.Client.Interface.Type(), f.pkg.Info.TypeOf(assertion.Type))) {
				return "package " + f.pkg.Name + " asks for the value's own type, in " + types.ExprString(assertion) + ", and a wrapper has another"
			}
		}
	}
	return ""
}

// wrapped is a variable that an edit has declared.
type wrapped struct {
	place
	name string
}

// wrapAt edits one place, and returns made with the variable that it has declared.
func (p *program) wrapAt(pl place, r *registry, made []wrapped) []wrapped {
	e, t := p.editor(pl.file), pl.target
	if i := slices.IndexFunc(made, func(earlier wrapped) bool { return p.serves(earlier.place, pl) }); i >= 0 {
		e.replace(pl.expr(), made[i].name)
		return made
	}
	at := pl.position()
	constructor := e.qualifier(t.Client.Package.Path, t.Client.Package.Name, at) + t.names().Constructor
	opening, closing := constructor+"("+r.reference(e, at)+", ", r.options(e, pl, at)+")"
	failure := p.failureAt(e, pl, at)

	switch defined := p.definedBy(pl); {
	case pl.after.IsValid():
		variable, operator := e.text(pl.node()), " = "
		switch {
		case failure.exists:
		case pl.file.scopeAt(at).Lookup(variable) != nil:
			operator = " := "
		default:
			variable = "var " + failure.name + " error\n" + variable
		}
		e.insert(e.below(pl.after), "\n"+variable+", "+failure.name+operator+opening+e.text(pl.node())+closing+"\n"+failure.check+e.restOfLine(pl.after))
	case defined != nil:
		// "store := NewStore(db)" only gains the constructor.
		e.insert(defined.End(), ", "+failure.name)
		e.insert(pl.expr().Pos(), opening)
		e.insert(pl.expr().End(), closing)
		e.insert(e.below(pl.expr().End()), "\n"+failure.check)
	default:
		name := e.fresh(pl.path[1], t.variable())
		e.insert(e.above(pl.statement.node()), name+", "+failure.name+" := "+opening+e.move(pl.expr(), name)+closing+"\n"+failure.check+"\n")
		made = append(made, wrapped{pl, name})
	}
	return made
}

// definedBy returns x if the place is the whole right side of "x := …", and x can as well have the wrapper's type.
func (p *program) definedBy(pl place) *ast.Ident {
	assignment, ok := pl.parent().(*ast.AssignStmt)
	if !ok || assignment != pl.statement.node() || assignment.Tok != token.DEFINE || len(assignment.Lhs) != 1 {
		return nil
	}
	name := assignment.Lhs[0].(*ast.Ident)
	if p.isReassigned(pl.file.pkg.Info.Defs[name]) {
		return nil
	}
	return name
}

// serves reports whether the wrapper made at an earlier place is of the same client, and in scope.
func (p *program) serves(earlier, later place) bool {
	if earlier.target != later.target || earlier.file != later.file || later.after.IsValid() || !is[*ast.Ident](earlier.node()) || !is[*ast.Ident](later.node()) {
		return false
	}
	info := later.file.pkg.Info
	v := variableOf(info, earlier.expr())
	return v != nil && v == variableOf(info, later.expr()) && !p.isReassigned(v) && slices.Contains(later.path, earlier.statement.parent())
}

// options returns the constructor's arguments after the client, each after a comma.
func (r *registry) options(e *editor, pl place, at token.Pos) string {
	var options []string
	// Another client behind the same interface is another dependency, with a breaker of its own.
	origins, same := []string(nil), 0
	for _, other := range r.places {
		if other.target == pl.target && !slices.Contains(origins, other.origin) {
			origins = append(origins, other.origin)
		}
		if other.target == pl.target && other.origin == pl.origin && other.node() != pl.node() && !r.program.serves(other, pl) && !r.program.serves(pl, other) {
			same++
		}
	}
	if i := slices.Index(origins, pl.origin); i > 0 {
		options = append(options, fmt.Sprintf("WithName(%q)", fmt.Sprint(pl.target.Client.Name, i+1)))
	}
	repeats := slices.ContainsFunc(pl.path, func(n ast.Node) bool { return is[*ast.FuncLit](n) || is[*ast.ForStmt](n) || is[*ast.RangeStmt](n) })
	if !r.local || repeats || same > 0 {
		options = append(options, "Shared()")
	}
	var text strings.Builder
	for _, option := range options {
		text.WriteString(", " + e.qualifier(load.RuntimePath, "resil", at) + option)
	}
	return text.String()
}

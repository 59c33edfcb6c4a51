package wiring

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/conversion"
	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
)

// failure is how a constructor's error is handled.
type failure struct {
	name   string // of the error's variable
	exists bool   // the block has declared that already
	check  string // the if statement
}

// failureAt handles the error as the function handles its others: it returns it, or ends the program in the same way.
func (p *program) failureAt(e *editor, pl place, at token.Pos) failure {
	f := failure{name: "err"}
	scope := pl.file.scopeAt(at)
	if p.mayAssignErr(pl.file, at) {
		declared := scope.Lookup(f.name)
		f.exists = declared != nil && declared.Pos() < at || slices.Contains(e.taken[blockOf(pl)], f.name)
		e.taken[blockOf(pl)] = append(e.taken[blockOf(pl)], f.name)
	} else {
		f.name = e.fresh(pl.path[1], "wrapErr")
	}
	m := mimic{editor: e, at: at, err: f.name, message: "cannot wrap " + pl.target.result.Name}
	f.check = "if " + f.name + " != nil {\n" + m.body(pl) + "\n}"
	return f
}

func blockOf(pl place) ast.Node {
	if is[*ast.BlockStmt](pl.statement.node()) {
		return pl.statement.node()
	}
	return pl.statement.parent()
}

// mayAssignErr reports whether "…, err :=" at a position leaves the meaning of the code after it alone.
func (p *program) mayAssignErr(f *file, at token.Pos) bool {
	scope := f.scopeAt(at)
	if here := scope.Lookup("err"); here != nil && here.Pos() > at {
		// The later declaration becomes an assignment, so it has to declare something else too.
		later, ok := p.declared[here].parent().(*ast.AssignStmt)
		return ok && shape.IsError(here.Type()) && f.lookUp("err", at) == nil && slices.ContainsFunc(later.Lhs, func(left ast.Expr) bool {
			other := f.pkg.Info.Defs[left.(*ast.Ident)]
			return other != nil && other != here && other.Name() != "_"
		})
	}
	visible := f.lookUp("err", at)
	if visible == nil {
		return true
	}
	next := slices.IndexFunc(p.uses[visible], func(use location) bool { return use.file == f && use.node().Pos() >= at })
	if visible.Parent() != scope { // it would be hidden
		isResult := visible.(*types.Var).Kind() == types.ResultVar
		return !isResult && (next < 0 || !scope.Contains(p.uses[visible][next].node().Pos()))
	}
	return shape.IsError(visible.Type()) && (next < 0 || p.uses[visible][next].isAssigned())
}

// mimic writes the body of an error check after one that the function has.
type mimic struct {
	*editor
	at           token.Pos
	err, message string
}

func (m mimic) body(pl place) string {
	signature := conversion.Signature(m.pkg.Info, pl.statement.path)
	models := m.checksNear(pl)
	if shape.ReturnsError(signature) {
		speller := spell.Speller{Package: m.pkg.Types, Qualify: func(pkg *types.Package) string {
			return strings.TrimSuffix(m.qualifier(pkg.Path(), pkg.Name(), m.at), ".")
		}}
		var results []string
		for i := range signature.Results().Len() - 1 {
			results = append(results, speller.Zero(signature.Results().At(i).Type()))
		}
		return "return " + strings.Join(append(results, m.returnedError(models)), ", ")
	}
	for _, model := range models {
		last, ok := model.Body.List[len(model.Body.List)-1].(*ast.ExprStmt)
		if text, fits := m.adapt(model, model.Body.List[0].Pos(), model.Body.List[len(model.Body.List)-1].End()); ok && fits && ends.MatchString(m.text(last)) {
			return text
		}
	}
	if m.pkg.Name == "main" && m.lookUp("log", m.at) == nil || isStandardLog(m.lookUp("log", m.at)) {
		return m.qualifier("log", "log", m.at) + "Fatal(" + m.err + ")"
	}
	return "panic(" + m.err + ")"
}

// ends matches the calls that do not return.
var ends = regexp.MustCompile(`^panic\(|\b(Fatal|Panic|Exit)(f|ln|w)?\(`)

func isStandardLog(object types.Object) bool {
	imported, ok := object.(*types.PkgName)
	return ok && imported.Imported().Path() == "log"
}

// returnedError wraps the error if the function's nearest check that returns one does.
func (m mimic) returnedError(models []*ast.IfStmt) string {
	for _, model := range models {
		if returned, ok := model.Body.List[len(model.Body.List)-1].(*ast.ReturnStmt); ok && returned.Results != nil {
			last := returned.Results[len(returned.Results)-1]
			if text, fits := m.adapt(model, last.Pos(), last.End()); fits && shape.IsError(m.pkg.Info.TypeOf(last)) {
				return text
			}
		}
	}
	return m.err
}

// checksNear returns the function's statements of the form "if err != nil", the nearest first.
func (m mimic) checksNear(pl place) (checks []*ast.IfStmt) {
	for n := range ast.Preorder(pl.path[1]) {
		if check, ok := n.(*ast.IfStmt); ok && m.checked(check) != nil && len(check.Body.List) > 0 && len(check.Body.List) <= 2 {
			checks = append(checks, check)
		}
	}
	distance := func(check *ast.IfStmt) int { return int(max(check.Pos()-m.at, m.at-check.End())) }
	slices.SortStableFunc(checks, func(a, b *ast.IfStmt) int { return distance(a) - distance(b) })
	return checks
}

// checked returns the error that an if statement compares with nil, or nil.
func (m mimic) checked(check *ast.IfStmt) *types.Var {
	condition, ok := check.Cond.(*ast.BinaryExpr)
	if !ok || condition.Op != token.NEQ || !m.pkg.Info.Types[condition.Y].IsNil() || !is[*ast.Ident](condition.X) || !shape.IsError(m.pkg.Info.TypeOf(condition.X)) {
		return nil
	}
	return variableOf(m.pkg.Info, condition.X)
}

var verb = regexp.MustCompile(`%[+#]?[a-z]`)

// adapt returns part of a model's body with the new error and a message of its own. It
// does not fit if it drops the error, or names anything else that is about the model's own work.
func (m mimic) adapt(model *ast.IfStmt, from, to token.Pos) (text string, fits bool) {
	var edits []edit.Edit
	replace := func(n ast.Node, text string) {
		edits = append(edits, edit.Edit{Start: int(n.Pos() - from), End: int(n.End() - from), Text: text})
	}
	mentionsError, hasMessage, foreign := false, false, false
	ast.PreorderStack(model.Body, nil, func(n ast.Node, stack []ast.Node) bool {
		if n.Pos() < from || n.End() > to {
			return true
		}
		switch n := n.(type) {
		case *ast.Ident:
			selector, inSelector := stack[len(stack)-1].(*ast.SelectorExpr)
			switch object := m.pkg.Info.Uses[n]; {
			case inSelector && selector.Sel == n:
			case object == types.Object(m.checked(model)):
				mentionsError = true
				replace(n, m.err)
			default:
				// A logger may be used again. A variable that is printed, or a sentinel, describes the other failure.
				_, isVariable := object.(*types.Var)
				foreign = foreign || object != m.lookUp(n.Name, m.at) || isVariable && !inSelector && !shape.IsContext(object.Type())
			}
		case *ast.BasicLit:
			old, _ := strconv.Unquote(n.Value)
			if n.Kind != token.STRING || old == "err" || old == "error" {
				break
			}
			verbs := verb.FindAllString(old, -1)
			foreign, hasMessage = foreign || hasMessage || len(verbs) > 1, true
			message := m.message
			if len(verbs) == 1 {
				message += ": " + verbs[0]
			} else if trimmed := strings.TrimRight(old, ": "); trimmed != old {
				message += old[len(trimmed):]
			}
			replace(n, strconv.Quote(message))
		}
		return true
	})
	return string(edit.Apply(m.Content[m.offset(from):m.offset(to)], edits)), mentionsError && !foreign
}

package wiring

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/conversion"
	"github.com/resilgen/resilgen/generator/internal/outbound"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// place is an expression whose value is to be wrapped.
type place struct {
	location
	target *target
	// after is set if the expression is a variable, which is assigned its own wrapper at this position.
	after token.Pos
	// statement is the one that the new lines go next to.
	statement location
	// problem says why the place cannot be edited, or is empty.
	problem string
	// origin tells the clients behind one interface apart, as far as the source does.
	origin string
	// decorator says that the value holds another of the same interface.
	decorator bool
}

func (pl place) expr() ast.Expr { return pl.node().(ast.Expr) }

// position returns where the new lines go. That is just before the statement, which may open a scope of its own.
func (pl place) position() token.Pos { return cmp.Or(pl.after, pl.statement.node().Pos()-1) }

// places returns where a target's wrapper has to be made.
func (p *program) places(t *target) []place {
	var found []place
	for _, f := range p.files {
		for _, site := range conversion.Find(f.pkg.Info, f.Syntax) {
			if t.stands(site.To) && p.sends(t, site.From) {
				found = append(found, p.settle(place{location: f.locate(site.Expr), target: t, origin: site.From.String() + " " + p.editor(f).text(site.Expr), decorator: t.isDecorator(site.From)}, site.Result)...)
			}
		}
		found = append(found, p.madeByOthers(t, f)...)
	}
	if found == nil {
		found = p.injected(t)
	}
	// Where a decorator makes calls of its own, its wrapper guards those of what it decorates too.
	decorated := slices.DeleteFunc(slices.Clone(found), func(pl place) bool { return !pl.decorator })
	if len(decorated) > 0 {
		found = decorated
	}
	var distinct []place
	for _, pl := range found {
		if !slices.ContainsFunc(distinct, func(other place) bool { return other.node() == pl.node() }) && !t.isBehindWrapper(pl) {
			distinct = append(distinct, pl)
		}
	}
	return distinct
}

func (f *file) locate(n ast.Node) location {
	path, _ := astutil.PathEnclosingInterval(f.Syntax, n.Pos(), n.End())
	slices.Reverse(path)
	return location{f, path[:slices.Index(path, n)+1]}
}

// stands reports whether the target's wrapper is to stand where a value of this interface does.
func (t *target) stands(iface types.Type) bool {
	return slices.ContainsFunc(t.Interfaces, func(known types.Type) bool { return types.Identical(known, iface) })
}

// sends reports whether a value of some type is one that the target is there to guard, and not a fake or a wrapper.
func (p *program) sends(t *target, from types.Type) bool {
	if t.stands(from) || !types.AssignableTo(from, t.Client.Interface.Type()) ||
		slices.ContainsFunc(p.targets, func(other *target) bool { return types.Identical(other.Client.Interface.Type(), from) }) {
		return false
	}
	if types.IsInterface(from) {
		return true
	}
	for _, m := range t.Client.Methods {
		found, _, _ := types.LookupFieldOrMethod(from, true, m.Func.Pkg(), m.Name)
		if method, ok := found.(*types.Func); ok {
			if _, isOutbound := outbound.Of(method, from); isOutbound || t.Methods[method.Origin()] {
				return true
			}
		}
	}
	// The user has annotated an interface behind which the audit sees no call.
	return len(t.Methods) == 0 && !t.isDecorator(from)
}

// isDecorator reports whether a struct holds another value of the target's interface.
func (t *target) isDecorator(from types.Type) bool {
	if name := outbound.TypeName(from); name != nil {
		if fields, ok := name.Type().Underlying().(*types.Struct); ok {
			return slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool { return t.stands(field.Type()) })
		}
	}
	return false
}

// isBehindWrapper reports whether the place is in a guarded method, as where a store hands its transaction to a callback.
func (t *target) isBehindWrapper(pl place) bool {
	fn := pl.functionObject()
	if fn == nil || fn.Signature().Recv() == nil || !types.AssignableTo(fn.Signature().Recv().Type(), t.Client.Interface.Type()) {
		return false
	}
	for _, m := range t.Client.Methods {
		if m.Name == fn.Name() {
			return m.Guarded() && !slices.ContainsFunc(m.Shape.Values, t.stands)
		}
	}
	return true // a helper of those methods
}

// madeByOthers returns the calls in f that get the interface from generated code or from a library, as NewHealthClient gives it.
func (p *program) madeByOthers(t *target, f *file) (found []place) {
	for n := range ast.Preorder(f.Syntax) {
		call, ok := n.(*ast.CallExpr)
		if !ok || f.generated {
			continue
		}
		fn := typeutil.StaticCallee(f.pkg.Info, call)
		if at, declared := p.declared[fn]; fn == nil || declared && !at.file.generated {
			continue
		}
		for i := range fn.Signature().Results().Len() {
			if result := fn.Signature().Results().At(i).Type(); t.stands(result) && types.AssignableTo(result, t.Client.Interface.Type()) {
				found = append(found, p.settle(place{location: f.locate(call), target: t, origin: p.editor(f).text(call)}, i)...)
			}
		}
	}
	return found
}

// injected returns the parameters through which a container, such as fx, hands out the interface.
func (p *program) injected(t *target) (found []place) {
	for _, f := range p.files {
		for _, decl := range f.Syntax.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok || decl.Recv != nil {
				continue
			}
			fn, ok := f.pkg.Info.Defs[decl.Name].(*types.Func)
			if !ok || !slices.ContainsFunc(p.uses[fn], func(use location) bool { _, called := use.call(); return !called }) {
				continue
			}
			for param := range fn.Signature().Params().Variables() {
				if pl, ok := p.atParameter(t, param); ok {
					found = append(found, pl)
				}
			}
		}
	}
	return found
}

// atParameter returns the place at the start of a function where its parameter is wrapped.
func (p *program) atParameter(t *target, param *types.Var) (place, bool) {
	at, ok := p.declared[param]
	if !ok || param.Kind() != types.ParamVar || param.Name() == "_" || !t.stands(param.Type()) ||
		at.file.generated || at.inLiteral() || at.function() == nil || at.function().Body == nil || !p.canName(at.file.pkg, t) {
		return place{}, false
	}
	body := at.function().Body
	return place{location: at, target: t, after: body.Lbrace + 1, statement: at.file.locate(body)}, true
}

// settle moves a place to where the edit is possible and reads best. Result says which of the expression's values is meant.
func (p *program) settle(pl place, result int) []place {
	t := pl.target
	if pl.file.generated || !p.canName(pl.file.pkg, t) {
		// An injector's output would be written over, so the function that it gives the value to does the wrapping.
		if inside, ok := p.atParameter(t, destination(pl.location)); ok {
			return []place{inside}
		}
		if callers := p.lift(pl); callers != nil {
			return callers
		}
		if pl.problem = "package " + pl.file.pkg.Name + " cannot refer to " + t.names().Constructor; !pl.file.generated {
			return []place{pl}
		}
		if fn := pl.functionObject(); fn == nil || slices.ContainsFunc(slices.Collect(fn.Signature().Results().Variables()), func(v *types.Var) bool { return t.stands(v.Type()) }) {
			return nil // its callers are found by madeByOthers
		}
		pl.problem = "the file is generated"
		return []place{pl}
	}
	if callers := p.lift(pl); callers != nil {
		return callers
	}
	if _, isTuple := pl.file.pkg.Info.TypeOf(pl.expr()).(*types.Tuple); isTuple {
		return []place{afterAssignment(pl, result)}
	}
	pl.statement, pl.problem = hoistTo(pl.location)
	return []place{pl}
}

// lift moves a place out of a constructor such as NewStore, to its calls. There the
// error can be handled, and the constructor's own tests keep the plain client.
func (p *program) lift(pl place) (callers []place) {
	fn := pl.functionObject()
	if fn == nil || pl.inLiteral() || !slices.ContainsFunc(pl.path, is[*ast.ReturnStmt]) {
		return nil
	}
	results := fn.Signature().Results()
	if made := results.At(0).Type(); !pl.target.stands(made) || !types.AssignableTo(made, pl.target.Client.Interface.Type()) ||
		results.Len() > 1 && (results.Len() > 2 || !shape.IsError(results.At(1).Type())) {
		return nil
	}
	calls, only := p.callsOf(fn)
	// One that chooses among implementations, may return none, or calls itself, is left to wrap the right one.
	returns := 0
	for n := range ast.Preorder(pl.function()) {
		if returned, ok := n.(*ast.ReturnStmt); ok && !returnsFailure(pl.file.pkg.Info, returned) {
			returns++
		}
	}
	if !only || returns != 1 || slices.ContainsFunc(calls, func(call location) bool { return call.functionObject() == fn }) {
		return nil
	}
	for _, call := range calls {
		callers = append(callers, p.settle(place{location: call, target: pl.target, origin: p.editor(call.file).text(call.node()), decorator: pl.decorator}, 0)...)
	}
	if slices.ContainsFunc(callers, func(caller place) bool { return caller.problem != "" }) {
		return nil
	}
	return callers
}

// returnsFailure recognises "return nil, err".
func returnsFailure(info *types.Info, statement *ast.ReturnStmt) bool {
	return len(statement.Results) == 2 && info.Types[statement.Results[0]].IsNil() && !info.Types[statement.Results[1]].IsNil()
}

// afterAssignment handles "client, err := open()": the variable gets its wrapper once the error has been checked.
func afterAssignment(pl place, result int) place {
	assignment, ok := pl.parent().(*ast.AssignStmt)
	var siblings []ast.Stmt
	if ok {
		siblings = statementsOf(pl.up().parent())
	}
	i := slices.Index(siblings, ast.Stmt(assignment))
	if i < 0 || i+1 == len(siblings) || !is[*ast.IfStmt](siblings[i+1]) {
		pl.problem = "it is one of a call's several results, and no check of the error follows"
		return pl
	}
	pl.statement, pl.after = pl.file.locate(siblings[i+1]), siblings[i+1].End()
	pl.location = pl.file.locate(assignment.Lhs[result])
	return pl
}

func statementsOf(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return n.List
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	}
	return nil
}

// hoistTo returns the statement before which the expression at l can be evaluated instead, or says why there is none.
func hoistTo(l location) (statement location, problem string) {
	const conditional = "it is not evaluated exactly once with its statement"
	expr := l.node()
	for ; len(l.path) > 2; l = l.up() {
		if child, ok := l.node().(ast.Stmt); ok && slices.Contains(statementsOf(l.parent()), child) {
			break
		}
		switch parent := l.parent().(type) {
		case *ast.BinaryExpr:
			if parent.Y == l.node() && (parent.Op == token.LAND || parent.Op == token.LOR) {
				problem = conditional
			}
		case *ast.IfStmt:
			if parent.Init != nil && parent.Init != l.node() || parent.Else == l.node() {
				problem = conditional
			}
		case *ast.ForStmt, *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt:
			problem = conditional
		}
	}
	if len(l.path) <= 2 {
		return l, "it is outside any function, where the error cannot be handled"
	}
	for n := range ast.Preorder(expr) {
		name, _ := n.(*ast.Ident)
		if object := l.file.pkg.Info.Uses[name]; object != nil && l.node().Pos() <= object.Pos() && object.Pos() < expr.Pos() {
			problem = cmp.Or(problem, "it uses "+name.Name+", which its own statement declares")
		}
	}
	return l, problem
}

package wiring

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// holder is a field or a parameter that is declared with a concrete client's type, such as *sql.DB.
type holder struct {
	at       location // of its name
	typeExpr ast.Expr
	// feeds are the variables that its value is passed on to.
	feeds []*types.Var
}

// retype gives the interface's type to the holders that a target's direct calls are made on, and to the
// parameters that only pass the client on to those. The client then becomes the interface near where it is made.
func (p *program) retype(t *target) {
	if t.refused != "" {
		return
	}
	needed := make(map[*types.Var]bool)
	for _, call := range t.Direct {
		if selector, ok := ast.Unparen(call.Expr.Fun).(*ast.SelectorExpr); ok {
			if v := variableOf(call.Package.Info, selector.X); v != nil && types.AssignableTo(v.Type(), t.Client.Interface.Type()) {
				needed[v] = true
			}
		}
	}
	if len(needed) == 0 {
		return
	}
	holders := make(map[*types.Var]*holder)
	for object, at := range p.declared {
		if v, ok := object.(*types.Var); ok && !types.IsInterface(v.Type()) && types.AssignableTo(v.Type(), t.Client.Interface.Type()) {
			if h := p.holderAt(t, v, at); h != nil {
				holders[v] = h
			}
		}
	}
	// One that feeds a variable which keeps the concrete type has to keep it too.
	for count := -1; count != len(holders); {
		count = len(holders)
		maps.DeleteFunc(holders, func(_ *types.Var, h *holder) bool {
			return slices.ContainsFunc(h.feeds, func(v *types.Var) bool { return holders[v] == nil })
		})
	}
	for count := -1; count != len(needed); {
		count = len(needed)
		for v, h := range holders {
			if slices.ContainsFunc(h.feeds, func(fed *types.Var) bool { return needed[fed] }) {
				needed[v] = true
			}
		}
	}
	home := t.Client.Package
	for v, h := range holders {
		if needed[v] && !slices.ContainsFunc(h.feeds, func(fed *types.Var) bool { return !needed[fed] }) {
			e := p.editor(h.at.file)
			e.replace(h.typeExpr, e.qualifier(home.Path, home.Name, h.at.path[1].Pos())+t.Client.Interface.Name())
		}
	}
}

// holderAt returns nil unless v is declared by itself, and all that is done with it can be done with the interface.
func (p *program) holderAt(t *target, v *types.Var, at location) *holder {
	field, ok := at.parent().(*ast.Field)
	if !ok || len(field.Names) != 1 || at.file.generated || !p.canName(at.file.pkg, t) || !p.mayChangeType(v, field, at) {
		return nil
	}
	h := &holder{at: at, typeExpr: field.Type}
	for _, use := range p.uses[v] {
		use = use.qualified()
		switch parent := use.parent().(type) {
		case *ast.SelectorExpr:
			if method, _, _ := types.LookupFieldOrMethod(t.Client.Interface.Type(), false, nil, parent.Sel.Name); method != nil {
				continue
			}
		case *ast.KeyValueExpr:
			if parent.Key == use.node() && !use.file.generated {
				continue
			}
		}
		if fed := destination(use); fed != nil {
			h.feeds = append(h.feeds, fed)
		} else if !use.isAssigned() || use.file.generated {
			return nil
		}
	}
	return h
}

// mayChangeType reports false where a container that injects dependencies may go by the type, which no compiler checks.
func (p *program) mayChangeType(v *types.Var, field *ast.Field, at location) bool {
	if v.IsField() {
		fields := at.up().parent().(*ast.FieldList)
		embeds := slices.ContainsFunc(fields.List, func(f *ast.Field) bool { return f.Names == nil })
		return field.Tag == nil && (!v.Exported() || !embeds)
	}
	fn := at.functionObject()
	if fn == nil || !slices.Contains(at.function().Type.Params.List, field) {
		return false
	}
	_, onlyCalled := p.callsOf(fn)
	return onlyCalled
}

// destination returns the parameter, field or variable that the expression at l is put in, or nil.
func destination(l location) *types.Var {
	info, expr := l.file.pkg.Info, l.node().(ast.Expr)
	switch parent := l.parent().(type) {
	case *ast.CallExpr:
		if fn, i := typeutil.StaticCallee(info, parent), slices.Index(parent.Args, expr); fn != nil && i >= 0 && i < fn.Signature().Params().Len() {
			return fn.Signature().Params().At(i)
		}
	case *ast.KeyValueExpr:
		if parent.Value == expr {
			return variableOf(info, parent.Key)
		}
	case *ast.CompositeLit:
		if fields, ok := info.TypeOf(parent).Underlying().(*types.Struct); ok {
			return fields.Field(slices.Index(parent.Elts, expr))
		}
	case *ast.AssignStmt:
		if i := slices.Index(parent.Rhs, expr); i >= 0 {
			return variableOf(info, parent.Lhs[i])
		}
	}
	return nil
}

// variableOf returns the variable or field that e names, or nil.
func variableOf(info *types.Info, e ast.Expr) *types.Var {
	if selector, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		e = selector.Sel
	}
	name, _ := ast.Unparen(e).(*ast.Ident)
	v, _ := info.ObjectOf(name).(*types.Var)
	return v
}

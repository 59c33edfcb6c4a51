package wiring

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/audit"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/outbound"
)

// target is a wrapper to make.
type target struct{ *audit.Wiring }

func (t target) iface() types.Type { return t.Client.Interface.Type() }

// stands reports whether the target's wrapper is to stand where a value of this interface does.
func (t target) stands(iface types.Type) bool {
	return slices.ContainsFunc(t.Interfaces, func(known types.Type) bool { return types.Identical(known, iface) })
}

// place is an expression whose value is to be wrapped.
type place struct {
	location
	// from is the value's type, and to is the one that it is used as.
	from, to types.Type
	// result says which of a call's values is meant.
	result int
}

// places returns where a client becomes the target's interface, in hand-written code.
func (p *program) places(t target) (found []place) {
	for _, f := range p.files {
		if f.generated {
			continue
		}
		for _, site := range f.sites {
			if t.stands(site.To) && t.guards(site.From) {
				found = append(found, place{f.locate(site.Expr), site.From, site.To, site.Result})
			}
		}
		found = append(found, p.madeByOthers(t, f)...)
	}
	found = slices.DeleteFunc(found, t.isBehindWrapper)
	// Where a decorator makes calls of its own, its wrapper guards those of what it decorates too.
	if slices.ContainsFunc(found, t.isDecorator) {
		return slices.DeleteFunc(found, func(pl place) bool { return !t.isDecorator(pl) })
	}
	return found
}

// guards reports whether a value of some type is one that the target is there to guard, and not a fake.
func (t target) guards(from types.Type) bool {
	if t.stands(from) || !types.AssignableTo(from, t.iface()) {
		return false
	}
	if types.IsInterface(from) {
		return true
	}
	for _, m := range t.Client.Methods {
		if method := gotype.Method(from, m.Func.Pkg(), m.Name); method != nil {
			_, isOutbound := outbound.Of(method, from)
			if isOutbound || t.Methods[method.Origin()] {
				return true
			}
		}
	}
	// The user has annotated an interface behind which the audit sees no call.
	return len(t.Methods) == 0 && !t.isDecorator(place{from: from})
}

// isDecorator reports whether the value is a struct that holds another of the target's interface.
func (t target) isDecorator(pl place) bool {
	name := gotype.Name(pl.from)
	if name == nil {
		return false
	}
	fields, ok := name.Type().Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool { return t.stands(field.Type()) })
}

// isBehindWrapper reports whether the place is in a guarded method, as where a store hands its transaction to a callback.
func (t target) isBehindWrapper(pl place) bool {
	fn := pl.function()
	if fn == nil || fn.Signature().Recv() == nil || !types.AssignableTo(fn.Signature().Recv().Type(), t.iface()) {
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
func (p *program) madeByOthers(t target, f *file) (found []place) {
	for cursor := range f.root.Preorder((*ast.CallExpr)(nil)) {
		fn := typeutil.StaticCallee(f.pkg.Info, cursor.Node().(*ast.CallExpr))
		at, declared := p.declared[fn]
		if fn == nil || declared && !at.file.generated {
			continue
		}
		for i := range fn.Signature().Results().Len() {
			made := fn.Signature().Results().At(i).Type()
			if t.stands(made) && types.AssignableTo(made, t.iface()) {
				found = append(found, place{location{cursor, f}, made, made, i})
			}
		}
	}
	return found
}

// receivers returns the concrete clients that the target's calls are made on, each once for a file.
func (p *program) receivers(t target) (found []place) {
	for _, call := range t.Direct {
		selector, ok := ast.Unparen(call.Expr.Fun).(*ast.SelectorExpr)
		i := slices.IndexFunc(p.files, func(f *file) bool { return f.Syntax.FileStart <= call.Expr.Pos() && call.Expr.Pos() < f.Syntax.FileEnd })
		if !ok || i < 0 || call.Package.Info.Selections[selector] == nil {
			continue
		}
		pl := place{location: p.files[i].locate(selector.X), from: call.Package.Info.TypeOf(selector.X), to: t.iface()}
		isListed := slices.ContainsFunc(found, func(other place) bool {
			return other.file == pl.file && types.ExprString(other.expr()) == types.ExprString(selector.X)
		})
		if !isListed {
			found = append(found, pl)
		}
	}
	return found
}

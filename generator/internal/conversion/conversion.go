// Package conversion finds the places where a value becomes an interface. They
// are where init --wire puts a wrapper, and where a drill puts its faults.
//
// It takes one type-checked file, and gives a [Site] for each such place, in the order of the source.
// It knows nothing of annotations, and does not judge whether a place is safe to edit.
package conversion

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// Site is a place where a value is given an interface type that it did not have.
type Site struct {
	Expr ast.Expr
	// Result says which of Expr's values it is, and Results how many Expr has.
	// Only a call has more than one.
	Result, Results int
	From, To        types.Type
	// Path is the nodes that hold Expr, from the file inwards.
	Path []ast.Node
}

// Find returns a file's sites in the order of the source: arguments, elements of
// literals, assignments, returns, sends and written conversions. It leaves out
// nil, and what is assigned to the blank identifier only to assert a type.
func Find(info *types.Info, file *ast.File) []Site {
	return slices.DeleteFunc(FindAll(info, file), func(site Site) bool { return site.To.Underlying().(*types.Interface).NumMethods() == 0 })
}

// FindAll is like [Find], but also returns the sites whose interface has no methods, such as any.
func FindAll(info *types.Info, file *ast.File) []Site {
	f := finder{info: info}
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		f.path = append(stack, n)
		f.visit(n)
		return true
	})
	slices.SortStableFunc(f.sites, func(a, b Site) int { return int(a.Expr.Pos() - b.Expr.Pos()) })
	return f.sites
}

type finder struct {
	info  *types.Info
	path  []ast.Node
	sites []Site
}

func (f *finder) visit(n ast.Node) {
	switch n := n.(type) {
	case *ast.CallExpr:
		f.call(n)
	case *ast.CompositeLit:
		f.literal(n)
	case *ast.AssignStmt:
		if n.Tok == token.ASSIGN || n.Tok == token.DEFINE {
			f.pair(n.Rhs, func(i int) types.Type { return f.typeOfTarget(n.Lhs[i]) })
		}
	case *ast.ValueSpec:
		f.pair(n.Values, func(i int) types.Type { return f.typeOfTarget(n.Names[i]) })
	case *ast.ReturnStmt:
		if signature := Signature(f.info, f.path); signature != nil {
			f.pair(n.Results, func(i int) types.Type { return typeAt(signature.Results(), i) })
		}
	case *ast.SendStmt:
		if channel, ok := gotype.Underlying(f.info.TypeOf(n.Chan)).(*types.Chan); ok {
			f.single(n.Value, channel.Elem())
		}
	}
}

func (f *finder) call(call *ast.CallExpr) {
	callee := f.info.Types[call.Fun]
	if callee.IsType() && len(call.Args) == 1 {
		f.single(call.Args[0], callee.Type)
		return
	}
	signature, ok := gotype.Underlying(callee.Type).(*types.Signature)
	if !ok {
		return
	}
	last := signature.Params().Len() - 1
	f.pair(call.Args, func(i int) types.Type {
		if !signature.Variadic() || i < last {
			return typeAt(signature.Params(), i)
		}
		if rest, ok := signature.Params().At(last).Type().(*types.Slice); ok && !call.Ellipsis.IsValid() {
			return rest.Elem()
		}
		return nil
	})
}

func (f *finder) literal(literal *ast.CompositeLit) {
	t := gotype.Underlying(f.info.TypeOf(literal))
	if pointer, ok := t.(*types.Pointer); ok { // an element of []*T may leave &T out
		t = pointer.Elem().Underlying()
	}
	for i, element := range literal.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		if keyed {
			element = pair.Value
		}
		switch t := t.(type) {
		case *types.Struct:
			if keyed {
				f.single(element, f.info.TypeOf(pair.Key))
			} else if i < t.NumFields() {
				f.single(element, t.Field(i).Type())
			}
		case interface{ Elem() types.Type }:
			f.single(element, t.Elem())
		}
	}
}

// pair matches values with the types that they are given. One call may supply all of them.
func (f *finder) pair(values []ast.Expr, to func(i int) types.Type) {
	for i, value := range values {
		tuple, isTuple := f.info.TypeOf(value).(*types.Tuple)
		if !isTuple {
			f.single(value, to(i))
		} else if _, isCall := ast.Unparen(value).(*ast.CallExpr); isCall {
			for j := range tuple.Len() {
				f.add(Site{Expr: value, Result: j, Results: tuple.Len(), From: tuple.At(j).Type(), To: to(j)})
			}
		}
	}
}

func (f *finder) single(value ast.Expr, to types.Type) {
	if !f.info.Types[value].IsNil() {
		f.add(Site{Expr: value, Results: 1, From: f.info.TypeOf(value), To: to})
	}
}

func (f *finder) add(site Site) {
	_, ok := gotype.Underlying(site.To).(*types.Interface)
	if _, isParam := site.To.(*types.TypeParam); !ok || isParam || site.From == nil || types.Identical(site.From, site.To) {
		return
	}
	site.Path = slices.Clone(f.path)
	f.sites = append(f.sites, site)
}

func (f *finder) typeOfTarget(target ast.Expr) types.Type {
	if name, ok := target.(*ast.Ident); ok && name.Name == "_" {
		return nil
	}
	return f.info.TypeOf(target)
}

// Signature returns that of the innermost function on a path, or nil.
func Signature(info *types.Info, path []ast.Node) *types.Signature {
	for _, n := range slices.Backward(path) {
		switch n := n.(type) {
		case *ast.FuncLit:
			signature, _ := info.TypeOf(n).(*types.Signature)
			return signature
		case *ast.FuncDecl:
			signature, _ := info.TypeOf(n.Name).(*types.Signature)
			return signature
		}
	}
	return nil
}

// typeAt allows for code that does not compile, whose counts may differ.
func typeAt(tuple *types.Tuple, i int) types.Type {
	if i >= tuple.Len() {
		return nil
	}
	return tuple.At(i).Type()
}

package drill

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// Tests often leave out what only a failure needs, such as a logger. This file
// tells a nil that was there before the fault from one that the fault has caused.

// leftUnset returns the field or global that is to blame for a nil dereference at
// pos, if nothing on that line can have come from a failure of m on one of the ways.
func (s *source) leftUnset(pos token.Position, m *model.Method, ways [][]string) (blamed string) {
	file := s.files[pos.Filename]
	decl, info := s.funcAt(file, pos.Line), file.pkg.TypesInfo
	if decl == nil {
		return ""
	}
	affected := s.affectedBy(m, ways)
	for n := range ast.Preorder(decl.Body) {
		e, ok := n.(ast.Expr)
		if !ok || s.fset.Position(e.Pos()).Line > pos.Line || s.fset.Position(e.End()).Line < pos.Line {
			continue
		}
		if name, ok := e.(*ast.Ident); ok && (affected.types[typeKey(info.TypeOf(e))] || affected.variables[variableKey(info.Uses[name])]) {
			return ""
		}
		used := dereferenced(info, e)
		if used == nil || shape.IsError(info.TypeOf(used)) {
			continue
		}
		root := rootOf(info, used)
		switch _, isField := used.(*ast.SelectorExpr); {
		case root == nil, root.Kind() == types.LocalVar, root.Kind() == types.ResultVar:
			return ""
		case blamed == "" && (isField || root.Kind() == types.PackageVar):
			blamed = types.ExprString(used)
		}
	}
	return blamed
}

// dereferenced returns the operand of e that makes it panic by being nil, or nil.
func dereferenced(info *types.Info, e ast.Expr) (operand ast.Expr) {
	switch e := e.(type) {
	case *ast.SelectorExpr:
		operand = e.X
	case *ast.StarExpr:
		operand = e.X
	case *ast.CallExpr:
		if rootOf(info, e.Fun) != nil {
			return e.Fun
		}
	}
	if value := info.Types[operand]; value.IsValue() && typeKey(value.Type) != "" {
		return operand
	}
	return nil
}

// rootOf returns v if e is a variable v, or v.a.b for fields a and b.
func rootOf(info *types.Info, e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := info.Uses[e].(*types.Var)
		return v
	case *ast.SelectorExpr:
		if v := rootOf(info, e.Sel); v == nil || !v.IsField() {
			return v
		}
		return rootOf(info, e.X)
	}
	return nil
}

// affected is what a failure may leave nil. It goes by names, since a package is checked again for its tests.
type affected struct{ types, variables map[string]bool }

// affectedBy returns all that m and its callers return, and what those assign.
func (s *source) affectedBy(m *model.Method, ways [][]string) affected {
	a := affected{make(map[string]bool), make(map[string]bool)}
	seen := make(map[types.Type]bool)
	a.addType(m.Func.Signature().Results(), seen)
	for _, place := range slices.Concat(ways...) {
		file, line := s.locate(place)
		if file == nil || file.isTest() {
			continue
		}
		decl, info := s.funcAt(file, line), file.pkg.TypesInfo
		if decl == nil {
			continue
		}
		a.addType(info.Defs[decl.Name].(*types.Func).Signature().Results(), seen)
		for n := range ast.Preorder(decl) {
			var targets []ast.Expr
			switch n := n.(type) {
			case *ast.AssignStmt:
				targets = n.Lhs
			case *ast.KeyValueExpr:
				targets = []ast.Expr{n.Key}
			}
			for _, target := range targets {
				if selector, ok := target.(*ast.SelectorExpr); ok {
					target = selector.Sel
				}
				if name, ok := target.(*ast.Ident); ok && info.Uses[name] != nil && !shape.IsError(info.TypeOf(name)) {
					a.variables[variableKey(info.Uses[name])] = true
				}
			}
		}
	}
	return a
}

func (a affected) addType(t types.Type, seen map[types.Type]bool) {
	if seen[t] || shape.IsError(t) {
		return
	}
	seen[t] = true
	if key := typeKey(t); key != "" {
		a.types[key] = true
	}
	var parts []*types.Var
	switch t := t.Underlying().(type) {
	case *types.Tuple:
		parts = slices.Collect(t.Variables())
	case *types.Struct:
		parts = slices.Collect(t.Fields())
	case interface{ Elem() types.Type }:
		a.addType(t.Elem(), seen)
	}
	for _, part := range parts {
		a.addType(part.Type(), seen)
	}
}

// typeKey names a pointer or an interface, and is empty for other types.
func typeKey(t types.Type) string {
	if t != nil {
		if _, isPointer := t.Underlying().(*types.Pointer); isPointer || types.IsInterface(t) {
			return types.Unalias(t).String()
		}
	}
	return ""
}

func variableKey(object types.Object) string {
	if object == nil {
		return ""
	}
	return object.String()
}

// funcAt returns the function with a body that holds a line, or nil.
func (s *source) funcAt(file *sourceFile, line int) *ast.FuncDecl {
	for _, decl := range file.syntax.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil && s.fset.Position(decl.Pos()).Line <= line && line <= s.fset.Position(decl.End()).Line {
			return decl
		}
	}
	return nil
}

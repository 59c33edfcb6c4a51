package load

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/scan"
)

// withStubs returns f's syntax plus a stand-in for each wrapper and its
// constructor, so that code which mentions them has types.
func withStubs(f *File, declared map[string]token.Pos) *ast.File {
	syntax := *f.Syntax
	syntax.Decls = slices.Clip(syntax.Decls)
	for _, t := range f.Types {
		names := scan.GeneratedNames(t.Spec.Name.Name)
		if _, taken := declared[names.Wrapper]; taken || t.Profile() != nil {
			continue
		}
		s := stub{t.Spec}
		syntax.Decls = append(syntax.Decls, s.wrapper(names))
		if _, taken := declared[names.Constructor]; !taken {
			syntax.Decls = append(syntax.Decls, s.constructor(names))
		}
	}
	return &syntax
}

// stub builds declarations at the position of an interface.
type stub struct{ iface *ast.TypeSpec }

func (s stub) ident(name string) *ast.Ident {
	return &ast.Ident{Name: name, NamePos: s.iface.Name.Pos()}
}

// instance returns a type's name, with the interface's type parameters as its arguments.
func (s stub) instance(name string) ast.Expr {
	if s.iface.TypeParams == nil {
		return s.ident(name)
	}
	instance := &ast.IndexListExpr{X: s.ident(name), Lbrack: s.iface.Name.Pos(), Rbrack: s.iface.Name.Pos()}
	for _, field := range s.iface.TypeParams.List {
		for _, param := range field.Names {
			instance.Indices = append(instance.Indices, &ast.Ident{Name: param.Name, NamePos: s.iface.Type.Pos()})
		}
	}
	return instance
}

func fieldsOf(types ...ast.Expr) *ast.FieldList {
	list := new(ast.FieldList)
	for _, t := range types {
		list.List = append(list.List, &ast.Field{Type: t})
	}
	return list
}

// wrapper is "type ResilientX struct{ X }".
func (s stub) wrapper(names scan.Names) ast.Decl {
	at := s.iface.Name.Pos()
	return &ast.GenDecl{Tok: token.TYPE, TokPos: at, Specs: []ast.Spec{&ast.TypeSpec{
		Name: s.ident(names.Wrapper), TypeParams: s.iface.TypeParams,
		Type: &ast.StructType{Struct: at, Fields: fieldsOf(s.instance(s.iface.Name.Name))},
	}}}
}

// constructor is "func NewResilientX(any, X, ...any) (*ResilientX, error) { for {} }".
func (s stub) constructor(names scan.Names) ast.Decl {
	at := s.iface.Name.Pos()
	anything := func() ast.Expr { return &ast.InterfaceType{Interface: at, Methods: fieldsOf()} }
	block := func(body ...ast.Stmt) *ast.BlockStmt {
		return &ast.BlockStmt{Lbrace: at, List: body, Rbrace: s.iface.End()}
	}
	return &ast.FuncDecl{Name: s.ident(names.Constructor), Body: block(&ast.ForStmt{For: at, Body: block()}), Type: &ast.FuncType{
		Func: at, TypeParams: s.iface.TypeParams,
		Params:  fieldsOf(anything(), s.instance(s.iface.Name.Name), &ast.Ellipsis{Ellipsis: at, Elt: anything()}),
		Results: fieldsOf(&ast.StarExpr{Star: at, X: s.instance(names.Wrapper)}, s.ident("error")),
	}}
}

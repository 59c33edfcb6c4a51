package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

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
		s := stub{t.Spec, guardPackage(f.Syntax, t.Spec)}
		syntax.Decls = append(syntax.Decls, s.wrapper(names))
		if _, taken := declared[names.Constructor]; !taken {
			syntax.Decls = append(syntax.Decls, s.constructor(names))
		}
	}
	return &syntax
}

// stub builds declarations at the position of an interface.
type stub struct {
	iface *ast.TypeSpec
	guard string // what the file calls the package whose Guard the constructor returns; empty for a wrapper
}

// guardPackage returns the qualifier of the runtime's Connection that an interface embeds, or "".
func guardPackage(file *ast.File, iface *ast.TypeSpec) string {
	for _, embedded := range scan.Embedded(iface) {
		selector, ok := embedded.(*ast.SelectorExpr)
		if !ok || selector.Sel.Name != "Connection" {
			continue
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // the file has been parsed
			name, inRuntime := strings.CutPrefix(imported, RuntimeRoot)
			if spec.Name != nil {
				name = spec.Name.Name
			}
			if inRuntime && name == types.ExprString(selector.X) {
				return name
			}
		}
	}
	return ""
}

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

// constructor is "func NewResilientX(any, X, ...any) (*ResilientX, error) { for {} }", or
// for a connection "func NewResilientX(any, ...any) (*resilsql.Guard, error) { for {} }".
func (s stub) constructor(names scan.Names) ast.Decl {
	at := s.iface.Name.Pos()
	anything := func() ast.Expr { return &ast.InterfaceType{Interface: at, Methods: fieldsOf()} }
	block := func(body ...ast.Stmt) *ast.BlockStmt {
		return &ast.BlockStmt{Lbrace: at, List: body, Rbrace: s.iface.End()}
	}
	options := &ast.Ellipsis{Ellipsis: at, Elt: anything()}
	params, result := fieldsOf(anything(), s.instance(s.iface.Name.Name), options), s.instance(names.Wrapper)
	if s.guard != "" {
		params, result = fieldsOf(anything(), options), &ast.SelectorExpr{X: s.ident(s.guard), Sel: s.ident("Guard")}
	}
	return &ast.FuncDecl{Name: s.ident(names.Constructor), Body: block(&ast.ForStmt{For: at, Body: block()}), Type: &ast.FuncType{
		Func: at, TypeParams: s.iface.TypeParams,
		Params:  params,
		Results: fieldsOf(&ast.StarExpr{Star: at, X: result}, s.ident("error")),
	}}
}

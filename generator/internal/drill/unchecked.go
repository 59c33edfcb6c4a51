package drill

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/shape"
)

// Tests often go on after an error, and hand the code the nil that came with it. This file tells when one may have.

// uncheckedResult returns the variable that a test on the stack has passed to the code,
// if that came with an error from an earlier call on one of the ways to the fault.
func (s *source) uncheckedResult(stack []frame, ways [][]string) string {
	places := slices.Concat(ways...)
	for _, f := range stack {
		file := s.files[f.path]
		if file == nil || !file.isTest() {
			continue
		}
		metFault := func(e ast.Expr) bool {
			call, ok := e.(*ast.CallExpr)
			if !ok {
				return false
			}
			signature, _ := file.pkg.TypesInfo.TypeOf(call.Fun).Underlying().(*types.Signature)
			return signature != nil && shape.ReturnsError(signature) && slices.ContainsFunc(places, func(place string) bool {
				caller, line := s.locate(place)
				return caller == file && line == s.fset.Position(call.Lparen).Line
			})
		}
		results := resultSet{info: file.pkg.TypesInfo, variables: make(map[types.Object]bool)}
		for n := range ast.Preorder(file.syntax) {
			switch n := n.(type) {
			case *ast.AssignStmt:
				if s.fset.Position(n.End()).Line < f.line && (metFault(n.Rhs[0]) || results.usedIn(n.Rhs[0]) != "") {
					results.add(n.Lhs)
				}
			case *ast.CallExpr:
				if s.fset.Position(n.Lparen).Line == f.line && results.usedIn(n) != "" {
					return results.usedIn(n)
				}
			}
		}
	}
	return ""
}

// resultSet is the variables that hold what a failed call has returned beside its error, or were made from that.
type resultSet struct {
	info      *types.Info
	variables map[types.Object]bool
}

func (r resultSet) add(targets []ast.Expr) {
	for _, target := range targets {
		if name, ok := target.(*ast.Ident); ok && name.Name != "_" && !shape.IsError(r.info.TypeOf(name)) {
			r.variables[r.info.ObjectOf(name)] = true
		}
	}
}

// usedIn returns the name of one of the variables that e mentions, or "".
func (r resultSet) usedIn(e ast.Expr) string {
	for n := range ast.Preorder(e) {
		if name, ok := n.(*ast.Ident); ok && r.variables[r.info.Uses[name]] {
			return name.Name
		}
	}
	return ""
}

package chain

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// dropsContext reports whether the function could block, and never looks at the
// parameter that has its deadline.
func dropsContext(f *flow.Function, method *shape.Shape) bool {
	i := method.Context
	if i == shape.None {
		i = method.Request
	}
	param := f.Object.Signature().Params().At(i)
	used, blocks := false, false
	ast.PreorderStack(f.Decl.Body, nil, func(node ast.Node, _ []ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if blank, ok := node.Lhs[0].(*ast.Ident); ok && blank.Name == "_" && len(node.Lhs) == 1 {
				_, silenced := node.Rhs[0].(*ast.Ident) // "_ = ctx" is no use
				return !silenced
			}
		case *ast.Ident:
			used = used || f.Pkg.Info.Uses[node] == param
		case *ast.SendStmt, *ast.SelectStmt:
			blocks = true
		case *ast.UnaryExpr:
			blocks = blocks || node.Op == token.ARROW
		case *ast.ForStmt:
			blocks = blocks || node.Cond == nil
		case *ast.CallExpr:
			blocks = blocks || mayBlock(f, node)
		}
		return true
	})
	return blocks && !used
}

func mayBlock(f *flow.Function, expr *ast.CallExpr) bool {
	if kind := f.Pkg.Info.Types[expr.Fun]; kind.IsType() || kind.IsBuiltin() {
		return false
	}
	callee, ok := typeutil.Callee(f.Pkg.Info, expr).(*types.Func)
	return !ok || !shape.ReturnsPromptly(callee)
}

package chain

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/outbound"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// timing says when a function literal runs, as far as the code around it shows.
type timing uint8

const (
	never   timing = iota // it is stored or returned
	unknown               // it is handed to another function
	during                // the enclosing function waits for it
)

// waitedFor are the functions whose callers are known, or all but bound, to wait for what they are given.
var waitedFor = []string{"sync.WaitGroup.Go", "sync.Once.Do", "errgroup.Group.Go", "singleflight.Group.Do"}

func (f *function) timingOf(literal *ast.FuncLit, parent ast.Node) timing {
	switch parent := parent.(type) {
	case *ast.CallExpr:
		callee, _ := typeutil.Callee(f.info, parent).(*types.Func)
		if parent.Fun == literal || callee != nil && callee.Pkg() != nil && slices.Contains(waitedFor, outbound.FuncName(callee)) {
			return during
		}
		return unknown
	case *ast.AssignStmt:
		if i := slices.Index(parent.Rhs, ast.Expr(literal)); i >= 0 && len(parent.Lhs) == len(parent.Rhs) {
			if name, ok := parent.Lhs[i].(*ast.Ident); ok {
				return f.timingOfVariable(f.info.ObjectOf(name))
			}
		}
	}
	return never
}

func (f *function) timingOfVariable(variable types.Object) (found timing) {
	ast.PreorderStack(f.decl.Body, nil, func(node ast.Node, stack []ast.Node) bool {
		if expr, ok := node.(*ast.CallExpr); ok && variable != nil && typeutil.Callee(f.info, expr) == variable {
			if _, spawned := stack[len(stack)-1].(*ast.GoStmt); spawned {
				found = max(found, unknown)
			} else {
				found = during
			}
		}
		return true
	})
	return found
}

// inBackground reports whether the function may return without waiting for expr.
func (f *function) inBackground(expr *ast.CallExpr, stack []ast.Node) bool {
	for i, node := range stack {
		switch node := node.(type) {
		case *ast.GoStmt:
			if node.Call == expr || node.Call.Fun.Pos() <= expr.Pos() && expr.End() <= node.Call.Fun.End() {
				return true
			}
		case *ast.FuncLit:
			if f.timingOf(node, stack[i-1]) != during {
				return true
			}
		}
	}
	return false
}

// dropsContext reports whether the function could block, and never looks at the
// parameter that has its deadline.
func (f *function) dropsContext(method *shape.Shape) bool {
	i := method.Context
	if i == shape.None {
		i = method.Request
	}
	param := f.object.Signature().Params().At(i)
	used, blocks := false, false
	ast.PreorderStack(f.decl.Body, nil, func(node ast.Node, _ []ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if blank, ok := node.Lhs[0].(*ast.Ident); ok && blank.Name == "_" && len(node.Lhs) == 1 {
				_, silenced := node.Rhs[0].(*ast.Ident) // "_ = ctx" is no use
				return !silenced
			}
		case *ast.Ident:
			used = used || f.info.Uses[node] == param
		case *ast.SendStmt, *ast.SelectStmt:
			blocks = true
		case *ast.UnaryExpr:
			blocks = blocks || node.Op == token.ARROW
		case *ast.ForStmt:
			blocks = blocks || node.Cond == nil
		case *ast.CallExpr:
			blocks = blocks || f.mayBlock(node)
		}
		return true
	})
	return blocks && !used
}

// prompt are the packages that an in-memory implementation needs, none of which waits on the outside world.
var prompt = []string{"bytes", "cmp", "errors", "fmt", "maps", "math", "slices", "sort", "strconv", "strings", "sync/atomic", shape.GRPC + "/status"}

func (f *function) mayBlock(expr *ast.CallExpr) bool {
	if kind := f.info.Types[expr.Fun]; kind.IsType() || kind.IsBuiltin() {
		return false
	}
	callee, ok := typeutil.Callee(f.info, expr).(*types.Func)
	if !ok || callee.Pkg() == nil {
		return !ok
	}
	switch path := callee.Pkg().Path(); path {
	case "sync":
		return callee.Name() == "Wait"
	case "time":
		return callee.Name() == "Sleep"
	default:
		return !slices.Contains(prompt, path)
	}
}

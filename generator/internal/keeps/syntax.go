package keeps

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// This file has the questions about one function's syntax that do not depend on where the context has got to.

// nameOf returns "import/path.Func" or the name of a built-in for a call of one, and otherwise the name of the method.
func (b *Body) nameOf(call *ast.CallExpr) (function, method string) {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		if builtin, ok := b.Info.Uses[fun].(*types.Builtin); ok {
			return builtin.Name(), ""
		}
	case *ast.SelectorExpr:
		qualifier, _ := fun.X.(*ast.Ident)
		if pkg, ok := b.Info.Uses[qualifier].(*types.PkgName); ok {
			return pkg.Imported().Path() + "." + fun.Sel.Name, ""
		}
		return "", fun.Sel.Name
	}
	return "", ""
}

// receiverOf returns x for x.M(), or nil.
func receiverOf(call *ast.CallExpr) ast.Expr {
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		return selector.X
	}
	return nil
}

// root returns the variable that an expression is a part of, or nil, and whether it is all of it.
func (b *Body) root(expr ast.Expr) (variable *types.Var, whole bool) {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		variable, _ = b.Info.ObjectOf(expr).(*types.Var)
		return variable, true
	case *ast.SelectorExpr:
		variable, _ = b.root(expr.X)
	case *ast.IndexExpr:
		variable, _ = b.root(expr.X)
	case *ast.StarExpr:
		variable, _ = b.root(expr.X)
	}
	return variable, false
}

func (b *Body) isLocal(v *types.Var) bool { return b.Decl.Pos() <= v.Pos() && v.Pos() < b.Decl.End() }

// isContext reports whether an expression, or the first value of a call, is a context.
func (b *Body) isContext(expr ast.Expr) bool {
	t := b.Info.TypeOf(expr)
	if results, ok := t.(*types.Tuple); ok && results.Len() > 0 {
		t = results.At(0).Type()
	}
	return t != nil && types.Unalias(t).String() == "context.Context"
}

func (b *Body) isChannel(expr ast.Expr) bool {
	t := b.Info.TypeOf(expr)
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(*types.Chan)
	return ok
}

// deferred returns the calls that the function makes as it returns, those in a deferred literal included.
func (b *Body) deferred() (calls []*ast.CallExpr) {
	ast.Inspect(b.Decl.Body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.DeferStmt:
			calls = append(calls, node.Call)
			// A call under a condition, as in "if err != nil { cancel() }", is not always made.
			if literal, ok := node.Call.Fun.(*ast.FuncLit); ok {
				for _, statement := range literal.Body.List {
					if plain, ok := statement.(*ast.ExprStmt); ok {
						if call, ok := plain.X.(*ast.CallExpr); ok {
							calls = append(calls, call)
						}
					}
				}
			}
		}
		return true
	})
	return calls
}

// isCancelledOnReturn reports whether targets are a context and a cancel function that is deferred.
func (b *Body) isCancelledOnReturn(targets []ast.Expr) bool {
	return len(targets) == 2 && slices.ContainsFunc(b.deferred(), func(call *ast.CallExpr) bool { return b.sameVariable(call.Fun, targets[1]) })
}

func (b *Body) sameVariable(x, y ast.Expr) bool {
	first, firstWhole := b.root(x)
	second, secondWhole := b.root(y)
	return first != nil && first == second && firstWhole && secondWhole
}

// isStoppedOnReturn reports whether code receives from a local channel that the function closes.
func (b *Body) isStoppedOnReturn(code ast.Node) bool {
	for node := range ast.Preorder(b.Decl.Body) {
		call, ok := node.(*ast.CallExpr)
		if !ok || code.Pos() <= call.Pos() && call.Pos() < code.End() {
			continue
		}
		if name, _ := b.nameOf(call); name != "close" {
			continue
		}
		for inner := range ast.Preorder(code) {
			if receive, ok := inner.(*ast.UnaryExpr); ok && receive.Op == token.ARROW && b.sameVariable(receive.X, call.Args[0]) {
				return true
			}
		}
	}
	return false
}

// isStoppedLater reports whether the function calls the stop that it gets from a call of context.AfterFunc.
func (b *Body) isStoppedLater(afterFunc *ast.CallExpr) bool {
	var stop ast.Expr
	for node := range ast.Preorder(b.Decl.Body) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if node.Rhs[0] == afterFunc {
				stop = node.Lhs[0]
			}
		case *ast.CallExpr:
			if node.Fun == afterFunc || b.sameVariable(node.Fun, stop) {
				return true
			}
		}
	}
	return false
}

// runsOn reports whether code, or what it calls, loops without an end of its own or waits for a context's.
func (f *Finder) runsOn(in *Body, code ast.Node) bool {
	for node := range ast.Preorder(code) {
		switch node := node.(type) {
		case *ast.ForStmt:
			if node.Init == nil && node.Post == nil {
				return true
			}
		case *ast.RangeStmt:
			if ticks, ok := node.X.(*ast.SelectorExpr); ok && ticks.Sel.Name == "C" {
				return true
			}
		case *ast.BlockStmt:
			if slices.ContainsFunc(node.List, in.awaitsDone) {
				return true
			}
		case *ast.CallExpr:
			if callee := f.staticCallee(in, node); callee != nil && f.isEndless(callee) {
				return true
			}
		}
	}
	return false
}

func (f *Finder) isEndless(body *Body) bool {
	if _, known := f.endless[body.Decl]; !known {
		f.endless[body.Decl] = false // which is what a recursive call finds
		f.endless[body.Decl] = f.runsOn(body, body.Decl.Body)
	}
	return f.endless[body.Decl]
}

// awaitsDone recognises the statement <-ctx.Done().
func (b *Body) awaitsDone(statement ast.Stmt) bool {
	plain, ok := statement.(*ast.ExprStmt)
	if !ok {
		return false
	}
	receive, ok := plain.X.(*ast.UnaryExpr)
	return ok && b.isDone(receive.X)
}

// isDone recognises ctx.Done().
func (b *Body) isDone(expr ast.Expr) bool {
	call, ok := expr.(*ast.CallExpr)
	if !ok {
		return false
	}
	_, method := b.nameOf(call)
	return method == "Done"
}

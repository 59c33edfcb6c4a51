package chain

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// slot is a callback parameter of a guarded method.
type slot struct {
	method *model.Method
	index  int
}

// isReplayed reports whether the callback can run more than once. Without replay=, its first run ends the retries.
func (s slot) isReplayed() bool {
	return s.method.Policy.MaxAttempts() > 1 &&
		slices.ContainsFunc(s.method.Consumed, func(c shape.Consumed) bool { return c.Root == s.index && c.Kind == shape.Replayed })
}

// runsDuringCall is false where a result outlives the call, as a subscription does, and the callback may too.
func (s slot) runsDuringCall() bool { return len(s.method.Shape.Lasting) == 0 }

// callback is a function that is passed to a guarded method.
type callback struct {
	slot
	call call // of the function, as if by the one that passes it
}

// callbacksIn returns the callbacks that one call in f passes.
func (g *graph) callbacksIn(f *function, expr *ast.CallExpr) (found []callback) {
	for i, arg := range expr.Args {
		if t := f.info.TypeOf(arg); t == nil || !isFunction(t) {
			continue
		}
		for _, s := range g.slotsOf(f, expr, i, nil) {
			for _, c := range g.meaningsOf(f, arg, nil) {
				c.caller, c.pos, c.passes, c.background = f, arg.Pos(), true, !s.runsDuringCall()
				found = append(found, callback{s, c})
			}
		}
	}
	return found
}

func isFunction(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// slotsOf returns where argument i of a call ends up: in a guarded method, at once or through helpers that pass it on.
func (g *graph) slotsOf(f *function, expr *ast.CallExpr, i int, seen []*function) (slots []slot) {
	c, ok := g.classify(f, expr)
	switch {
	case ok && c.guarded != nil:
		return []slot{{c.guarded, min(i, c.guarded.Shape.Params().Len()-1)}}
	case c.callee == nil || c.callee.literal != nil || slices.Contains(seen, c.callee) || i >= c.callee.object.Signature().Params().Len():
		return nil
	}
	helper, param := c.callee, c.callee.object.Signature().Params().At(i)
	for node := range ast.Preorder(helper.decl.Body) {
		if inner, ok := node.(*ast.CallExpr); ok {
			for j, arg := range inner.Args {
				if helper.mentions(arg, param) {
					slots = append(slots, g.slotsOf(helper, inner, j, append(seen, helper))...)
				}
			}
		}
	}
	return slots
}

// mentions reports whether expr is the variable, or a literal that uses it.
func (f *function) mentions(expr ast.Expr, variable *types.Var) bool {
	if t := f.info.TypeOf(expr); t != nil && isFunction(t) {
		for node := range ast.Preorder(expr) {
			if name, ok := node.(*ast.Ident); ok && f.info.Uses[name] == variable {
				return true
			}
		}
	}
	return false
}

// meaningsOf returns the functions that an expression in f may stand for: a literal, a
// named function, a method value, or what a local variable or a function gives of those.
func (g *graph) meaningsOf(f *function, expr ast.Expr, seen []ast.Expr) (found []call) {
	if expr = ast.Unparen(expr); slices.Contains(seen, expr) {
		return nil
	}
	seen = append(seen, expr)
	switch expr := expr.(type) {
	case *ast.FuncLit:
		if g.literals[expr] == nil {
			g.literals[expr] = &function{object: f.object, decl: f.decl, literal: expr, info: f.info}
		}
		return []call{{callee: g.literals[expr]}}
	case *ast.CallExpr:
		if f.info.Types[expr.Fun].IsType() && len(expr.Args) == 1 {
			return g.meaningsOf(f, expr.Args[0], seen)
		}
		if maker, _ := g.classify(f, expr); maker.callee != nil {
			for _, returned := range maker.callee.returned() {
				found = append(found, g.meaningsOf(maker.callee, returned, seen)...)
			}
		}
		return found
	}
	asCall := &ast.CallExpr{Fun: expr}
	if variable, ok := typeutil.Callee(f.info, asCall).(*types.Var); ok {
		for _, assigned := range f.assignedTo(variable) {
			found = append(found, g.meaningsOf(f, assigned, seen)...)
		}
	} else if c, ok := g.classify(f, asCall); ok {
		found = append(found, c)
	}
	return found
}

func (f *function) returned() (results []ast.Expr) {
	ast.Inspect(f.body(), func(node ast.Node) bool {
		if statement, ok := node.(*ast.ReturnStmt); ok && len(statement.Results) == 1 {
			results = append(results, statement.Results[0])
		}
		_, isLiteral := node.(*ast.FuncLit)
		return !isLiteral
	})
	return results
}

func (f *function) assignedTo(variable *types.Var) (values []ast.Expr) {
	add := func(left ast.Expr, i int, right []ast.Expr) {
		if name, ok := left.(*ast.Ident); ok && f.info.ObjectOf(name) == variable && i < len(right) {
			values = append(values, right[i])
		}
	}
	for node := range ast.Preorder(f.decl.Body) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for i, left := range node.Lhs {
				add(left, i, node.Rhs)
			}
		case *ast.ValueSpec:
			for i, left := range node.Names {
				add(left, i, node.Values)
			}
		}
	}
	return values
}

// captured returns the calls that a literal makes through a variable of the function around it.
func (g *graph) captured(f *function, expr *ast.CallExpr) []call {
	variable, ok := typeutil.Callee(f.info, expr).(*types.Var)
	if !ok || f.literal == nil || variable.Pos() > f.literal.Pos() && variable.Pos() < f.literal.End() {
		return nil
	}
	calls := g.meaningsOf(f, expr.Fun, nil)
	for i := range calls {
		calls[i].caller, calls[i].pos = f, expr.Pos()
	}
	return calls
}

// checkCallbacks checks what is called from the callbacks that f passes to guarded methods.
func (c *checker) checkCallbacks(f *function) {
	for node := range ast.Preorder(f.decl.Body) {
		expr, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		for _, passed := range c.callbacksIn(f, expr) {
			paths := []path{nil}
			if passed.call.callee != nil {
				paths = c.reach(passed.call.callee)
			}
			for _, rest := range paths {
				if whole := append(path{passed.call}, rest...); whole.last().guarded != nil {
					c.checkNesting(passed.method, whole)
					if passed.isReplayed() {
						c.checkWrite(passed.method, whole)
					}
				}
			}
		}
	}
}

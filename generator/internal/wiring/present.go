package wiring

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// maxSteps bounds the search through variables and constructors, which may be recursive.
const maxSteps = 8

// isPresent reports whether the source shows that an expression is not nil. A nil
// client may mean "off" to the program, and a wrapper's constructor refuses it.
func (p *program) isPresent(l location, steps int) bool {
	info := l.file.pkg.Info
	if steps > maxSteps || info.TypeOf(l.expr()) == nil {
		return false
	}
	if _, isStruct := info.TypeOf(l.expr()).Underlying().(*types.Struct); isStruct {
		return true
	}
	switch expr := ast.Unparen(l.expr()).(type) {
	case *ast.CompositeLit, *ast.FuncLit:
		return true
	case *ast.UnaryExpr:
		return expr.Op == token.AND
	case *ast.Ident:
		return p.holdsValue(info.Uses[expr], steps)
	case *ast.SelectorExpr:
		// A library's own variable, such as http.DefaultClient.
		v, ok := info.Uses[expr.Sel].(*types.Var)
		return ok && v.Kind() == types.PackageVar && library.Declaring(v.Pkg().Path()) != nil && !p.isReassigned(v)
	case *ast.CallExpr:
		if info.Types[expr.Fun].IsType() {
			return p.isPresent(l.file.locate(expr.Args[0]), steps+1)
		}
		return p.makesValue(typeutil.Callee(info, expr), steps)
	}
	return false
}

// holdsValue reports whether a local variable is given a value that is not nil, and then keeps it.
func (p *program) holdsValue(object types.Object, steps int) bool {
	v, isVariable := object.(*types.Var)
	at, declared := p.declared[object]
	if !isVariable || !declared || v.Kind() != types.LocalVar || p.isReassigned(v) {
		return false
	}
	var values []ast.Expr
	switch parent := at.Parent().Node().(type) {
	case *ast.AssignStmt:
		if len(parent.Lhs) > len(parent.Rhs) {
			return at.ParentEdgeIndex() == 0 && leavesOnError(at.file, at.Parent()) && p.isPresent(at.file.locate(parent.Rhs[0]), steps+1)
		}
		values = parent.Rhs
	case *ast.ValueSpec:
		if len(parent.Names) == len(parent.Values) {
			values = parent.Values
		}
	}
	return values != nil && p.isPresent(at.file.locate(values[at.ParentEdgeIndex()]), steps+1)
}

// makesValue reports whether a function's first result is not nil, unless it returns an error.
func (p *program) makesValue(callee types.Object, steps int) bool {
	if builtin, ok := callee.(*types.Builtin); ok {
		return builtin.Name() == "new"
	}
	fn, ok := callee.(*types.Func)
	if !ok || fn.Pkg() == nil {
		return false
	}
	at, declared := p.declared[fn.Origin()]
	if !declared {
		return isLibraryConstructor(fn)
	}
	decl, ok := at.Parent().Node().(*ast.FuncDecl)
	if !ok || decl.Body == nil {
		return false
	}
	for cursor := range at.Parent().Preorder((*ast.ReturnStmt)(nil)) {
		here, results := location{cursor, at.file}, cursor.Node().(*ast.ReturnStmt).Results
		switch {
		case here.within((*ast.FuncLit)(nil)):
		case results == nil:
			return false
		case len(results) > 1 && shape.ReturnsError(fn.Signature()) && isFailure(here, results[len(results)-1]):
		case !p.isPresent(at.file.locate(results[0]), steps+1):
			return false
		}
	}
	return true
}

// isLibraryConstructor reports whether a function makes a client of a described library, or one
// that is generated for it. Its source is not loaded, but those give a client or an error.
func isLibraryConstructor(fn *types.Func) bool {
	if fn.Signature().Recv() != nil {
		return false
	}
	for method := range types.NewMethodSet(fn.Signature().Results().At(0).Type()).Methods() {
		if method.Obj().Pkg() == fn.Pkg() && library.Of(method.Obj().(*types.Func), nil) != nil {
			return true
		}
	}
	return library.Declaring(fn.Pkg().Path()) != nil
}

// isFailure reports whether an error that is returned at l is not nil: it is
// made there, is a package's variable, or has just been compared with nil.
func isFailure(l location, err ast.Expr) bool {
	info := l.file.pkg.Info
	if call, ok := err.(*ast.CallExpr); ok {
		fn := typeutil.StaticCallee(info, call)
		return fn != nil && shape.MakesError(fn)
	}
	if selector, ok := err.(*ast.SelectorExpr); ok {
		err = selector.Sel
	}
	name, _ := err.(*ast.Ident)
	v, ok := info.Uses[name].(*types.Var)
	if !ok {
		return false
	}
	block := l.Parent()
	return v.Kind() == types.PackageVar || block.ParentEdgeKind() == edge.IfStmt_Body && checkedBy(info, block.Parent().Node()) == v
}

// leavesOnError reports whether "client, err := open()" is followed by a check of err that does not go on.
func leavesOnError(f *file, assignment inspector.Cursor) bool {
	left := assignment.Node().(*ast.AssignStmt).Lhs
	err, _ := left[len(left)-1].(*ast.Ident)
	next, ok := assignment.NextSibling()
	if !ok || checkedBy(f.pkg.Info, next.Node()) == nil || checkedBy(f.pkg.Info, next.Node()) != f.pkg.Info.ObjectOf(err) {
		return false
	}
	return slices.ContainsFunc(next.Node().(*ast.IfStmt).Body.List, func(statement ast.Stmt) bool { return leaves(f.pkg.Info, statement) })
}

// checkedBy returns err if n is "if err != nil", and otherwise nil.
func checkedBy(info *types.Info, n ast.Node) types.Object {
	check, ok := n.(*ast.IfStmt)
	if !ok {
		return nil
	}
	condition, ok := check.Cond.(*ast.BinaryExpr)
	if !ok || condition.Op != token.NEQ || !info.Types[condition.Y].IsNil() || !shape.IsError(info.TypeOf(condition.X)) {
		return nil
	}
	name, _ := condition.X.(*ast.Ident)
	return info.Uses[name]
}

// leaves reports whether a statement ends its function.
func leaves(info *types.Info, statement ast.Stmt) bool {
	switch statement := statement.(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.ExprStmt:
		call, ok := statement.X.(*ast.CallExpr)
		if !ok {
			return false
		}
		switch callee := typeutil.Callee(info, call).(type) {
		case *types.Builtin:
			return callee.Name() == "panic"
		case *types.Func:
			return shape.NeverReturns(callee)
		}
	}
	return false
}

package guarding

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/connection"
)

// flow says where the HTTP clients and proxies that a variable may hold were made. It takes no
// notice of order, and treats all instances of a struct as one, so it errs towards more origins.
type flow struct {
	*program
	// sources are what is given to each variable, field and parameter, and what each function returns.
	// They go by the position of the declaration, which a package and its tests agree on.
	sources map[token.Position][]expression
	// parameters gives the name of the function or method that each belongs to.
	parameters map[token.Position]string
	// indirect has the names of those that may be given arguments unseen, as through a value or an interface.
	indirect map[string]bool
}

// expression is an expression in its file. Its Expr is nil for a value that cannot be followed.
type expression struct {
	ast.Expr
	file *file
}

func newFlow(p *program) *flow {
	w := &flow{
		program: p, sources: make(map[token.Position][]expression),
		parameters: make(map[token.Position]string), indirect: make(map[string]bool),
	}
	p.inspect(every, func(f *file, n ast.Node, path []ast.Node) {
		if name, ok := n.(*ast.Ident); ok {
			w.noteFunction(f.TypesInfo, name, path)
		}
		for _, g := range handovers(f, n, path) {
			at := p.fset.Position(g.to.Pos())
			w.sources[at] = append(w.sources[at], expression{g.value, f})
		}
	})
	return w
}

// noteFunction takes in the declaration or a use of a function, if name is that.
func (w *flow) noteFunction(info *types.Info, name *ast.Ident, path []ast.Node) {
	fn, ok := info.ObjectOf(name).(*types.Func)
	if !ok {
		return
	}
	if info.Defs[name] != nil {
		for parameter := range fn.Signature().Params().Variables() {
			w.parameters[w.fset.Position(parameter.Pos())] = fn.Name()
		}
		if w.linked == nil && fn.Exported() { // a module with no command is there for others to call
			w.indirect[fn.Name()] = true
		}
		return
	}
	var use ast.Node = name
	if selector, ok := path[len(path)-1].(*ast.SelectorExpr); ok {
		use, path = selector, path[:len(path)-1]
	}
	call, isCall := path[len(path)-1].(*ast.CallExpr)
	if !isCall || call.Fun != use || typeutil.StaticCallee(info, call) == nil || !argumentsMatch(call, fn.Signature()) {
		w.indirect[fn.Name()] = true
	}
}

// argumentsMatch reports whether each parameter has its own argument. In f(g()) and T.Method(t) it does not.
func argumentsMatch(call *ast.CallExpr, callee *types.Signature) bool {
	return len(call.Args) == callee.Params().Len() || callee.Variadic() && len(call.Args) >= callee.Params().Len()-1
}

// hasUnseenSources reports whether the variable that is declared at a position may be given values besides its sources.
func (w *flow) hasUnseenSources(at token.Position) bool {
	if function, isParameter := w.parameters[at]; isParameter {
		return w.indirect[function] // one that nothing calls is given nothing, as is an unused setter of a generated client
	}
	return w.sources[at] == nil
}

// handover is a value that goes to a variable or a field, or that a function returns.
type handover struct {
	value ast.Expr
	to    types.Object
}

// handovers returns those that n makes of a client, a proxy or a database.
func handovers(f *file, n ast.Node, path []ast.Node) (all []handover) {
	info := f.TypesInfo
	add := func(to types.Object, value ast.Expr) {
		t := info.TypeOf(value)
		if results, ok := t.(*types.Tuple); ok && results.Len() > 0 {
			t = results.At(0).Type()
		}
		if to != nil && t != nil && (connection.HasTransport(t) || isDatabase(t)) {
			all = append(all, handover{value, to})
		}
	}
	switch n := n.(type) {
	case *ast.AssignStmt:
		for i, value := range n.Rhs {
			add(variableOf(info, n.Lhs[i]), value)
		}
	case *ast.ValueSpec:
		for i, value := range n.Values {
			add(info.Defs[n.Names[i]], value)
		}
	case *ast.KeyValueExpr:
		add(variableOf(info, n.Key), n.Value)
	case *ast.CallExpr:
		callee, ok := typeutil.Callee(info, n).(*types.Func)
		for i := 0; ok && i < len(n.Args) && callee.Signature().Params().Len() > 0; i++ {
			params := callee.Signature().Params()
			add(params.At(min(i, params.Len()-1)), n.Args[i])
		}
	case *ast.ReturnStmt:
		for _, value := range n.Results {
			add(returningFrom(info, path), value)
		}
	}
	return all
}

func isDatabase(t types.Type) bool {
	return connection.Is(t, "database/sql", "DB") || connection.Is(t, "database/sql", "Conn")
}

// returningFrom returns the function that path ends in, or nil for a literal.
func returningFrom(info *types.Info, path []ast.Node) (fn types.Object) {
	for _, n := range path {
		switch n := n.(type) {
		case *ast.FuncDecl:
			fn = info.Defs[n.Name]
		case *ast.FuncLit:
			return nil
		}
	}
	return fn
}

// variableOf returns the variable or field that e names, or nil.
func variableOf(info *types.Info, e ast.Expr) types.Object {
	var name *ast.Ident
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		return variableOf(info, e.X)
	case *ast.Ident:
		name = e
	case *ast.SelectorExpr:
		name = e.Sel
	}
	if variable, ok := info.ObjectOf(name).(*types.Var); ok {
		return variable
	}
	return nil
}

// origins are the expressions that make what another may stand for.
type origins struct {
	made    map[ast.Node]*file
	unknown bool // there may be others
	seen    map[token.Position]bool
}

func (w *flow) originsOf(e expression) *origins {
	o := &origins{made: make(map[ast.Node]*file), seen: make(map[token.Position]bool)}
	w.follow(e, o)
	return o
}

func (w *flow) follow(e expression, o *origins) {
	info := e.file.TypesInfo
	var from types.Object
	switch x := ast.Unparen(e.Expr).(type) {
	case *ast.UnaryExpr:
		w.follow(expression{x.X, e.file}, o)
		return
	case *ast.StarExpr:
		w.follow(expression{x.X, e.file}, o)
		return
	case *ast.CompositeLit:
		o.made[x] = e.file
		return
	case *ast.CallExpr:
		from = typeutil.Callee(info, x)
		if _, isVariable := from.(*types.Var); from != nil && !isVariable && (from.Pkg() == nil || w.own[from.Pkg().Path()] == nil) {
			o.made[x] = e.file
			return
		}
	default:
		if connection.IsDefaultClient(info, x) {
			o.made[x] = e.file
			return
		}
		from = variableOf(info, x)
	}
	if from == nil {
		o.unknown = true
		return
	}
	at := w.fset.Position(from.Pos())
	if o.seen[at] {
		return
	}
	o.seen[at] = true
	o.unknown = o.unknown || w.hasUnseenSources(at)
	for _, source := range w.sources[at] {
		w.follow(source, o)
	}
}

// meets reports whether the two may be the same value.
func (o *origins) meets(other *origins) bool {
	for node := range o.made {
		if other.made[node] != nil {
			return true
		}
	}
	return (o.unknown || other.unknown) && !o.isEmpty() && !other.isEmpty()
}

func (o *origins) isEmpty() bool { return len(o.made) == 0 && !o.unknown }

package chain

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/outbound"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// graph is the static calls of the loaded packages, found as they are needed.
type graph struct {
	program   *load.Program
	packages  []*load.Package
	functions map[*types.Func]*function
	declared  []*function                       // in source order
	literals  map[*ast.FuncLit]*function        // those that are callbacks
	clients   map[*types.TypeName]*model.Client // by interface and by wrapper
	wiring    wiring
}

// function is a function or method with its body, or a literal in one.
type function struct {
	object  *types.Func
	decl    *ast.FuncDecl
	literal *ast.FuncLit
	info    *types.Info
	calls   []call
	read    bool
}

// call is one call in a function. One of callee, guarded and remote is set.
type call struct {
	caller     *function
	pos        token.Pos
	callee     *function
	guarded    *model.Method
	remote     string // "http.Client.Do"
	passes     bool   // the caller passes the callee to a guarded method
	background bool   // the caller may not wait for it
}

// path is the calls that lead from a function to a guarded or remote one.
type path []call

func (p path) last() call { return p[len(p)-1] }

func (p path) inBackground() bool {
	return slices.ContainsFunc(p, func(c call) bool { return c.background })
}

func newGraph(program *load.Program, clients []*model.Client) *graph {
	g := &graph{
		program: program, literals: make(map[*ast.FuncLit]*function),
		functions: make(map[*types.Func]*function), clients: make(map[*types.TypeName]*model.Client),
	}
	for _, client := range clients {
		g.clients[client.Interface] = client
		if wrapper, ok := client.Package.Types.Scope().Lookup(scan.GeneratedNames(client.Interface.Name()).Wrapper).(*types.TypeName); ok {
			g.clients[wrapper] = client
		}
	}
	for _, pkg := range program.Packages {
		if pkg.Info.Defs == nil {
			continue
		}
		g.packages = append(g.packages, pkg)
		for _, file := range pkg.Files {
			for _, decl := range file.Syntax.Decls {
				if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
					if object, ok := pkg.Info.Defs[decl.Name].(*types.Func); ok {
						g.functions[object] = &function{object: object, decl: decl, info: pkg.Info}
						g.declared = append(g.declared, g.functions[object])
					}
				}
			}
		}
	}
	g.wiring = g.findWiring(clients)
	return g
}

func (g *graph) place(pos token.Pos) string {
	return diag.Place(g.program.Dir, g.program.Fset.Position(pos))
}

func (f *function) name() string {
	if f.literal != nil {
		return "a literal in " + outbound.FuncName(f.object)
	}
	return outbound.FuncName(f.object)
}

func (f *function) body() *ast.BlockStmt {
	if f.literal != nil {
		return f.literal.Body
	}
	return f.decl.Body
}

func (c call) calleeName() string {
	switch {
	case c.callee != nil:
		return c.callee.name()
	case c.guarded != nil:
		return c.guarded.FullName()
	}
	return c.remote
}

// reach returns a shortest path from start to each guarded method and remote
// function, one that is waited for if there is such a path.
func (g *graph) reach(start *function) (found []path) {
	reached := make(map[string]bool)
	for _, background := range []bool{false, true} {
		visited := map[*function]bool{start: true}
		for queue := []path{nil}; len(queue) > 0; queue = queue[1:] {
			from := start
			if queue[0] != nil {
				from = queue[0].last().callee
			}
			for _, next := range g.callsOf(from) {
				extended := append(slices.Clip(queue[0]), next)
				switch {
				case next.background && !background:
				case next.callee != nil && !visited[next.callee]:
					visited[next.callee] = true
					queue = append(queue, extended)
				case next.callee == nil && !reached[next.calleeName()]:
					reached[next.calleeName()] = true
					found = append(found, extended)
				}
			}
		}
	}
	return found
}

func (g *graph) callsOf(f *function) []call {
	if f.read {
		return f.calls
	}
	f.read = true
	ast.PreorderStack(f.body(), nil, func(node ast.Node, stack []ast.Node) bool {
		if literal, ok := node.(*ast.FuncLit); ok {
			return f.timingOf(literal, stack[len(stack)-1]) != never
		}
		if expr, ok := node.(*ast.CallExpr); ok {
			calls := g.captured(f, expr)
			if c, ok := g.classify(f, expr); ok {
				calls = append(calls, c)
			}
			for _, passed := range g.callbacksIn(f, expr) {
				calls = append(calls, passed.call)
			}
			for _, c := range calls {
				c.background = c.background || f.inBackground(expr, stack)
				f.calls = append(f.calls, c)
			}
		}
		return true
	})
	return f.calls
}

func (g *graph) classify(f *function, expr *ast.CallExpr) (call, bool) {
	c := call{caller: f, pos: expr.Pos()}
	callee, ok := typeutil.Callee(f.info, expr).(*types.Func)
	if !ok || callee.Pkg() == nil {
		return c, false
	}
	if client := g.clientOf(f.info, expr); client != nil {
		i := slices.IndexFunc(client.Methods, func(m *model.Method) bool { return m.Name == callee.Name() })
		if i >= 0 && client.Methods[i].Guarded() {
			c.guarded = client.Methods[i]
		}
		return c, c.guarded != nil
	}
	if _, remote := outbound.Of(callee, nil); remote {
		c.remote = outbound.FuncName(callee)
		return c, true
	}
	c.callee = g.functions[callee.Origin()]
	return c, c.callee != nil
}

// clientOf returns the client whose interface or wrapper a method is called on,
// directly or through embedded fields.
func (g *graph) clientOf(info *types.Info, expr *ast.CallExpr) *model.Client {
	selector, _ := ast.Unparen(expr.Fun).(*ast.SelectorExpr)
	selection := info.Selections[selector]
	if selection == nil {
		return nil
	}
	holder, fields := selection.Recv(), selection.Index()
	for _, i := range fields[:len(fields)-1] {
		if pointer, ok := holder.Underlying().(*types.Pointer); ok {
			holder = pointer.Elem()
		}
		holder = holder.Underlying().(*types.Struct).Field(i).Type()
	}
	if alias, ok := holder.(*types.Alias); ok && g.clients[alias.Obj()] != nil {
		return g.clients[alias.Obj()]
	}
	return g.clients[outbound.TypeName(holder)]
}

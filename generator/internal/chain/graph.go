package chain

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/outbound"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// graph is those of the program's calls that are certain, found as they are needed. It leaves
// out what package flow only cannot rule out, such as the calls through an unannotated interface.
type graph struct {
	program *flow.Program
	calls   map[*flow.Function][]call
	clients map[*types.TypeName]*model.Client // by interface and by wrapper
	wiring  wiring
}

// call is one call in a function, or in a literal that it runs. One of callee, guarded and remote is set.
type call struct {
	caller     *flow.Function
	pos        token.Pos
	callee     *flow.Function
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

func hasBodies(pkg *load.Package) bool { return pkg.Info.Defs != nil }

func newGraph(program *load.Program, clients []*model.Client) *graph {
	g := &graph{program: flow.Analyze(program, clients, hasBodies), calls: make(map[*flow.Function][]call), clients: make(map[*types.TypeName]*model.Client)}
	for _, client := range clients {
		g.clients[client.Interface] = client
		wrapper, ok := client.Package.Types.Scope().Lookup(scan.GeneratedNames(client.Interface.Name()).Wrapper).(*types.TypeName)
		if ok {
			g.clients[wrapper] = client
		}
	}
	g.wiring = g.findWiring()
	return g
}

func (g *graph) place(pos token.Pos) string {
	return diag.Place(g.program.Dir, g.program.Fset.Position(pos))
}

func nameOf(f *flow.Function) string {
	if f.Parent != nil {
		return "a literal in " + f.Name
	}
	return f.Name
}

func (c call) calleeName() string {
	switch {
	case c.callee != nil:
		return nameOf(c.callee)
	case c.guarded != nil:
		return c.guarded.FullName()
	}
	return c.remote
}

// reach returns a shortest path from start to each guarded method and remote
// function, one that is waited for if there is such a path.
func (g *graph) reach(start *flow.Function) (found []path) {
	reached := make(map[string]bool)
	for _, background := range []bool{false, true} {
		visited := map[*flow.Function]bool{start: true}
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

// callsOf returns the calls that f makes, in source order.
func (g *graph) callsOf(f *flow.Function) []call {
	calls, known := g.calls[f]
	if !known {
		w := walk{graph: g, owner: f, seen: make(map[visit]bool)}
		w.enter(f, false)
		calls = w.found
		slices.SortStableFunc(calls, func(a, b call) int { return cmp.Compare(a.pos, b.pos) })
		g.calls[f] = calls
	}
	return calls
}

// walk collects the calls of one function, with those of the literals and goroutines that it runs.
type walk struct {
	*graph
	owner *flow.Function
	seen  map[visit]bool
	found []call
}

type visit struct {
	*flow.Function
	background bool
}

func (w *walk) enter(f *flow.Function, background bool) {
	if w.seen[visit{f, background}] {
		return
	}
	w.seen[visit{f, background}] = true
	add := func(c call) {
		c.caller, c.background = w.owner, c.background || background
		w.found = append(w.found, c)
	}
	for _, made := range f.Calls {
		called := made.Called()
		if made.Callee != nil {
			called.Named = append(called.Named, *made.Callee)
		}
		for _, c := range w.meaningsOf(called) {
			c.pos = made.Expr.Pos()
			if c.callee != nil && c.callee.Parent != nil && c.callee.Declared() == f.Declared() {
				w.enter(c.callee, background)
			} else {
				add(c)
			}
		}
		for _, passed := range w.callbacksIn(made) {
			add(passed.call)
		}
		// Whoever is handed a literal may run it at any time.
		waits := made.Callee != nil && shape.IsWaitedFor(made.Callee.Fn)
		for _, passed := range made.Passed() {
			for _, literal := range passed.Literals {
				if literal.Declared() == f.Declared() {
					w.enter(literal, background || !waits)
				}
			}
		}
	}
	for _, inner := range f.Nested {
		if inner.Goroutine {
			w.enter(inner, true)
		}
	}
}

// meaningsOf returns a call, without its caller and its place, for each function that a value may stand for.
func (g *graph) meaningsOf(value flow.Origins) (found []call) {
	for _, literal := range value.Literals {
		found = append(found, call{callee: literal})
	}
	for _, callee := range value.Named {
		c, ok := g.classify(callee)
		if ok {
			found = append(found, c)
		}
	}
	return found
}

// classify takes a call through an annotated interface for a guarded one, wherever its wrapper is made.
func (g *graph) classify(callee flow.Callee) (c call, _ bool) {
	fn := callee.Fn
	if fn.Pkg() == nil {
		return c, false
	}
	if client := g.clientOf(callee.On); client != nil {
		i := slices.IndexFunc(client.Methods, func(m *model.Method) bool { return m.Name == fn.Name() })
		if i >= 0 && client.Methods[i].Guarded() {
			c.guarded = client.Methods[i]
		}
		return c, c.guarded != nil
	}
	if _, remote := outbound.Of(fn, nil); remote {
		c.remote = gotype.FuncName(fn)
		return c, true
	}
	c.callee = g.program.Body(fn)
	return c, c.callee != nil
}

// clientOf returns the client whose interface or wrapper t is, or nil.
func (g *graph) clientOf(t types.Type) *model.Client {
	alias, ok := t.(*types.Alias)
	if ok && g.clients[alias.Obj()] != nil {
		return g.clients[alias.Obj()]
	}
	return g.clients[gotype.Name(t)]
}

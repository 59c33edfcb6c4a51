// Package keeps finds the functions that go on using their context after they
// have returned, as a Start that leaves a goroutine running does. A wrapper ends
// an attempt's context when the attempt returns, which would stop that work.
//
// It takes function bodies with types, and gives the place where the context
// escapes. It follows the context through variables, literals and static calls.
// A call through an interface or a function value is taken to keep nothing.
package keeps

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// Body is a function's syntax and types. Types from other modules may be missing.
type Body struct {
	Decl *ast.FuncDecl
	Info *types.Info
}

// Escape is a place where a context outlives the call that it was given to.
type Escape struct {
	Pos token.Pos
	How string // completes "it", as in "starts a goroutine with its context"

	// lasts says that the work goes on until the context ends, so that waiting for a sign from it is no end.
	lasts bool
	// inReceiver says that the context lives only as long as the function's receiver does.
	inReceiver bool
}

// A Finder remembers what it has found out about each function. It is not safe for concurrent use.
type Finder struct {
	bodyOf    func(*types.Func) *Body
	summaries map[input]*summary
	endless   map[*ast.FuncDecl]bool
}

// input is a function, and the parameter or receiver that holds the context.
type input struct {
	decl   *ast.FuncDecl
	holder *types.Var
}

type summary struct {
	escape   *Escape
	returned bool // a result holds the context
}

// NewFinder returns a finder that gets the bodies of callees from bodyOf, which returns nil for those that it lacks.
func NewFinder(bodyOf func(*types.Func) *Body) *Finder {
	return &Finder{bodyOf: bodyOf, summaries: make(map[input]*summary), endless: make(map[*ast.FuncDecl]bool)}
}

// Find returns where fn lets the context in its parameter escape, or nil. Fn may be nil.
func (f *Finder) Find(fn *types.Func, param int) *Escape {
	if fn == nil {
		return nil
	}
	body := f.bodyOf(fn.Origin())
	if body == nil || param >= body.signature().Params().Len() {
		return nil
	}
	return f.summarise(body, body.signature().Params().At(param)).escape
}

func (b *Body) signature() *types.Signature {
	return b.Info.Defs[b.Decl.Name].(*types.Func).Signature()
}

func (f *Finder) summarise(body *Body, holder *types.Var) *summary {
	key := input{body.Decl, holder}
	if f.summaries[key] == nil {
		f.summaries[key] = new(summary) // which is what a recursive call finds
		w := &walk{Finder: f, Body: body, holders: map[types.Object]bool{holder: true}}
		ast.Inspect(body.Decl.Body, w.visit)
		for _, escape := range w.escapes {
			if !w.joins && (escape.lasts || !w.waits) {
				w.escape = &escape
				break
			}
		}
		*f.summaries[key] = w.summary
	}
	return f.summaries[key]
}

// walk reads one function in the order of its source.
type walk struct {
	*Finder
	*Body
	summary
	holders map[types.Object]bool // the variables that hold the context, or one derived from it
	escapes []Escape

	// After a context has escaped, a function may wait for a sign from that work, or for its very end.
	waits, joins bool
}

func (w *walk) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.GoStmt:
		w.spawn(node.Pos(), node.Call)
		return false
	case *ast.AssignStmt:
		w.assign(node.Lhs, node.Rhs)
	case *ast.ValueSpec:
		var names []ast.Expr
		for _, name := range node.Names {
			names = append(names, name)
		}
		w.assign(names, node.Values)
	case *ast.SendStmt:
		if w.holds(node.Value) {
			w.escapes = append(w.escapes, Escape{Pos: node.Pos(), How: "sends its context to another goroutine"})
		}
	case *ast.ReturnStmt:
		w.returned = w.returned || slices.ContainsFunc(node.Results, w.holds)
	case *ast.UnaryExpr:
		ast.Inspect(node.X, w.visit) // which may start what it waits for
		w.waits = w.waits || node.Op == token.ARROW && w.escapes != nil && !w.isDone(node.X)
		return false
	case *ast.RangeStmt:
		ast.Inspect(node.X, w.visit)
		w.waits = w.waits || w.isChannel(node.X) && w.escapes != nil
		ast.Inspect(node.Body, w.visit)
		return false
	case *ast.CallExpr:
		return w.call(node)
	}
	return true
}

// spawn notes the code that another goroutine is to run, if it has the context.
func (w *walk) spawn(pos token.Pos, code ast.Node) {
	if !w.mentions(code) {
		return
	}
	// One that ends when the function closes a channel only watches the context for it.
	if !w.isStoppedOnReturn(code) {
		w.escapes = append(w.escapes, Escape{Pos: pos, How: "starts a goroutine with its context", lasts: w.runsOn(w.Body, code)})
	}
}

func (w *walk) assign(targets, values []ast.Expr) {
	for i, value := range values {
		held := w.holds(value)
		variable, whole := w.root(targets[i])
		switch {
		case variable == nil:
		case whole && (w.isCancelledOnReturn(targets) || w.detaches(value)):
			w.holders[variable] = false
		case !held:
		case !w.isLocal(variable):
			w.escapes = append(w.escapes, Escape{Pos: value.Pos(), How: "stores its context"})
		case variable == w.signature().Recv() && !whole:
			w.escapes = append(w.escapes, Escape{Pos: value.Pos(), How: "stores its context", inReceiver: true})
		default:
			w.holders[variable] = true
		}
	}
}

// call reports whether the walk should go on into the call's arguments.
func (w *walk) call(call *ast.CallExpr) bool {
	name, method := w.nameOf(call)
	switch {
	case method == "Wait":
		w.joins = w.joins || w.escapes != nil
	case (method == "Go" || name == "time.AfterFunc") && len(call.Args) > 0:
		w.spawn(call.Pos(), call.Args[len(call.Args)-1])
		return false
	case name == "context.AfterFunc" && w.holds(call.Args[0]) && !w.isStoppedLater(call):
		w.escapes = append(w.escapes, Escape{Pos: call.Pos(), How: "acts when its context ends"})
	case method == "Start" && len(call.Args) == 0 && w.holds(receiverOf(call)) && w.calleeOf(call) == nil:
		w.escapes = append(w.escapes, Escape{Pos: call.Pos(), How: "starts something with its context"})
	}
	for _, callee := range w.callees(call) {
		if callee.escape == nil {
			continue
		}
		escape := *callee.escape
		if escape.inReceiver {
			owner, _ := w.root(receiverOf(call))
			escape.inReceiver = owner == w.signature().Recv()
			if owner == nil {
				continue
			}
			if !escape.inReceiver && w.isLocal(owner) {
				w.holders[owner] = true
				continue
			}
		}
		w.escapes = append(w.escapes, escape)
	}
	return true
}

// callees returns what the called function does with each argument that holds the context.
func (w *walk) callees(call *ast.CallExpr) (found []*summary) {
	body := w.calleeOf(call)
	if body == nil {
		return nil
	}
	sig := body.signature()
	if sig.Recv() != nil && w.holds(receiverOf(call)) {
		found = append(found, w.summarise(body, sig.Recv()))
	}
	for i, arg := range call.Args {
		if sig.Params().Len() > 0 && w.holds(arg) {
			found = append(found, w.summarise(body, sig.Params().At(min(i, sig.Params().Len()-1))))
		}
	}
	return found
}

func (w *walk) calleeOf(call *ast.CallExpr) *Body { return w.staticCallee(w.Body, call) }

func (f *Finder) staticCallee(in *Body, call *ast.CallExpr) *Body {
	if fn := typeutil.StaticCallee(in.Info, call); fn != nil {
		return f.bodyOf(fn.Origin())
	}
	return nil
}

// holds reports whether the value of expr has the context in it.
func (w *walk) holds(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return w.holders[w.Info.Uses[expr]]
	case *ast.SelectorExpr:
		return w.holds(expr.X) && w.isContext(expr)
	case *ast.UnaryExpr:
		return expr.Op == token.AND && w.holds(expr.X)
	case *ast.KeyValueExpr:
		return w.holds(expr.Value)
	case *ast.CompositeLit:
		return slices.ContainsFunc(expr.Elts, w.holds)
	case *ast.FuncLit:
		return w.mentions(expr)
	case *ast.CallExpr:
		return w.resultHolds(expr)
	}
	return false
}

func (w *walk) resultHolds(call *ast.CallExpr) bool {
	switch name, method := w.nameOf(call); {
	case name == "context.WithoutCancel":
		return false
	case method == "Done":
		return w.holds(receiverOf(call))
	case w.calleeOf(call) != nil:
		return slices.ContainsFunc(w.callees(call), func(callee *summary) bool { return callee.returned })
	case name == "append", name == "os/exec.CommandContext", strings.HasPrefix(name, "context.With"), w.isContext(call):
		return slices.ContainsFunc(call.Args, w.holds)
	}
	return false
}

// detaches recognises context.WithoutCancel, and the contexts that are derived from a call of that or from none of ours.
func (w *walk) detaches(expr ast.Expr) bool {
	call, ok := expr.(*ast.CallExpr)
	if !ok {
		return false
	}
	name, _ := w.nameOf(call)
	return strings.HasPrefix(name, "context.With") && !w.holds(call)
}

// mentions reports whether code uses the context, other than to take its values alone.
func (w *walk) mentions(code ast.Node) (found bool) {
	ast.Inspect(code, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			found = found || w.holders[w.Info.Uses[node]]
		case *ast.CallExpr:
			name, method := w.nameOf(node)
			return name != "context.WithoutCancel" && method != "Value"
		}
		return !found
	})
	return found
}

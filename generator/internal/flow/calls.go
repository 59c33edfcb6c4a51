package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/outbound"
)

// This file reads calls: where their arguments go, and where their results come from.

// call reads a call, and returns its results.
func (r *reader) call(e *ast.CallExpr) []*node {
	statement, kind := r.statement, r.info.Types[e.Fun]
	signature, _ := gotype.Underlying(kind.Type).(*types.Signature)
	if kind.IsType() || kind.IsBuiltin() || signature == nil {
		return []*node{r.typed(r.builtin(e), r.info.TypeOf(e))}
	}
	c := &Call{Expr: e, In: r.in, Signature: signature, Accepted: cmp.Or(r.acceptance(e.Pos(), e.Lparen, e.Rparen, statement), r.in.accepted)}
	selector, _ := ast.Unparen(e.Fun).(*ast.SelectorExpr)
	if fn, ok := typeutil.Callee(r.info, e).(*types.Func); !ok {
		c.function = r.eval(e.Fun)
	} else if selection := r.info.Selections[selector]; selection != nil {
		c.Callee = r.method(selector, selection)
		r.in.Waits = r.in.Waits || fn.Name() == "Wait"
	} else {
		c.Callee = &Callee{Fn: fn}
	}
	c.args = r.evalAll(e.Args)
	r.Calls, r.in.Calls = append(r.Calls, c), append(r.in.Calls, c)
	results := r.results(c, e)
	r.connectResults(c, e, results)
	for i := range results {
		results[i] = r.typed(results[i], signature.Results().At(i).Type())
	}
	return results
}

// builtin reads a conversion, or a call such as append, whose result holds what its arguments hold.
func (r *reader) builtin(e *ast.CallExpr) *node {
	args := r.evalAll(e.Args)
	if t := r.info.TypeOf(e); len(e.Args) == 1 && r.info.Types[e.Args[0]].IsType() && !r.isOwn(t) { // new
		object := &value{kind: libraryValue, typ: t}
		r.madeAt(e, object)
		r.noteProxy(e, object)
		return r.holding(object)
	}
	return join(args...)
}

// results passes a call's arguments to where they go, and returns where its results come from.
func (r *reader) results(c *Call, e *ast.CallExpr) []*node {
	results := make([]*node, c.Signature.Results().Len())
	pass := func(param func(int) *node, count int) {
		for i, arg := range c.args {
			if count > 0 {
				assign(param(min(i, count-1)), arg)
			}
		}
	}
	through := func(name string) {
		channel := r.channel(name, c.Signature)
		pass(func(i int) *node { return channel.params[i] }, len(channel.params))
		copy(results, channel.results)
	}
	if c.Callee == nil {
		through("")
		return results
	}
	fn := c.Callee.Fn
	if w := r.wrapperMadeBy(fn); w != nil {
		w.Constructed, w.Constructions = true, append(w.Constructions, c)
		link(w.next, at(c.args, 1))
		link(w.receivers, join(c.args[min(2, len(c.args)):]...))
		return results
	}
	body := r.bodies[fn.Origin()]
	if isAbstract(fn) {
		through(fn.Name())
	} else if body != nil {
		body.mentioned = true
		params := body.Signature.Params()
		pass(func(i int) *node { return r.input(params.At(i)) }, params.Len())
		for i, arg := range e.Args {
			if address, ok := arg.(*ast.UnaryExpr); ok && address.Op == token.AND && i < params.Len() && isVariable(address.X) {
				r.store(address.X, r.input(params.At(i))) // the callee may fill it
			}
		}
		for i := range results {
			results[i] = r.variable(body.Signature.Results().At(i))
		}
	}
	if body == nil && !isAbstract(fn) || !r.IsHandWritten(fn) {
		for i, arg := range c.args {
			r.handovers = append(r.handovers, handover{arg, paramType(c.Signature, i), c})
		}
	}
	for i := range results {
		switch t := c.Signature.Results().At(i).Type(); {
		case !isTracked(t):
		case passedThrough(c, i) != nil:
			results[i] = passedThrough(c, i)
		case !r.IsHandWritten(fn) && (body == nil || !r.isOwn(t)):
			object := r.holding(r.madeBy(c, t))
			if isAbstract(fn) {
				object = join(results[i], object)
			}
			results[i] = object
		case body == nil && !isAbstract(fn):
			results[i] = r.holding(unseen)
		}
	}
	return results
}

func isVariable(e ast.Expr) bool {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		return isVariable(selector.X)
	}
	_, ok := e.(*ast.Ident)
	return ok
}

func isAbstract(fn *types.Func) bool {
	return fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type())
}

// passedThrough returns the argument that a generic function such as Must can only be giving back as result i, or nil.
func passedThrough(c *Call, i int) *node {
	declared := c.Callee.Fn.Origin().Signature()
	if declared.TypeParams().Len() == 0 {
		return nil
	}
	result, ok := declared.Results().At(i).Type().(*types.TypeParam)
	var same []*node
	for j, arg := range c.args {
		if ok && paramType(declared, j) == types.Type(result) {
			same = append(same, arg)
		}
	}
	if same == nil {
		return nil
	}
	return join(same...)
}

// madeBy returns the object that a library or generated code makes of a call's arguments.
func (r *reader) madeBy(c *Call, t types.Type) *value {
	object := &value{kind: libraryValue, typ: t}
	if c.Callee == nil {
		object.parts = c.args
		return object
	}
	fn := c.Callee.Fn
	name := gotype.FuncName(fn)
	object.maker = name
	object.opaque = name == "resilhttp.Beneath"
	if connection.GuardedBy(c.Callee.On) != nil {
		object.guards = []*node{c.Callee.receiver}
	}
	object.hasTimeout = strings.HasPrefix(name, "context.WithTimeout") || strings.HasPrefix(name, "context.WithDeadline")
	for i, arg := range c.args {
		if !CarriesDeadline(paramType(c.Signature, i)) {
			object.parts = append(object.parts, arg)
		} else if name != "context.WithoutCancel" {
			object.contexts = append(object.contexts, arg)
		}
	}
	// A builder passes on what it was made with. What a client's call returns, such as a transaction, has no wrapper.
	_, sends := outbound.Of(fn, c.Callee.On)
	if c.Callee.On != nil && !sends && r.wrapperOf(c.Callee.On) == nil {
		if !isAbstract(fn) {
			object.parts = append(object.parts, c.Callee.receiver)
		}
		if object.contexts == nil && name != "http.Request.Context" {
			object.contexts = []*node{c.Callee.receiver}
		}
	}
	if sends || isAbstract(fn) {
		object.from = c.Callee.receiver
	}
	return object
}

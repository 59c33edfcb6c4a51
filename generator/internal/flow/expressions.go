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

// evalAll returns a node for each value of a list, which may be one call with several.
func (r *reader) evalAll(list []ast.Expr) (nodes []*node) {
	for _, e := range list {
		if expr, ok := ast.Unparen(e).(*ast.CallExpr); ok && len(list) == 1 {
			return r.call(expr)
		}
		nodes = append(nodes, r.eval(e))
	}
	return nodes
}

func (r *reader) eval(e ast.Expr) *node {
	if e == nil || r.info.Types[e].IsType() {
		return nil
	}
	if guard, ok := e.(*ast.TypeAssertExpr); ok && guard.Type == nil { // of a type switch
		return r.eval(guard.X)
	}
	t := r.info.TypeOf(e)
	if commaOK, ok := t.(*types.Tuple); ok && commaOK.Len() > 0 {
		t = commaOK.At(0).Type()
	}
	return r.typed(r.contents(e), t)
}

// typed adds what a static type says of a value to what flows there.
func (r *reader) typed(n *node, t types.Type) *node {
	switch instance := r.instance(t); {
	case instance != nil && isStruct(gotype.Pointee(t)):
		return instance
	case instance != nil:
		return join(instance, n)
	case isTracked(t):
		return n
	}
	return nil
}

func (r *reader) contents(e ast.Expr) *node {
	switch e := e.(type) {
	case *ast.Ident:
		return r.object(r.info.Uses[e])
	case *ast.SelectorExpr:
		return r.selector(e)
	case *ast.CallExpr:
		return at(r.call(e), 0)
	case *ast.CompositeLit:
		return r.composite(e)
	case *ast.FuncLit:
		return r.literal(e)
	case *ast.UnaryExpr:
		r.in.Waits = r.in.Waits || e.Op == token.ARROW
		return r.eval(e.X)
	case *ast.BinaryExpr:
		r.eval(e.X)
		r.eval(e.Y)
	case *ast.IndexExpr:
		r.eval(e.Index)
		return r.eval(e.X)
	case *ast.SliceExpr:
		r.evalAll([]ast.Expr{e.Low, e.High, e.Max})
		return r.eval(e.X)
	case *ast.IndexListExpr:
		return r.eval(e.X)
	case *ast.ParenExpr:
		return r.eval(e.X)
	case *ast.StarExpr:
		return r.eval(e.X)
	case *ast.TypeAssertExpr:
		return r.eval(e.X)
	}
	return nil
}

func (r *reader) object(obj types.Object) *node {
	switch obj := obj.(type) {
	case *types.Func:
		return r.functionValue(&Callee{Fn: obj})
	case *types.Var:
		if obj.Kind() == types.PackageVar && connection.GuardedBy(obj.Type()) != nil && !r.isRead(obj.Pkg()) {
			return r.holding(&value{kind: guardValue, typ: obj.Type()})
		}
		if obj.Kind() == types.PackageVar && !r.IsHandWritten(obj) {
			return r.global(obj)
		}
		return cmp.Or(r.renewed[obj], r.variable(obj))
	}
	return nil
}

// global returns the node of a library's variable, such as http.DefaultClient.
func (r *reader) global(v *types.Var) *node {
	if r.globals[v] == nil {
		r.globals[v] = r.holding(&value{kind: libraryValue, typ: v.Type()})
	}
	return r.globals[v]
}

func (r *reader) functionValue(c *Callee) *node {
	if f := r.bodies[c.Fn.Origin()]; f != nil {
		f.mentioned = true
		r.serve(r.channel("", c.Fn.Signature()), f)
	} else if w := r.wrapperMadeBy(c.Fn); w != nil { // handed to a container that injects dependencies
		w.Constructed = true
		r.put(w.next, unseen)
	}
	return r.holding(&value{kind: functionValue, named: c})
}

func (r *reader) literal(e *ast.FuncLit) *node {
	signature, ok := r.info.TypeOf(e).(*types.Signature)
	if !ok {
		return nil
	}
	f := r.nested(signature)
	f.accepted = cmp.Or(r.acceptance(e.Pos()), f.accepted)
	r.serve(r.channel("", signature), f)
	r.walk(f, e.Body)
	return r.holding(&value{kind: functionValue, literal: f})
}

func (r *reader) selector(e *ast.SelectorExpr) *node {
	selection := r.info.Selections[e]
	if selection == nil {
		n := r.object(r.info.Uses[e.Sel])
		if connection.IsDefaultClient(r.info, e) {
			r.madeAt(e, n.values[0])
		}
		return n
	}
	field, isField := selection.Obj().(*types.Var)
	if !isField {
		return r.functionValue(r.method(e, selection))
	}
	base := r.eval(e.X)
	switch {
	case r.IsHandWritten(field):
		return r.input(field)
	case !isTracked(field.Type()):
		return nil
	}
	_, isPlain := field.Type().Underlying().(*types.Basic)
	return r.holding(&value{kind: libraryValue, typ: field.Type(), parts: []*node{base}, opaque: isPlain})
}

func (r *reader) method(e *ast.SelectorExpr, selection *types.Selection) *Callee {
	c := r.throughFields(Callee{selection.Obj().(*types.Func), selection.Recv(), r.eval(e.X)}, selection.Index())
	return &c
}

// throughFields follows a promoted method to the embedded field that has it, as far as the structs are hand-written.
func (p *Program) throughFields(c Callee, index []int) Callee {
	for _, i := range index[:len(index)-1] {
		fields, ok := gotype.Underlying(gotype.Pointee(c.On)).(*types.Struct)
		if !ok || !p.isOwn(c.On) || p.wrapperOf(c.On) != nil {
			break
		}
		c.On, c.receiver = fields.Field(i).Type(), p.input(fields.Field(i))
	}
	return c
}

func (r *reader) composite(e *ast.CompositeLit) *node {
	t := r.info.TypeOf(e)
	fields, _ := gotype.Underlying(gotype.Pointee(t)).(*types.Struct)
	object, elements := &value{kind: libraryValue, typ: t}, new(node)
	for i, element := range e.Elts {
		var field *types.Var
		if pair, ok := element.(*ast.KeyValueExpr); ok && fields == nil {
			element = pair.Value
			link(elements, r.eval(pair.Key))
		} else if ok {
			name, _ := pair.Key.(*ast.Ident)
			field, _ = r.info.Uses[name].(*types.Var)
			element = pair.Value
		} else if fields != nil && i < fields.NumFields() {
			field = fields.Field(i)
		}
		switch n := r.eval(element); {
		case field == nil:
			link(elements, n)
		case r.IsHandWritten(field):
			assign(r.input(field), n)
		default:
			object.set(field.Name(), n)
			if field.Name() == "Transport" && connection.HasTransport(t) {
				object.transport = []*node{n}
			}
			r.handOver(element, n, field.Type())
		}
	}
	if fields != nil && !r.isOwn(t) {
		r.madeAt(e, object)
		r.noteProxy(e, object)
		return r.holding(object)
	}
	return elements
}

// handOver notes that a value is put in a field of a library's object.
func (r *reader) handOver(e ast.Expr, n *node, field types.Type) {
	at := &Call{Expr: e, In: r.in, Accepted: r.acceptedAt(e)}
	r.handovers = append(r.handovers, handover{n, field, at})
}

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

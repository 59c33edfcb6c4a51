package audit

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/connection"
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
	case instance != nil && isStruct(pointee(t)):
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
		r.in.waits = r.in.waits || e.Op == token.ARROW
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
		return r.functionValue(&callee{fn: obj})
	case *types.Var:
		if obj.Kind() == types.PackageVar && connection.GuardedBy(obj.Type()) != nil && !r.isAudited(obj.Pkg()) {
			return r.holding(&value{kind: guardValue, typ: obj.Type()})
		}
		if obj.Kind() == types.PackageVar && !r.isHandWritten(obj) {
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

func (r *reader) functionValue(c *callee) *node {
	if f := r.bodies[c.fn.Origin()]; f != nil {
		f.mentioned = true
		r.serve(r.channel("", c.fn.Signature()), f)
	} else if w := r.wrapperMadeBy(c.fn); w != nil { // handed to a container that injects dependencies
		w.constructed = true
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
	case r.isHandWritten(field):
		return r.input(field)
	case !isTracked(field.Type()):
		return nil
	}
	_, isPlain := field.Type().Underlying().(*types.Basic)
	return r.holding(&value{kind: libraryValue, typ: field.Type(), parts: []*node{base}, opaque: isPlain})
}

func (r *reader) method(e *ast.SelectorExpr, selection *types.Selection) *callee {
	c := r.throughFields(callee{selection.Obj().(*types.Func), selection.Recv(), r.eval(e.X)}, selection.Index())
	return &c
}

// throughFields follows a promoted method to the embedded field that has it, as far as the structs are hand-written.
func (p *program) throughFields(c callee, index []int) callee {
	for _, i := range index[:len(index)-1] {
		fields, ok := underlying(pointee(c.on)).(*types.Struct)
		if !ok || !p.isOwn(c.on) || p.wrapperOf(c.on) != nil {
			break
		}
		c.on, c.receiver = fields.Field(i).Type(), p.input(fields.Field(i))
	}
	return c
}

func (r *reader) composite(e *ast.CompositeLit) *node {
	t := r.info.TypeOf(e)
	fields, _ := underlying(pointee(t)).(*types.Struct)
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
		case r.isHandWritten(field):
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
	at := &call{expr: e, in: r.in, accepted: r.acceptedAt(e)}
	r.handovers = append(r.handovers, handover{n, field, at})
}

// call reads a call, and returns its results.
func (r *reader) call(e *ast.CallExpr) []*node {
	statement, kind := r.statement, r.info.Types[e.Fun]
	signature, _ := underlying(kind.Type).(*types.Signature)
	if kind.IsType() || kind.IsBuiltin() || signature == nil {
		return []*node{r.typed(r.builtin(e), r.info.TypeOf(e))}
	}
	c := &call{expr: e, in: r.in, signature: signature, accepted: cmp.Or(r.acceptance(e.Pos(), e.Lparen, e.Rparen, statement), r.in.accepted)}
	selector, _ := ast.Unparen(e.Fun).(*ast.SelectorExpr)
	if fn, ok := typeutil.Callee(r.info, e).(*types.Func); !ok {
		c.function = r.eval(e.Fun)
	} else if selection := r.info.Selections[selector]; selection != nil {
		c.callee = r.method(selector, selection)
		r.in.waits = r.in.waits || fn.Name() == "Wait"
	} else {
		c.callee = &callee{fn: fn}
	}
	c.args = r.evalAll(e.Args)
	r.calls, r.in.calls = append(r.calls, c), append(r.in.calls, c)
	results := r.results(c, e)
	r.connectResults(c, e, results)
	for i := range results {
		results[i] = r.typed(results[i], signature.Results().At(i).Type())
	}
	return results
}

// connectResults gives a call that makes a guard or a connection a result that says so, whatever its callee's body shows.
func (r *reader) connectResults(c *call, e *ast.CallExpr, results []*node) {
	if len(results) == 0 {
		return
	}
	t := c.signature.Results().At(0).Type()
	if c.callee != nil && r.guards[c.callee.fn] != nil {
		results[0] = r.holding(&value{kind: guardValue, typ: t, client: r.guards[c.callee.fn]})
		return
	}
	var at ast.Node = e
	if r.placeOf[ast.Unparen(e.Fun)] != nil && c.callee == nil { // a guard has adapted a constructor, which is called here
		at = ast.Unparen(e.Fun)
	}
	if _, isConstructor := t.(*types.Signature); r.placeOf[at] == nil || r.placeOf[at].Form == connection.Shorthand || isConstructor {
		return
	}
	object := r.madeBy(c, t)
	r.madeAt(at, object)
	r.noteProxy(e, object)
	results[0] = r.holding(object)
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
func (r *reader) results(c *call, e *ast.CallExpr) []*node {
	results := make([]*node, c.signature.Results().Len())
	pass := func(param func(int) *node, count int) {
		for i, arg := range c.args {
			if count > 0 {
				assign(param(min(i, count-1)), arg)
			}
		}
	}
	through := func(name string) {
		channel := r.channel(name, c.signature)
		pass(func(i int) *node { return channel.params[i] }, len(channel.params))
		copy(results, channel.results)
	}
	if c.callee == nil {
		through("")
		return results
	}
	fn := c.callee.fn
	if w := r.wrapperMadeBy(fn); w != nil {
		w.constructed = true
		link(w.next, at(c.args, 1))
		link(w.receivers, join(c.args[min(2, len(c.args)):]...))
		return results
	}
	body := r.bodies[fn.Origin()]
	if isAbstract(fn) {
		through(fn.Name())
	} else if body != nil {
		body.mentioned = true
		params := body.signature.Params()
		pass(func(i int) *node { return r.input(params.At(i)) }, params.Len())
		for i, arg := range e.Args {
			if address, ok := arg.(*ast.UnaryExpr); ok && address.Op == token.AND && i < params.Len() && isVariable(address.X) {
				r.store(address.X, r.input(params.At(i))) // the callee may fill it
			}
		}
		for i := range results {
			results[i] = r.variable(body.signature.Results().At(i))
		}
	}
	if body == nil && !isAbstract(fn) || !r.isHandWritten(fn) {
		for i, arg := range c.args {
			r.handovers = append(r.handovers, handover{arg, paramType(c.signature, i), c})
		}
	}
	for i := range results {
		switch t := c.signature.Results().At(i).Type(); {
		case !isTracked(t):
		case passedThrough(c, i) != nil:
			results[i] = passedThrough(c, i)
		case !r.isHandWritten(fn) && (body == nil || !r.isOwn(t)):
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
func passedThrough(c *call, i int) *node {
	declared := c.callee.fn.Origin().Signature()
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
func (r *reader) madeBy(c *call, t types.Type) *value {
	object := &value{kind: libraryValue, typ: t}
	if c.callee == nil {
		object.parts = c.args
		return object
	}
	fn := c.callee.fn
	name := outbound.FuncName(fn)
	object.opaque = name == "resilhttp.Beneath"
	if connection.GuardedBy(c.callee.on) != nil {
		object.guards = []*node{c.callee.receiver}
	}
	object.hasTimeout = strings.HasPrefix(name, "context.WithTimeout") || strings.HasPrefix(name, "context.WithDeadline")
	for i, arg := range c.args {
		if !carriesDeadline(paramType(c.signature, i)) {
			object.parts = append(object.parts, arg)
		} else if name != "context.WithoutCancel" {
			object.contexts = append(object.contexts, arg)
		}
	}
	// A builder passes on what it was made with. What a client's call returns, such as a transaction, has no wrapper.
	_, sends := outbound.Of(fn, c.callee.on)
	if c.callee.on != nil && !sends && r.wrapperOf(c.callee.on) == nil {
		if !isAbstract(fn) {
			object.parts = append(object.parts, c.callee.receiver)
		}
		if object.contexts == nil && name != "http.Request.Context" {
			object.contexts = []*node{c.callee.receiver}
		}
	}
	if sends || isAbstract(fn) {
		object.from = c.callee.receiver
	}
	return object
}

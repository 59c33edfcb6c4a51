package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/gotype"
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

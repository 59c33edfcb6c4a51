package audit

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/outbound"
)

// target is one thing that a call may run. It has a body, or a wrapper, or else is a library's.
type target struct {
	callee
	body    *function
	wrapped *wrapped
	object  *value // the library's object, if it is known
	route   *route // its connections, if it is outbound and they are of a kind that can have a guard
	unseen  bool   // it is a method of a value from out of sight
}

// dispatch returns what a call of c may run. Seen stops at structs that embed each other.
func (p *program) dispatch(c callee, seen ...*node) (targets []target) {
	if w := p.wrapperOf(c.on); w != nil {
		return []target{{callee: c, wrapped: w.method(c.fn.Name())}}
	}
	if !isAbstract(c.fn) || c.on != nil && !types.IsInterface(c.on) {
		if body := p.bodies[c.fn.Origin()]; body != nil && (!body.generated || !isOutbound(c)) {
			return []target{{callee: c, body: body}}
		}
		for _, v := range c.receiver.all() {
			if v.kind == libraryValue {
				targets = append(targets, target{callee: c, object: v})
			}
		}
		if targets == nil {
			return []target{{callee: c}}
		}
		return targets
	}
	if slices.Contains(seen, c.receiver) {
		return nil
	}
	for _, v := range c.receiver.all() {
		var found types.Object
		var index []int
		if v.typ != nil {
			found, index, _ = types.LookupFieldOrMethod(v.typ, true, c.fn.Pkg(), c.fn.Name())
		}
		switch method, ok := found.(*types.Func); {
		case ok && v.kind == libraryValue && !p.isOwn(v.typ):
			targets = append(targets, target{callee: callee{method, v.typ, c.receiver}, object: v})
		case ok && v.kind != libraryValue:
			targets = append(targets, p.dispatch(p.throughFields(callee{fn: method, on: v.typ}, index), append(seen, c.receiver)...)...)
		case v == unseen || v.kind == libraryValue && types.IsInterface(v.typ):
			targets = append(targets, target{callee: c, unseen: true})
		}
	}
	if targets == nil && !slices.Contains(c.receiver.all(), absent) {
		return []target{{callee: c, unseen: true}}
	}
	return targets
}

func isOutbound(c callee) bool {
	_, ok := outbound.Of(c.fn, c.on)
	return ok
}

// called returns what a call of a function value may run.
func (p *program) called(n *node) (targets []target) {
	for _, v := range n.all() {
		if v.literal != nil {
			targets = append(targets, target{body: v.literal})
		} else if v.named != nil {
			targets = append(targets, p.dispatch(*v.named)...)
		}
	}
	return targets
}

// behind returns what a wrapper's method calls.
func (p *program) behind(w *wrapped) []target {
	fn := methodOf(w.iface, w.constructor.Pkg(), w.name)
	if fn == nil {
		return nil
	}
	return p.dispatch(callee{fn, w.iface, w.next})
}

// rewraps reports whether a call may go through a wrapper that is stored where its own next came
// from. Then the plain client may be there only until it is wrapped.
func rewraps(targets []target) bool {
	return slices.ContainsFunc(targets, func(t target) bool {
		return t.wrapped != nil && slices.ContainsFunc(t.wrapped.next.all(), func(v *value) bool { return v.wrapper == t.wrapped.wrapper })
	})
}

// handover is a value that a library is given, and so may call.
type handover struct {
	value *node
	as    types.Type
	at    *call
}

// edge is a way from one function to another.
type edge struct {
	to    *function
	call  *call    // nil for a literal that nothing is seen to call
	via   *wrapped // the forwarded method that it goes through
	maybe bool
}

// caller is an edge as seen from its end.
type caller struct {
	*function
	call  *call
	maybe bool
}

func (from *function) connect(e edge) {
	e.to.callers = append(e.to.callers, caller{from, e.call, e.maybe})
	from.edges = append(from.edges, e)
	e.to.called = e.to.called || !e.maybe
}

// connectAll makes the call graph. It returns the functions that wrappers call.
func (p *program) connectAll() (entries []*function) {
	for _, c := range p.calls {
		if c.callee != nil {
			c.targets = p.dispatch(*c.callee)
		} else {
			c.targets = p.called(c.function)
		}
		entries = append(entries, p.connect(c, c.targets)...)
	}
	for _, h := range p.handovers {
		if !slices.ContainsFunc(h.at.targets, func(t target) bool { return t.wrapped != nil }) {
			p.connectHandover(h)
		}
	}
	for _, w := range p.wrappers {
		if w.constructed {
			entries = append(entries, p.entriesOf(w)...)
		}
	}
	for _, f := range entries {
		f.called = true
	}
	for _, f := range p.functions {
		if f.parent != nil && !f.called && (!f.goroutine || f.parent.waits) {
			f.parent.connect(edge{to: f})
		}
	}
	p.connectLost()
	for _, w := range p.wrappers {
		entries = append(entries, p.injectedInto(w)...)
	}
	return entries
}

// injectedInto returns the methods behind a wrapper that gets its client from a container, such as fx:
// those of the types that the module hands to a library, and that fit the interface.
func (p *program) injectedInto(w *wrapper) (entries []*function) {
	if !w.constructed || w.client == nil || !p.CoversModule(w.client.Package) || !slices.Contains(w.next.all(), unseen) {
		return nil
	}
	for _, f := range p.mayImplement(w) {
		if method := w.method(f.object.Name()); f.implements == nil && slices.ContainsFunc(p.instance(f.signature.Recv().Type()).all(), func(v *value) bool { return v.lost }) {
			if f.implements = method; method.forwarded == "" {
				entries = append(entries, method.enter(f)...)
			}
		}
	}
	return entries
}

// connectLost lets the calls on values from out of sight reach the methods of the types that get there.
func (p *program) connectLost() {
	for _, h := range p.handovers {
		p.lose(h.value)
	}
	for _, f := range p.functions {
		if f.signature != nil && (!f.called || f.escapes) {
			for result := range f.signature.Results().Variables() {
				p.lose(p.variable(result))
			}
		}
	}
	for _, f := range p.functions {
		if f.object == nil || f.signature.Recv() == nil {
			continue
		}
		receiver := f.signature.Recv().Type()
		name := outbound.TypeName(receiver)
		madeElsewhere := name != nil && name.Exported() && f.pkg.Name != "main" && !p.CoversModule(f.pkg)
		if madeElsewhere || slices.ContainsFunc(p.instance(receiver).all(), func(v *value) bool { return v.lost }) {
			hub := &p.channel(f.object.Name(), f.signature).ofLost
			hub.edges = append(hub.edges, edge{to: f})
		}
	}
}

// lose marks the hand-written values in n, and those whose methods they promote.
func (p *program) lose(n *node) {
	for _, v := range n.all() {
		if v.kind != ownValue || v.lost {
			continue
		}
		v.lost = true
		if fields, ok := v.typ.Underlying().(*types.Struct); ok {
			for field := range fields.Fields() {
				if field.Embedded() {
					p.lose(p.variable(field))
				}
			}
		}
	}
}

// connect adds a call's edges, and returns the callbacks that it gives to a wrapper.
func (p *program) connect(c *call, targets []target) (callbacks []*function) {
	doubtful := rewraps(targets)
	for _, t := range targets {
		switch {
		case t.body != nil:
			c.in.connect(edge{to: t.body, call: c, maybe: doubtful})
		case t.unseen:
			c.in.connect(edge{to: &p.channel(t.fn.Name(), t.fn.Signature()).ofLost, call: c, maybe: true})
		case t.wrapped != nil && t.wrapped.forwarded != "":
			for _, inner := range p.behind(t.wrapped) {
				if inner.body != nil {
					c.in.connect(edge{to: inner.body, call: c, via: t.wrapped})
				}
			}
		case t.wrapped != nil:
			for _, arg := range c.args {
				callbacks = append(callbacks, t.wrapped.enter(bodiesOf(p.called(arg))...)...)
			}
		}
	}
	return callbacks
}

// connectHandover takes it that a library calls what it is given, while the function that gave it runs.
func (p *program) connectHandover(h handover) {
	bodies := bodiesOf(p.called(h.value))
	if iface, ok := h.as.Underlying().(*types.Interface); ok && slices.ContainsFunc(h.value.all(), func(v *value) bool { return v.kind == ownValue }) {
		for method := range iface.Methods() {
			bodies = append(bodies, bodiesOf(p.dispatch(callee{method, h.as, h.value}))...)
		}
	}
	for _, body := range bodies {
		body.escapes = true
		h.at.in.connect(edge{to: body, call: h.at})
	}
}

func bodiesOf(targets []target) (bodies []*function) {
	for _, t := range targets {
		if t.body != nil {
			bodies = append(bodies, t.body)
		}
	}
	return bodies
}

// entriesOf returns the implementations and fallbacks that a wrapper runs under a policy.
func (p *program) entriesOf(w *wrapper) (entries []*function) {
	for fn := range w.iface.Underlying().(*types.Interface).Methods() {
		method := w.method(fn.Name())
		for _, body := range bodiesOf(p.behind(method)) {
			if body.implements == nil || body.implements.forwarded != "" {
				body.implements = method
			}
			if method.forwarded == "" {
				entries = append(entries, method.enter(body)...)
			}
		}
	}
	if w.client == nil {
		return entries
	}
	for _, m := range w.client.Methods {
		for _, fallback := range m.Fallbacks {
			if fn, ok := fallback.Object.(*types.Func); ok {
				entries = append(entries, w.method(m.Name).enter(bodiesOf(p.dispatch(callee{fn, fallback.Receiver, w.receivers}))...)...)
			}
		}
	}
	return entries
}

// mayImplement returns the methods that a wrapper could call, by their names and their types' method sets.
func (p *program) mayImplement(w *wrapper) (bodies []*function) {
	iface := w.iface.Underlying().(*types.Interface)
	for fn := range iface.Methods() {
		for _, f := range p.channel(fn.Name(), fn.Signature()).methods {
			if types.Implements(types.NewPointer(pointee(f.signature.Recv().Type())), iface) {
				bodies = append(bodies, f)
			}
		}
	}
	return bodies
}

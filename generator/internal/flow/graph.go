package flow

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/outbound"
)

// Target is one thing that a call may run. It has a body, or a wrapper, or else is a library's.
type Target struct {
	Callee
	Body    *Function
	Wrapped *Wrapped
	object  *value // the library's object, if it is known
	Route   *Route // its connections, if it is outbound and they are of a kind that can have a guard
	Unseen  bool   // it is a method of a value from out of sight
}

// dispatch returns what a call of c may run. Seen stops at structs that embed each other.
func (p *Program) dispatch(c Callee, seen ...*node) (targets []Target) {
	if w := p.wrapperOf(c.On); w != nil {
		return []Target{{Callee: c, Wrapped: w.method(c.Fn.Name())}}
	}
	if !isAbstract(c.Fn) || c.On != nil && !types.IsInterface(c.On) {
		if body := p.bodies[c.Fn.Origin()]; body != nil && (!body.Generated || !IsOutbound(c)) {
			return []Target{{Callee: c, Body: body}}
		}
		for _, v := range c.receiver.all() {
			if v.kind == libraryValue {
				targets = append(targets, Target{Callee: c, object: v})
			}
		}
		if targets == nil {
			return []Target{{Callee: c}}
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
			found, index, _ = types.LookupFieldOrMethod(v.typ, true, c.Fn.Pkg(), c.Fn.Name())
		}
		switch method, ok := found.(*types.Func); {
		case ok && v.kind == libraryValue && !p.isOwn(v.typ):
			targets = append(targets, Target{Callee: Callee{method, v.typ, c.receiver}, object: v})
		case ok && v.kind != libraryValue:
			targets = append(targets, p.dispatch(p.throughFields(Callee{Fn: method, On: v.typ}, index), append(seen, c.receiver)...)...)
		case v == unseen || v.kind == libraryValue && types.IsInterface(v.typ):
			targets = append(targets, Target{Callee: c, Unseen: true})
		}
	}
	if targets == nil && !slices.Contains(c.receiver.all(), absent) {
		return []Target{{Callee: c, Unseen: true}}
	}
	return targets
}

// IsOutbound reports whether a call of c goes to another process.
func IsOutbound(c Callee) bool {
	_, ok := outbound.Of(c.Fn, c.On)
	return ok
}

// called returns what a call of a function value may run.
func (p *Program) called(n *node) (targets []Target) {
	for _, v := range n.all() {
		if v.literal != nil {
			targets = append(targets, Target{Body: v.literal})
		} else if v.named != nil {
			targets = append(targets, p.dispatch(*v.named)...)
		}
	}
	return targets
}

// Behind returns what a wrapper's method calls.
func (p *Program) Behind(w *Wrapped) []Target {
	fn := gotype.Method(w.Iface, w.Constructor.Pkg(), w.name)
	if fn == nil {
		return nil
	}
	return p.dispatch(Callee{fn, w.Iface, w.next})
}

// Rewraps reports whether a call may go through a wrapper that is stored where its own next came
// from. Then the plain client may be there only until it is wrapped.
func Rewraps(targets []Target) bool {
	return slices.ContainsFunc(targets, func(t Target) bool {
		return t.Wrapped != nil && slices.ContainsFunc(t.Wrapped.next.all(), func(v *value) bool { return v.wrapper == t.Wrapped.Wrapper })
	})
}

// handover is a value that a library is given, and so may call.
type handover struct {
	value *node
	as    types.Type
	at    *Call
}

// Edge is a way from one function to another.
type Edge struct {
	To    *Function
	Call  *Call    // nil for a literal that nothing is seen to call
	Via   *Wrapped // the forwarded method that it goes through
	Maybe bool
}

// Caller is an edge as seen from its end.
type Caller struct {
	*Function
	Call  *Call
	Maybe bool
}

func (from *Function) connect(e Edge) {
	e.To.callers = append(e.To.callers, Caller{from, e.Call, e.Maybe})
	from.Edges = append(from.Edges, e)
	e.To.called = e.To.called || !e.Maybe
}

// connectAll makes the call graph. It returns the functions that wrappers call.
func (p *Program) connectAll() (entries []*Function) {
	for _, c := range p.Calls {
		if c.Callee != nil {
			c.Targets = p.dispatch(*c.Callee)
		} else {
			c.Targets = p.called(c.function)
		}
		entries = append(entries, p.connect(c, c.Targets)...)
	}
	for _, h := range p.handovers {
		if !slices.ContainsFunc(h.at.Targets, func(t Target) bool { return t.Wrapped != nil }) {
			p.connectHandover(h)
		}
	}
	for _, w := range p.Wrappers {
		if w.Constructed {
			entries = append(entries, p.entriesOf(w)...)
		}
	}
	for _, f := range entries {
		f.called = true
	}
	for _, f := range p.Functions {
		if f.Parent != nil && !f.called && (!f.Goroutine || f.Parent.Waits) {
			f.Parent.connect(Edge{To: f})
		}
	}
	p.connectLost()
	for _, w := range p.Wrappers {
		entries = append(entries, p.injectedInto(w)...)
	}
	return entries
}

// injectedInto returns the methods behind a wrapper that gets its client from a container, such as fx:
// those of the types that the module hands to a library, and that fit the interface.
func (p *Program) injectedInto(w *Wrapper) (entries []*Function) {
	if !w.Constructed || w.Client == nil || !p.CoversModule(w.Client.Package) || !slices.Contains(w.next.all(), unseen) {
		return nil
	}
	for _, f := range p.MayImplement(w) {
		if method := w.method(f.Object.Name()); f.Implements == nil && slices.ContainsFunc(p.instance(f.Signature.Recv().Type()).all(), func(v *value) bool { return v.lost }) {
			f.Implements = method
			if method.Forwarded == "" {
				entries = append(entries, method.enter(f)...)
			}
		}
	}
	return entries
}

// connectLost lets the calls on values from out of sight reach the methods of the types that get there.
func (p *Program) connectLost() {
	for _, h := range p.handovers {
		p.lose(h.value)
	}
	for _, f := range p.Functions {
		if f.Signature != nil && (!f.called || f.Escapes) {
			for result := range f.Signature.Results().Variables() {
				p.lose(p.variable(result))
			}
		}
	}
	for _, f := range p.Functions {
		if f.Object == nil || f.Signature.Recv() == nil {
			continue
		}
		receiver := f.Signature.Recv().Type()
		name := gotype.Name(receiver)
		madeElsewhere := name != nil && name.Exported() && f.Pkg.Name != "main" && !p.CoversModule(f.Pkg)
		if madeElsewhere || slices.ContainsFunc(p.instance(receiver).all(), func(v *value) bool { return v.lost }) {
			hub := &p.channel(f.Object.Name(), f.Signature).ofLost
			hub.Edges = append(hub.Edges, Edge{To: f})
		}
	}
}

// lose marks the hand-written values in n, and those whose methods they promote.
func (p *Program) lose(n *node) {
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
func (p *Program) connect(c *Call, targets []Target) (callbacks []*Function) {
	doubtful := Rewraps(targets)
	for _, t := range targets {
		switch {
		case t.Body != nil:
			c.In.connect(Edge{To: t.Body, Call: c, Maybe: doubtful})
		case t.Unseen:
			c.In.connect(Edge{To: &p.channel(t.Fn.Name(), t.Fn.Signature()).ofLost, Call: c, Maybe: true})
		case t.Wrapped != nil && t.Wrapped.Forwarded != "":
			for _, inner := range p.Behind(t.Wrapped) {
				if inner.Body != nil {
					c.In.connect(Edge{To: inner.Body, Call: c, Via: t.Wrapped})
				}
			}
		case t.Wrapped != nil:
			for _, arg := range c.args {
				callbacks = append(callbacks, t.Wrapped.enter(bodiesOf(p.called(arg))...)...)
			}
		}
	}
	return callbacks
}

// connectHandover takes it that a library calls what it is given, while the function that gave it runs.
func (p *Program) connectHandover(h handover) {
	bodies := bodiesOf(p.called(h.value))
	if iface, ok := h.as.Underlying().(*types.Interface); ok && slices.ContainsFunc(h.value.all(), func(v *value) bool { return v.kind == ownValue }) {
		for method := range iface.Methods() {
			bodies = append(bodies, bodiesOf(p.dispatch(Callee{method, h.as, h.value}))...)
		}
	}
	for _, body := range bodies {
		body.Escapes = true
		h.at.In.connect(Edge{To: body, Call: h.at})
	}
}

func bodiesOf(targets []Target) (bodies []*Function) {
	for _, t := range targets {
		if t.Body != nil {
			bodies = append(bodies, t.Body)
		}
	}
	return bodies
}

// entriesOf returns the implementations and fallbacks that a wrapper runs under a policy.
func (p *Program) entriesOf(w *Wrapper) (entries []*Function) {
	for fn := range w.Iface.Underlying().(*types.Interface).Methods() {
		method := w.method(fn.Name())
		for _, body := range bodiesOf(p.Behind(method)) {
			if body.Implements == nil || body.Implements.Forwarded != "" {
				body.Implements = method
			}
			if method.Forwarded == "" {
				entries = append(entries, method.enter(body)...)
			}
		}
	}
	if w.Client == nil {
		return entries
	}
	for _, m := range w.Client.Methods {
		for _, fallback := range m.Fallbacks {
			if fn, ok := fallback.Object.(*types.Func); ok {
				entries = append(entries, w.method(m.Name).enter(bodiesOf(p.dispatch(Callee{fn, fallback.Receiver, w.receivers}))...)...)
			}
		}
	}
	return entries
}

// MayImplement returns the methods that a wrapper could call, by their names and their types' method sets.
func (p *Program) MayImplement(w *Wrapper) (bodies []*Function) {
	iface := w.Iface.Underlying().(*types.Interface)
	for fn := range iface.Methods() {
		for _, f := range p.channel(fn.Name(), fn.Signature()).methods {
			if types.Implements(types.NewPointer(gotype.Pointee(f.Signature.Recv().Type())), iface) {
				bodies = append(bodies, f)
			}
		}
	}
	return bodies
}

// PossibleCallers returns f's callers, and the calls on values from out of sight that have its name and signature.
// Where a container or another module connects the two, the method sets are all there is to go by.
func (p *Program) PossibleCallers(f *Function) []Caller {
	if f.Object == nil || f.Signature.Recv() == nil {
		return f.callers
	}
	return append(slices.Clip(f.callers), p.channel(f.Object.Name(), f.Signature).ofLost.callers...)
}

package flow

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/outbound"
)

// This file says which connections a call goes through.

// Route is what a call is seen to send through.
type Route struct {
	guards    []*value
	Open      []*Place // where a connection without a guard is made
	foreign   bool     // a library has made a client that has no guard
	Maker     string   // the function that has made such a client, if that is known
	inProcess bool     // it leads to a database without a server
	Lost      bool     // it leads out of sight
}

// HasGuard reports whether any of its connections has a guard.
func (r *Route) HasGuard() bool { return r.guards != nil }

// IsBare reports whether any of its connections is seen to have none.
func (r *Route) IsBare() bool { return r.Open != nil || r.foreign }

func (r *Route) leadsSomewhere() bool {
	return r.guards != nil || r.Open != nil || r.inProcess || r.Lost
}

func (r *Route) add(other Route) {
	r.guards, r.Open = append(r.guards, other.guards...), append(r.Open, other.Open...)
	r.inProcess, r.Lost = r.inProcess || other.inProcess, r.Lost || other.Lost
}

// tracer follows a client back to what it was made of.
type tracer struct {
	kinds []*connection.Kind // the connections that it can send through
	known map[*value]Route
}

func newTracer(kinds ...*connection.Kind) tracer { return tracer{kinds, make(map[*value]Route)} }

func (t tracer) nodes(nodes []*node) (r Route) {
	for _, n := range nodes {
		for _, v := range n.all() {
			r.add(t.value(v))
		}
	}
	r.guards, r.Open = distinct(r.guards), distinct(r.Open)
	return r
}

func distinct[T comparable](all []T) (kept []T) {
	for _, one := range all {
		if !slices.Contains(kept, one) {
			kept = append(kept, one)
		}
	}
	return kept
}

func (t tracer) value(v *value) Route {
	r, ok := t.known[v]
	if ok {
		return r
	}
	t.known[v] = Route{} // against cycles
	switch {
	case v == unseen:
		r.Lost = true
	case v.kind == guardValue && slices.Contains(t.kinds, connection.GuardedBy(v.typ)):
		r.guards = []*value{v}
	case v.kind == ownValue || v.kind == libraryValue && !v.opaque:
		r = t.object(v)
	}
	t.known[v] = r
	return r
}

func (t tracer) object(v *value) Route {
	// A guard covers all that it is put on, whatever else is beneath it.
	applied := t.nodes(v.guards)
	if applied.guards != nil && v.assigned == nil {
		return applied
	}
	r := t.nodes(v.sendsWith())
	switch at := v.place; {
	case at == nil || !slices.Contains(t.kinds, at.Kind) || r.guards != nil:
	case at.InProcess:
		r = Route{inProcess: true}
	case r.Open == nil && !r.inProcess:
		r = Route{Open: []*Place{at}}
	}
	return r
}

// routeOf returns what one target of a call sends through.
func (c *Call) routeOf(t Target, kinds []*connection.Kind) (r Route) {
	trace := newTracer(kinds...)
	clients := t.receiver.all()
	if t.object != nil {
		r.Lost, clients = slices.Contains(clients, unseen), []*value{t.object} // the other objects are targets of their own
	}
	for _, v := range clients {
		one := trace.value(v)
		r.add(one)
		switch {
		case one.leadsSomewhere() || v.kind != libraryValue:
		case isAny(v.typ): // as from a context or a sync.Map
			r.Lost = true
		default:
			r.foreign, r.Maker = true, v.maker
		}
	}
	if r.leadsSomewhere() {
		return r
	}
	// A helper such as a Redis script sends through the client that it is given.
	for i, arg := range c.args {
		param := gotype.Name(paramType(c.Signature, i))
		if param != nil && types.IsInterface(param.Type()) && library.Declaring(param.Pkg().Path()) != nil {
			r.add(trace.nodes([]*node{arg}))
		}
	}
	if r.leadsSomewhere() {
		r.foreign = false
	}
	r.Lost = r.Lost || !r.leadsSomewhere() && t.Fn.Signature().Recv() != nil && clients == nil
	r.foreign = r.foreign || !r.leadsSomewhere()
	return r
}

func isAny(t types.Type) bool {
	iface, ok := gotype.Underlying(t).(*types.Interface)
	return ok && iface.Empty()
}

// kindsOf returns the connections that a call can go through.
func kindsOf(sent outbound.Call) (kinds []*connection.Kind) {
	for _, kind := range connection.Kinds {
		if slices.ContainsFunc(sent.Through, kind.Carries) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// OwnKind returns the connection that a call cannot be made without, or nil. An SDK may make its own.
func OwnKind(sent outbound.Call) *connection.Kind { return library.SeamOf(sent.Library) }

// traceAll finds each outbound target's route. Where one leads out of sight, it may be
// any of the program's connections of its kind, so it takes the sum of those.
func (p *Program) traceAll() {
	all := make(map[*connection.Kind]*Route)
	for _, kind := range connection.Kinds {
		all[kind] = new(Route)
	}
	for _, at := range p.places {
		if at.made != nil {
			all[at.Kind].add(newTracer(at.Kind).value(at.made))
		}
	}
	lost := make(map[*Route]*connection.Kind)
	for _, c := range p.Calls {
		for i, t := range c.Targets {
			sent, ok := t.Outbound()
			if !ok || kindsOf(sent) == nil || c.In.Generated {
				continue
			}
			r, kind := c.routeOf(t, kindsOf(sent)), OwnKind(sent)
			c.Targets[i].Route = &r
			switch {
			case kind == nil:
			case r.Lost && p.CoversModule(c.In.Pkg):
				lost[&r] = kind
			case r.foreign && t.Fn.Signature().Recv() != nil:
				all[kind].foreign = true
			}
		}
	}
	for _, c := range p.Proxies {
		c.Targets[0].Route = new(newTracer(connection.HTTP).value(c.Targets[0].object))
	}
	for r, kind := range lost {
		sum := all[kind]
		if sum.IsBare() && sum.guards != nil || !sum.leadsSomewhere() {
			continue // it could be either
		}
		r.add(*sum)
		r.Lost = false
	}
}

// Outbound reports whether the target is a library's, and goes to another process.
func (t Target) Outbound() (outbound.Call, bool) {
	if t.Body != nil || t.Wrapped != nil {
		return outbound.Call{}, false
	}
	return outbound.Of(t.Fn, t.On)
}

// IsLocal reports whether the target only ever reaches a database inside the process.
func (t Target) IsLocal() bool {
	return t.Route != nil && t.Route.inProcess && t.Route.guards == nil && !t.Route.IsBare() && !t.Route.Lost
}

// IsGivenGuard reports whether the call's receiver or arguments hold guarded connections, and none without a guard.
func (c *Call) IsGivenGuard() bool {
	given := newTracer(connection.Kinds...).nodes(append(slices.Clip(c.args), c.Callee.receiver))
	return given.HasGuard() && !given.IsBare()
}

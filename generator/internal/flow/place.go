package flow

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/connection"
)

// This file notes, while the source is read, where connections are made and guards are put on them.

// Place is where a connection is made.
type Place struct {
	connection.Place
	made *value // nil if it makes no client, as http.Get does not
}

// madeAt notes that an expression or a declaration makes v.
func (r *reader) madeAt(n ast.Node, v *value) {
	at := r.placeOf[n]
	if at != nil && at.Form != connection.Shorthand && at.made == nil {
		v.place, at.made = at, v
		if at.Guard != nil {
			v.guards = append(v.guards, r.object(at.Guard))
		}
	}
}

// noteProxy keeps v if it is a new reverse proxy, which sends requests without a call that the source shows.
func (r *reader) noteProxy(e ast.Expr, v *value) {
	if connection.HasTransport(v.typ) && !connection.IsClient(v.typ) {
		r.Proxies = append(r.Proxies, &Call{Expr: e, In: r.in, Accepted: r.acceptedAt(e), Targets: []Target{{object: v}}})
	}
}

// applyGuards marks the clients that a guard has changed in place.
func (p *Program) applyGuards() {
	for _, c := range p.Calls {
		if c.Callee == nil || len(c.args) != 1 {
			continue
		}
		kind := connection.GuardedBy(c.Callee.On)
		if kind == nil || kind == connection.HTTP && c.Callee.Fn.Name() != "Proxy" {
			continue
		}
		for _, v := range c.args[0].all() {
			if v.kind == libraryValue {
				v.guards = append(v.guards, c.Callee.receiver)
			}
		}
	}
}

// connectResults gives a call that makes a guard or a connection a result that says so, whatever its callee's body shows.
func (r *reader) connectResults(c *Call, e *ast.CallExpr, results []*node) {
	if len(results) == 0 {
		return
	}
	t := c.Signature.Results().At(0).Type()
	if c.Callee != nil && r.guards[c.Callee.Fn] != nil {
		results[0] = r.holding(&value{kind: guardValue, typ: t, client: r.guards[c.Callee.Fn]})
		return
	}
	var at ast.Node = e
	if r.placeOf[ast.Unparen(e.Fun)] != nil && c.Callee == nil { // a guard has adapted a constructor, which is called here
		at = ast.Unparen(e.Fun)
	}
	if _, isConstructor := t.(*types.Signature); r.placeOf[at] == nil || r.placeOf[at].Form == connection.Shorthand || isConstructor {
		return
	}
	object := r.madeBy(c, t)
	r.madeAt(at, object)
	r.noteProxy(e, object)
	c.Guarded = object.guards != nil
	results[0] = r.holding(object)
}

// HasGuardedPlace reports whether the program puts a guard on any connection of a kind.
func (p *Program) HasGuardedPlace(kind *connection.Kind) bool {
	return slices.ContainsFunc(p.places, func(at *Place) bool { return at.Kind == kind && at.Guard != nil })
}

package audit

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/outbound"
)

// This file says whether a call goes through a guarded connection.

// route is what a call is seen to send through.
type route struct {
	guards    []*value
	open      []*place // where a connection without a guard is made
	foreign   bool     // a library has made a client that has no guard
	inProcess bool     // it leads to a database without a server
	lost      bool     // it leads out of sight
}

func (r *route) isBare() bool { return r.open != nil || r.foreign }

func (r *route) leadsSomewhere() bool {
	return r.guards != nil || r.open != nil || r.inProcess || r.lost
}

func (r *route) add(other route) {
	r.guards, r.open = append(r.guards, other.guards...), append(r.open, other.open...)
	r.inProcess, r.lost = r.inProcess || other.inProcess, r.lost || other.lost
}

// tracer follows a client back to what it was made of.
type tracer struct {
	kinds []*connection.Kind // the connections that it can send through
	known map[*value]route
}

func (t tracer) nodes(nodes []*node) (r route) {
	for _, n := range nodes {
		for _, v := range n.all() {
			r.add(t.value(v))
		}
	}
	r.guards, r.open = distinct(r.guards), distinct(r.open)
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

func (t tracer) value(v *value) route {
	r, ok := t.known[v]
	if ok {
		return r
	}
	t.known[v] = route{} // against cycles
	switch {
	case v == unseen:
		r.lost = true
	case v.kind == guardValue && slices.Contains(t.kinds, connection.GuardedBy(v.typ)):
		r.guards = []*value{v}
	case v.kind == ownValue || v.kind == libraryValue && !v.opaque:
		r = t.object(v)
	}
	t.known[v] = r
	return r
}

func (t tracer) object(v *value) route {
	// A guard covers all that it is put on, whatever else is beneath it.
	applied := t.nodes(v.guards)
	if applied.guards != nil && v.assigned == nil {
		return applied
	}
	r := t.nodes(v.sendsWith())
	switch at := v.place; {
	case at == nil || !slices.Contains(t.kinds, at.Kind) || r.guards != nil:
	case at.InProcess:
		r = route{inProcess: true}
	case r.open == nil && !r.inProcess:
		r = route{open: []*place{at}}
	}
	return r
}

// routeOf returns what one target of a call sends through.
func (a *auditor) routeOf(c *call, t target, kinds []*connection.Kind) (r route) {
	trace := tracer{kinds, make(map[*value]route)}
	clients := t.receiver.all()
	if t.object != nil {
		r.lost, clients = slices.Contains(clients, unseen), []*value{t.object} // the other objects are targets of their own
	}
	for _, v := range clients {
		one := trace.value(v)
		r.add(one)
		switch {
		case one.leadsSomewhere() || v.kind != libraryValue:
		case isAny(v.typ): // as from a context or a sync.Map
			r.lost = true
		default:
			r.foreign = true
		}
	}
	if r.leadsSomewhere() {
		return r
	}
	// A helper such as a Redis script sends through the client that it is given.
	for i, arg := range c.args {
		param := outbound.TypeName(paramType(c.signature, i))
		if param != nil && types.IsInterface(param.Type()) && library.Declaring(param.Pkg().Path()) != nil {
			r.add(trace.nodes([]*node{arg}))
		}
	}
	if r.leadsSomewhere() {
		r.foreign = false
	}
	r.lost = r.lost || !r.leadsSomewhere() && t.fn.Signature().Recv() != nil && clients == nil
	r.foreign = r.foreign || !r.leadsSomewhere()
	return r
}

func isAny(t types.Type) bool {
	iface, ok := underlying(t).(*types.Interface)
	return ok && iface.Empty()
}

// kindsOf returns the connections that a call can go through.
func kindsOf(sent outbound.Call) (kinds []*connection.Kind) {
	for _, kind := range connection.Kinds {
		if slices.Contains(sent.Through, kind.Preset) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// ownKind returns the connection that a call cannot be made without, or nil. An SDK may make its own.
func ownKind(sent outbound.Call) *connection.Kind {
	for _, kind := range connection.Kinds {
		if slices.Contains(kind.Libraries, sent.Library) {
			return kind
		}
	}
	return nil
}

// traceAll finds each outbound target's route. Where one leads out of sight, it may be
// any of the program's connections of its kind, so it takes the sum of those.
func (a *auditor) traceAll(calls []*call) {
	all := make(map[*connection.Kind]*route)
	for _, kind := range connection.Kinds {
		all[kind] = new(route)
	}
	for _, at := range a.places {
		if at.made != nil {
			all[at.Kind].add(tracer{[]*connection.Kind{at.Kind}, make(map[*value]route)}.value(at.made))
		}
	}
	lost := make(map[*route]*connection.Kind)
	for _, c := range calls {
		for i, t := range c.targets {
			sent, ok := t.outbound()
			if !ok || kindsOf(sent) == nil {
				continue
			}
			r, kind := a.routeOf(c, t, kindsOf(sent)), ownKind(sent)
			c.targets[i].route = &r
			switch {
			case kind == nil:
			case r.lost && a.CoversModule(c.in.pkg):
				lost[&r] = kind
			case r.foreign && t.fn.Signature().Recv() != nil:
				all[kind].foreign = true
			}
		}
	}
	for r, kind := range lost {
		sum := all[kind]
		if sum.isBare() && sum.guards != nil || !sum.leadsSomewhere() {
			continue // it could be either
		}
		r.add(*sum)
		r.lost = false
	}
}

// outbound reports whether the target is a library's, and goes to another process.
func (t target) outbound() (outbound.Call, bool) {
	if t.body != nil || t.wrapped != nil {
		return outbound.Call{}, false
	}
	return outbound.Of(t.fn, t.on)
}

// isLocal reports whether the target only ever reaches a database inside the process.
func (t target) isLocal() bool {
	return t.route != nil && t.route.inProcess && t.route.guards == nil && !t.route.isBare() && !t.route.lost
}

// connectionCover returns how far the target's connections protect it.
func (a *auditor) connectionCover(c *call, t target) cover {
	if t.wrapped != nil { // what a wrapper forwards may still meet a guard
		covers := []cover{}
		for _, inner := range a.behind(t.wrapped) {
			sent, ok := inner.outbound()
			if !ok || kindsOf(sent) == nil {
				return uncovered
			}
			inner.route = new(a.routeOf(c, inner, kindsOf(sent)))
			covers = append(covers, a.connectionCover(c, inner))
		}
		return weakest(covers)
	}
	if t.route == nil || t.route.isBare() || t.route.lost {
		return uncovered
	}
	var covers []cover
	for _, guard := range t.route.guards {
		covers = append(covers, guardCover(guard, t.fn))
	}
	return weakest(covers)
}

// guardCover returns what a guard's policy does for a call of fn.
func guardCover(guard *value, fn *types.Func) cover {
	if guard.client == nil {
		return uncovered
	}
	var covers []cover
	for _, m := range guard.client.Methods {
		if slices.Contains(requestsOf(guard.client.Connection, fn), m.Name) {
			covers = append(covers, coverOf(m))
		}
	}
	return weakest(covers)
}

// requestsOf returns the methods of a kind's Connection that a call of fn may come to. Fn is nil for a proxy.
func requestsOf(kind *connection.Kind, fn *types.Func) []string {
	switch kind {
	case connection.HTTP:
		return []string{"Request"}
	case connection.Redis:
		if fn.Name() == "Exec" || strings.HasSuffix(fn.Name(), "Pipelined") {
			return []string{"Pipeline"}
		}
		return []string{"Command"}
	case connection.SQL:
		for _, request := range []string{"Query", "Exec", "Prepare", "Begin", "Ping"} {
			if fn.Pkg().Path() == "database/sql" && strings.HasPrefix(fn.Name(), request) {
				return []string{request}
			}
		}
		if fn.Name() == "Commit" {
			return []string{"Complete"}
		}
		return []string{"Query", "Exec"}
	}
	results := fn.Signature().Results()
	if kind == connection.GRPC && results.Len() > 0 && methodOf(results.At(0).Type(), nil, "RecvMsg") != nil {
		return []string{"NewStream"}
	}
	return []string{"Unary"}
}

// explainRoute adds what is known of its connections to the finding about a target that they do not protect.
func (a *auditor) explainRoute(t target, finding *Finding) {
	r := t.route
	if r == nil || finding.Kind != Bare && finding.Kind != Unknown {
		return
	}
	sent, _ := t.outbound()
	isShorthand := ownKind(sent) == connection.HTTP && t.fn.Signature().Recv() == nil
	awaitsWrapper := finding.Remedy.Dependency != sent.Dependency
	finding.Remedy.AtConnection = !awaitsWrapper && (r.open != nil || isShorthand)
	isOfKind := func(at *place) bool { return at.Kind == ownKind(sent) && at.Guard != nil }
	switch {
	case r.open != nil && len(a.guards) > 0:
		finding.Message = "is not guarded on the connection that is made at " + diag.Place(a.Dir, a.Fset.Position(r.open[0].Node.Pos()))
	case r.isBare():
	case r.guards != nil && !r.lost:
		finding.Kind, finding.Message = Unknown, "goes through a guard whose policy is not in these packages"
	case r.guards != nil || r.lost && slices.ContainsFunc(a.places, isOfKind):
		finding.Kind, finding.Message = Unknown, "is made on a connection that may or may not have a guard"
	}
}

// judgeProxies counts each reverse proxy as one outbound call, where it is made.
func (a *auditor) judgeProxies() {
	for _, c := range a.proxies {
		proxy := c.proxy
		r := tracer{[]*connection.Kind{connection.HTTP}, make(map[*value]route)}.value(proxy)
		covered := a.connectionCover(c, target{route: &r})
		if covered == uncovered && proxy.isOverWrapper() {
			covered = a.wrapperCoverOf(proxy, "RoundTrip")
		}
		finding := Finding{Kind: Bare, Call: "httputil.ReverseProxy", Message: "is not guarded", Remedy: Remedy{Dependency: "net/http/httputil.ReverseProxy", AtConnection: true}}
		if r.guards != nil && !r.isBare() {
			finding.Kind, finding.Message = Unknown, "goes through a guard whose policy is not in these packages"
		}
		switch {
		case c.in.generated:
		case covered != uncovered:
			a.report.count(covered)
		case c.accepted != nil:
			a.accept(c)
		default:
			a.report.Total++
			a.add(c, finding)
		}
	}
}

// place is where a connection is made.
type place struct {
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
		r.proxies = append(r.proxies, &call{expr: e, in: r.in, accepted: r.acceptedAt(e), proxy: v})
	}
}

// applyGuards marks the clients that a guard has changed in place.
func (p *program) applyGuards() {
	for _, c := range p.calls {
		if c.callee == nil || len(c.args) != 1 {
			continue
		}
		kind := connection.GuardedBy(c.callee.on)
		if kind == nil || kind == connection.HTTP && c.callee.fn.Name() != "Proxy" {
			continue
		}
		for _, v := range c.args[0].all() {
			if v.kind == libraryValue {
				v.guards = append(v.guards, c.callee.receiver)
			}
		}
	}
}

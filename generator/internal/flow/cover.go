package flow

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/model"
)

// Cover is how far a policy protects a call. More is better.
type Cover uint8

// The covers.
const (
	Uncovered Cover = iota
	Untimed         // the policy has timeout off
	Observed        // its timeout cuts nothing
	Enforced
)

// coverOf returns that of a guarded method. One that is not in the packages that are read is nil.
func coverOf(m *model.Method) Cover {
	switch {
	case m == nil || m.Policy.Timeout.Enforced() > 0:
		return Enforced
	case m.Policy.Timeout.Observed() > 0:
		return Observed
	}
	return Untimed
}

// Weakest returns the cover of a call that may go any of several ways.
func Weakest(covers []Cover) Cover {
	if len(covers) == 0 {
		return Uncovered
	}
	return slices.Min(covers)
}

// enter notes that the method runs the functions under its policy, and returns them.
func (w *Wrapped) enter(bodies ...*Function) []*Function {
	for _, f := range bodies {
		f.entered = min(cmp.Or(f.entered, Enforced), coverOf(w.resolved))
	}
	return bodies
}

// markCover gives f, and all that it certainly calls, the weakest cover of the wrappers that lead there.
func markCover(f *Function, c Cover) {
	if f.cover != Uncovered && f.cover <= c {
		return
	}
	f.cover = c
	for _, e := range f.Edges {
		if !e.Maybe {
			markCover(e.To, c)
		}
	}
}

// WrapperCover returns the cover that the wrappers give to a target which they guard.
func (c *Call) WrapperCover(t Target) (best Cover) {
	if c.In.Reach == ThroughWrapper {
		best = c.In.cover
	}
	switch {
	case t.Wrapped != nil && t.Wrapped.Forwarded == "":
		return max(best, coverOf(t.Wrapped.resolved))
	case t.object.isOverWrapper():
		return max(best, wrapperCoverOf(t.object, "RoundTrip", "Do"))
	case c.isGivenWrapper():
		return Enforced // which of its methods the helper calls is not known
	}
	return best
}

// wrapperCoverOf returns the cover of the wrappers that an object sends through, by the named methods if they have one.
func wrapperCoverOf(object *value, names ...string) Cover {
	var covers []Cover
	search(object.parts, func(v *value) []*node { return v.parts }, func(v *value) bool {
		if v.kind != wrapperValue {
			return false
		}
		found := Enforced
		for _, name := range names {
			found = min(found, coverOf(v.wrapper.method(name).resolved))
		}
		covers = append(covers, found)
		return false
	})
	return Weakest(covers)
}

// CoverAbove returns what the wrappers above a guarded connection add, which takes their deadline to arrive.
func (c *Call) CoverAbove(t Target) Cover {
	direct := t.Wrapped != nil && !t.Wrapped.LacksContext()
	if direct || c.In.WaitedFor() || c.DeadlineArrives(t) {
		return c.WrapperCover(t)
	}
	return Uncovered
}

// ConnectionCover returns how far the target's connections protect it.
func (p *Program) ConnectionCover(c *Call, t Target) Cover {
	if t.Wrapped != nil { // what a wrapper forwards may still meet a guard
		covers := []Cover{}
		for _, inner := range p.Behind(t.Wrapped) {
			sent, ok := inner.Outbound()
			if !ok || kindsOf(sent) == nil {
				return Uncovered
			}
			inner.Route = new(c.routeOf(inner, kindsOf(sent)))
			covers = append(covers, p.ConnectionCover(c, inner))
		}
		return Weakest(covers)
	}
	if t.Route == nil || t.Route.IsBare() || t.Route.Lost {
		return Uncovered
	}
	var covers []Cover
	for _, guard := range t.Route.guards {
		covers = append(covers, guardCover(guard, t.Fn))
	}
	return Weakest(covers)
}

// guardCover returns what a guard's policy does for a call of fn.
func guardCover(guard *value, fn *types.Func) Cover {
	if guard.client == nil {
		return Uncovered
	}
	requests := guard.client.Connection.Requests(fn)
	if requests == nil {
		return Untimed
	}
	var covers []Cover
	for _, m := range guard.client.Methods {
		if slices.Contains(requests, m.Name) {
			covers = append(covers, coverOf(m))
		}
	}
	return Weakest(covers)
}

// ProxyCover returns what a wrapper gives to one of the program's proxies, as its transport.
func (c *Call) ProxyCover() Cover { return wrapperCoverOf(c.Targets[0].object, "RoundTrip") }

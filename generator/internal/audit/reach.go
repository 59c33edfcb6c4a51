package audit

import "slices"

// reach is the ways in which a function is reached.
type reach uint8

const (
	throughWrapper reach = 1 << iota
	throughAccepted
	throughUnknown
	directly
)

// mark adds a way of being reached to a function, and to all that it certainly calls.
func mark(f *function, how reach, breach *edge) {
	if f.reach&how != 0 {
		return
	}
	if f.reach |= how; how == directly {
		f.breach = breach
	}
	for i, e := range f.edges {
		switch {
		case e.maybe && how == directly:
			mark(e.to, throughUnknown, nil)
		case e.maybe:
		case how == directly && e.isBreach() && e.call.accepted != nil:
		case how == directly && e.isBreach() && breach == nil:
			mark(e.to, how, &f.edges[i])
		default:
			mark(e.to, how, breach)
		}
	}
}

// isBreach reports whether the edge leads to an implementation, and not through its wrapper's policy.
func (e edge) isBreach() bool { return e.call != nil && !e.maybe && e.to.implements != nil }

// markAll works out how each function is reached. One that no wrapper leads to is taken to run, without one.
func (p *program) markAll(entries []*function) {
	for _, f := range entries {
		mark(f, throughWrapper, nil)
		markCover(f, f.entered)
	}
	for _, w := range p.wrappers {
		if w.constructed && (w.next.values == nil || slices.ContainsFunc(w.next.values, p.hidesItsType)) {
			for _, f := range p.mayImplement(w) {
				if f.implements == nil {
					mark(f, throughUnknown, nil)
				}
			}
		}
	}
	for _, f := range p.functions {
		for _, e := range f.edges {
			if e.isBreach() && e.call.accepted != nil {
				mark(e.to, throughAccepted, nil)
			}
		}
	}
	// Callers come first, so that what they call knows by which call it is reached.
	roots := slices.DeleteFunc(slices.Clone(p.functions), func(f *function) bool { return f.reach != 0 })
	for _, called := range []bool{false, true} {
		for _, f := range roots {
			if f.called == called {
				mark(f, directly, nil)
			}
		}
	}
}

// hidesItsType reports whether v could be of any hand-written type.
func (p *program) hidesItsType(v *value) bool {
	return v == unseen || v.kind == libraryValue && p.isOwn(v.typ)
}

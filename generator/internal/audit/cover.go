package audit

import (
	"cmp"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/model"
)

// cover is how far a policy protects a call. More is better.
type cover uint8

const (
	uncovered cover = iota
	untimed         // the policy has timeout off
	observed        // its timeout cuts nothing
	enforced
)

// coverOf returns that of a guarded method. One that is not in the audited packages is nil.
func coverOf(m *model.Method) cover {
	switch {
	case m == nil || m.Policy.Timeout.Enforced() > 0:
		return enforced
	case m.Policy.Timeout.Observed() > 0:
		return observed
	}
	return untimed
}

// weakest returns the cover of a call that may go any of several ways.
func weakest(covers []cover) cover {
	if len(covers) == 0 {
		return uncovered
	}
	return slices.Min(covers)
}

// count counts a call that is no finding.
func (r *Report) count(c cover) {
	r.Total++
	switch c {
	case enforced:
		r.Guarded++
	case observed:
		r.Observed++
	case untimed, uncovered:
		r.TimeoutOff++
	}
}

// enter notes that the method runs the functions under its policy, and returns them.
func (w *wrapped) enter(bodies ...*function) []*function {
	for _, f := range bodies {
		f.entered = min(cmp.Or(f.entered, enforced), coverOf(w.resolved))
	}
	return bodies
}

// markCover gives f, and all that it certainly calls, the weakest cover of the wrappers that lead there.
func markCover(f *function, c cover) {
	if f.cover != uncovered && f.cover <= c {
		return
	}
	f.cover = c
	for _, e := range f.edges {
		if !e.maybe {
			markCover(e.to, c)
		}
	}
}

// wrapperCover returns the cover that the wrappers give to a target which they guard.
func (a *auditor) wrapperCover(c *call, t target) (best cover) {
	if c.in.reach == throughWrapper {
		best = c.in.cover
	}
	switch {
	case t.wrapped != nil && t.wrapped.forwarded == "":
		return max(best, coverOf(t.wrapped.resolved))
	case t.object.isOverWrapper():
		return max(best, a.wrapperCoverOf(t.object, "RoundTrip", "Do"))
	case a.isGivenWrapper(c):
		return enforced // which of its methods the helper calls is not known
	}
	return best
}

// wrapperCoverOf returns the cover of the wrappers that an object sends through, by the named methods if they have one.
func (a *auditor) wrapperCoverOf(object *value, names ...string) cover {
	var covers []cover
	search(object.parts, func(v *value) []*node { return v.parts }, func(v *value) bool {
		if v.kind != wrapperValue {
			return false
		}
		found := enforced
		for _, name := range names {
			found = min(found, coverOf(v.wrapper.method(name).resolved))
		}
		covers = append(covers, found)
		return false
	})
	return weakest(covers)
}

package resolve

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// timeoutResolver resolves timeout, and makes sure that it reaches the implementation and cuts nothing off.
type timeoutResolver struct{ *methodResolver }

func (m timeoutResolver) resolveTimeout() {
	all := m.stack.all(directive.Timeout)
	// A library observes a timeout for want of knowing better. A duration that is given above its line is enforced.
	if i := slices.IndexFunc(all, func(a *scan.Annotation) bool { return a.Observes() && library.Describing(a) != nil }); i >= 0 {
		if slices.ContainsFunc(all[i+1:], func(a *scan.Annotation) bool { return a.Value != nil }) {
			all = slices.Delete(all, i, i+1)
		}
	}
	if all == nil {
		if !m.unsure {
			m.decide("there is no timeout", "timeout 1s", "choose a duration, here or on the interface, or say timeout off")
		}
		m.unsure = true
		return
	}
	m.inherit(all)
	if !m.unsure {
		m.checkDeadline(lastGiving(all, "covers"))
	}
}

// resolvePartial notes whether the end of its context may empty what a method returns.
func (m timeoutResolver) resolvePartial() {
	described := slices.ContainsFunc(library.WithBases(m.Libraries), func(l *library.Library) bool { return l.Partial(m.Name) })
	// With covers=call the author has said that the result does not need its context.
	m.Policy.Partial = described || m.Shape.Partial && m.Policy.Timeout.Covers != resilimpl.CoversCall
}

// checkTiming reports values that are fine alone and wrong together.
func (m timeoutResolver) checkTiming() {
	if problem := directive.CheckTiming(&m.Policy); problem != nil {
		sources := slices.Concat(m.Sources[directive.Timeout], m.Sources[directive.Retry], m.Sources[directive.Hedge])
		// The method's own line is the likelier mistake.
		blamed := sources[len(sources)-1]
		if own := m.given[directive.Timeout].Annotation; own != nil && m.given[blamed.Name].Annotation != blamed {
			blamed = own
		}
		m.c.findings.Problem(blamed.Pos, problem)
	}
}

// checkDeadline makes sure that the timeout can reach the implementation, and
// cuts nothing off. Covers is the directive that gave covers=, if one did.
func (m timeoutResolver) checkDeadline(covers *scan.Annotation) {
	t := m.Policy.Timeout
	if covers != nil && m.Shape.Opaque != nil && m.coversOpaque(covers) {
		m.Policy.Lasting = true
	}
	if covers != nil && m.Policy.Lasting {
		m.c.effective[effect{covers, "covers"}] = true
	}
	if t.Attempt == 0 {
		return
	}
	if !m.Shape.HasContext() && !t.Detach {
		m.decide("there is no context, so the timeout cannot reach the implementation", "timeout off",
			"add a context, add detach to the timeout (it needs a pool), or do without one")
		return
	}
	if !m.Policy.Lasting {
		if covers != nil && m.named(covers) {
			m.c.effective[effect{covers, "covers"}] = true
			m.errorf(covers, "remove covers=", "covers= has no effect: the results of %s are plain data", m.Name)
		}
		return
	}

	advice := "covers=open limits getting the result, covers=all using it too"
	if !m.Shape.NeedsContext {
		advice += ", covers=call says that it does not need its context"
	}
	fix := "timeout " + annotation.FormatTimes(t) + " covers=" + m.Shape.Covers()
	if t.Detach {
		fix += " detach"
	}
	if t.Mode == resilimpl.TimeoutObserve {
		fix += " mode=observe"
	}
	switch {
	case covers == nil:
		m.decide("the result outlives the call, so the timeout must say what it covers=", fix, advice)
	case t.Covers == resilimpl.CoversCall && m.Shape.NeedsContext:
		m.decide("covers=call would cut the result off: it stops working when its context ends", fix, advice)
	}
}

// coversOpaque reports whether covers= is meant for a result whose type does
// not show whether it is live. Where the interface has live results, its
// default is there for those, and would only hide the deadline from the others.
func (m timeoutResolver) coversOpaque(covers *scan.Annotation) bool {
	return m.given[directive.Timeout].Annotation == covers || m.Shape.Fallible ||
		!slices.ContainsFunc(slices.Collect(m.c.iface.Methods()), func(fn *types.Func) bool {
			other := m.c.shapeOf(fn)
			return other.Lasting != nil && other.WhyForwarded(fn.Name()) == ""
		})
}

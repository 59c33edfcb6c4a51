package adopt

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// method is one of the adopted type's methods, and what init has decided about it.
type method struct {
	fn        *types.Func
	shape     *shape.Shape
	libraries []*library.Library // that it shows, or that it is a method of
	guarded   bool
	skip      string // the reason, if it is not guarded and a directive has to say so
	timeout   timeout
	claim     claim // only if the method is guarded, and keeps the interface's limit on its time
}

// directive returns the method's own directive with its remark, or "".
func (m method) directive() string {
	if m.skip != "" {
		return "skip // " + m.skip
	}
	return m.timeout.String()
}

func (a *adoption) newMethod(fn *types.Func, pkg *types.Package) method {
	m := method{fn: fn, shape: shape.Of(fn.Signature(), pkg), libraries: library.Of(fn, a.program.GeneratorImports(nil, fn))}
	if m.shape.WhyForwarded(fn.Name()) != "" {
		return m
	}
	switch described := m.describedSkip(); {
	case described != "":
		m.skip = described
	case m.shape.NeedsSkip(fn.Name()):
		m.skip = m.shape.WhyUnguarded(fn.Name())
	case !m.shape.HasContext() && a.isLocal(fn):
		m.skip = "it does not wait for the server"
	default:
		m.guarded, m.timeout = true, a.timeoutOf(m)
	}
	return m
}

// isLocal reports whether a description lists the type's calls, and fn is none of them.
func (a *adoption) isLocal(fn *types.Func) bool {
	_, outbound := library.Outbound(fn, a.object.Type())
	return !outbound && library.IsClient(a.object)
}

// describedSkip returns the reason that the method's own library gives to leave it unguarded, or "".
func (m method) describedSkip() string {
	if m.fn.Pkg() != nil && library.Declaring(m.fn.Pkg().Path()) != nil {
		return library.Declaring(m.fn.Pkg().Path()).WhySkipped(m.fn.Name())
	}
	return ""
}

func (m method) takes(kinds ...shape.ConsumedKind) bool {
	return slices.ContainsFunc(m.shape.Consumed, func(c shape.Consumed) bool { return slices.Contains(kinds, c.Kind) })
}

func anyGuarded(methods []method) bool {
	return slices.ContainsFunc(methods, func(m method) bool { return m.guarded })
}

// methodLines gives the methods their directives from above the interface, one line for each directive.
func methodLines(methods []method) []string {
	var byDirective grouped[string]
	for _, m := range methods {
		if m.directive() != "" {
			byDirective.add(m.directive(), m.fn.Name())
		}
	}
	return byDirective.methodLines(func(directive string) string { return directive })
}

// likelyIdempotent goes by names alone, so it is advice: only a person can know.
func likelyIdempotent(methods []method) (names []string) {
	for _, m := range methods {
		if name := m.fn.Name(); m.guarded && m.claim == (claim{}) && shape.LooksLikeRead(name) {
			names = append(names, name)
		}
	}
	return names
}

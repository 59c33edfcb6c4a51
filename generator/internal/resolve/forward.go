package resolve

import (
	"maps"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
)

// forwardResolver decides whether a method can be guarded, and whether it is to be.
type forwardResolver struct{ *methodResolver }

func (m forwardResolver) implementable() bool {
	const fix = "list the methods that you need in an interface of your own, or annotate it in its own package"
	pkg := m.c.Package
	if shape.IsInvalid(m.Shape.Signature) {
		m.c.findings = append(m.c.findings, m.c.typeError(pkg, m.Pos, m.Name)...)
		return false
	}
	if !m.Func.Exported() && m.Func.Pkg() != pkg.Types {
		m.c.findings.Errorf(m.Pos, fix, "%s cannot be implemented from this package: it is an unexported method of package %s", m.Name, m.Func.Pkg().Name())
		return false
	}
	speller := spell.Speller{Package: pkg.Types}
	speller.Signature(m.Shape.Signature)
	if speller.Err != nil {
		m.c.findings.Errorf(m.Pos, fix, "%s cannot be implemented from this package: %v", m.Name, speller.Err)
	}
	return speller.Err == nil
}

func (m forwardResolver) whyForwarded() string {
	skip, skipped := m.given[annotation.Skip]
	named := false
	for _, name := range slices.Sorted(maps.Keys(m.given)) {
		g := m.given[name]
		// Of a method that is forwarded, readonly still says that it is no write.
		if name == annotation.Skip || name == "" || name == annotation.Readonly {
			continue
		}
		named = named || !g.byPattern
		// A pattern passes over a method that is skipped by name.
		if skipped && (!g.byPattern || skip.byPattern) && !g.inherited {
			m.errorf(skip.Annotation, "remove one of them", "%s has both skip and %s, which would have no effect", m.Name, name)
		}
	}
	switch {
	case skipped:
		m.use(skip.Annotation)
		return strings.TrimSuffix("skipped: "+skip.Remark, ": ")
	case named:
		return ""
	case m.stack.top(annotation.Skip) != nil: // a profile's, which any directive by name overrules
		m.use(m.stack.top(annotation.Skip))
		return strings.TrimSuffix("skipped: "+m.stack.top(annotation.Skip).Remark, ": ")
	}
	return m.Shape.WhyForwarded(m.Name)
}

func (m forwardResolver) hasError() bool {
	switch {
	case m.Shape.Error != shape.NoError:
		return true
	case m.unsure:
	case m.Shape.HasContext():
		m.decide("there is a context but no error result, so a timeout or refusal could not be reported", "skip", "add an error result, or forward it unguarded")
	default:
		m.c.findings.Errorf(m.Pos, "add an error result, or remove its directives so that it is forwarded (//resil:skip says so too)",
			"%s has directives but no error result, so it cannot be guarded", m.Name)
	}
	m.Forwarded = unresolved
	return false
}

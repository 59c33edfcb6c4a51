package resolve

import (
	"cmp"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// methodResolver resolves one method.
type methodResolver struct {
	c *clientResolver
	*model.Method
	written
	// unsure says that a directive could not be read, so one that seems to be missing may not be.
	unsure bool
}

func (c *clientResolver) resolveMethod(fn *types.Func, w written) *model.Method {
	m := &methodResolver{c: c, written: w, Method: &model.Method{
		Name: fn.Name(), Client: c.Client, Func: fn, Pos: c.Decl.Pos, Shape: shape.Of(fn.Signature(), c.Package.Types),
		Per: make(map[directive.Name]*model.Key), Sources: make(map[directive.Name][]*scan.Annotation),
	}}
	if c.lists(fn) {
		m.Pos = c.program.Fset.Position(fn.Pos())
	}
	unreadable := func(a *scan.Annotation) bool { return a.Name == "" }
	m.unsure = slices.ContainsFunc(c.Decl.Annotations, unreadable) || slices.ContainsFunc(c.Decl.Methods[m.Name], unreadable)

	if !m.implementable() {
		m.Forwarded = unresolved
	} else if m.Forwarded = m.whyForwarded(); m.Guarded() && m.hasError() {
		m.resolvePolicy()
	}
	return m.Method
}

func (m *methodResolver) errorf(a *scan.Annotation, fix, format string, args ...any) {
	m.c.findings.Errorf(a.Pos, fix, format, args...)
}

func (m *methodResolver) implementable() bool {
	const fix = "list the methods that you need in an interface of your own, or annotate it in its own package"
	pkg := m.c.Package
	if shape.IsInvalid(m.Shape.Signature) {
		m.c.typeError(pkg, m.Pos, m.Name)
		return false
	}
	if !m.Func.Exported() && m.Func.Pkg() != pkg.Types {
		m.c.findings.Errorf(m.Pos, fix, "%s cannot be implemented from this package: it is an unexported method of package %s", m.Name, m.Func.Pkg().Name())
		return false
	}
	speller := spell.Speller{Package: pkg.Types}
	if speller.Signature(m.Shape.Signature); speller.Err != nil {
		m.c.findings.Errorf(m.Pos, fix, "%s cannot be implemented from this package: %v", m.Name, speller.Err)
	}
	return speller.Err == nil
}

func (m *methodResolver) whyForwarded() string {
	skip, skipped := m.given[directive.Skip]
	named := false
	for _, name := range slices.Sorted(maps.Keys(m.given)) {
		g := m.given[name]
		if name == directive.Skip || name == "" {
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
	}
	return m.Shape.WhyForwarded(m.Name)
}

func (m *methodResolver) hasError() bool {
	switch {
	case m.Shape.Error != shape.NoError:
		return true
	case m.unsure:
	case m.Shape.IsRow():
		m.decide("the error shows only in Scan, out of the wrapper's sight", "skip",
			"annotate the query interface above this one (sqlc's Querier), or forward it unguarded")
	case m.Shape.HasContext():
		m.decide("there is a context but no error result, so a timeout or refusal could not be reported", "skip", "add an error result, or forward it unguarded")
	default:
		m.c.findings.Errorf(m.Pos, "add an error result, or remove its directives so that it is forwarded (//resil:skip says so too)",
			"%s has directives but no error result, so it cannot be guarded", m.Name)
	}
	m.Forwarded = unresolved
	return false
}

// use records that a applies to this method.
func (m *methodResolver) use(a *scan.Annotation) {
	m.Sources[a.Name] = append(m.Sources[a.Name], a)
	m.c.effective[effect{a, ""}] = true
}

// layers returns the interface's directive and the method's own, either of which may be nil.
func (m *methodResolver) layers(name directive.Name) (inherited, own *scan.Annotation) {
	return m.c.defaults[name], m.given[name].Annotation
}

// winner returns the directive that applies where the method's replaces the
// interface's, or nil if there is none, it is off, or it has a problem.
func (m *methodResolver) winner(name directive.Name) *scan.Annotation {
	inherited, own := m.layers(name)
	a := cmp.Or(own, inherited)
	if a == nil {
		return nil
	}
	m.use(a)
	if m.unsure = m.unsure || a.Broken; a.Off || a.Broken {
		return nil
	}
	return a
}

// named reports whether a was given to this very method, so that it is a
// mistake if it does not apply. A default or a pattern applies where it can.
func (m *methodResolver) named(a *scan.Annotation) bool {
	g := m.given[a.Name]
	return g.Annotation == a && !g.byPattern
}

func (m *methodResolver) resolvePolicy() {
	m.Presets = m.Shape.Presets(m.c.program.ImportsOf(m.c.Package, m.Func.Pkg().Path()))
	if a := m.c.defaults[directive.Client]; a != nil {
		m.Presets = slices.Compact(slices.Sorted(slices.Values(append(m.Presets, a.Keys["preset"].List...))))
	}
	m.Policy.Lasting = len(m.Shape.Lasting) > 0
	m.resolveTimeout()
	m.resolveIdempotent()
	m.resolveRepeats()
	m.resolveUnits()
	m.resolvePriority()
	m.resolveFallback()
	m.resolveExpect()
	m.resolveArguments()
	m.winner(directive.Allow)
	if !m.unsure {
		m.checkConcurrency()
		m.checkTiming()
	}
}

func (m *methodResolver) resolveTimeout() {
	inherited, own := m.layers(directive.Timeout)
	if inherited == nil && own == nil {
		if !m.unsure {
			m.decide("there is no timeout", "timeout 1s", "choose a duration, here or on the interface, or say timeout off")
		}
		m.unsure = true
		return
	}
	var covers *scan.Annotation
	for _, a := range []*scan.Annotation{inherited, own} {
		if a == nil {
			continue
		}
		m.use(a)
		m.Policy.Timeout.Total = 0 // the interface's total does not come along
		var problem *directive.Problem
		if !a.Broken {
			m.Policy.Timeout, problem = a.Timeout(m.Policy.Timeout)
		}
		m.unsure = m.c.findings.Problem(a.Pos, problem) || a.Broken || m.unsure
		if a.Has("covers") {
			covers = a
		}
	}
	if own != nil && own.Value != nil {
		m.Policy.Own = append(m.Policy.Own, "timeout")
	}
	if own != nil && !own.Off {
		m.Policy.Own = append(m.Policy.Own, "timeout.total")
	}
	if !m.unsure {
		m.checkDeadline(covers)
	}
}

func (m *methodResolver) resolveIdempotent() {
	_, own := m.layers(directive.Idempotent)
	m.Idempotent = own != nil
	if a := m.winner(directive.Idempotent); a != nil && a.Has("key") {
		m.Key = m.idempotencyKey(a)
	}
}

// resolveRepeats chooses between retry and hedge. The method's own choice replaces the interface's.
func (m *methodResolver) resolveRepeats() {
	inheritedRetry, ownRetry := m.layers(directive.Retry)
	inheritedHedge, ownHedge := m.layers(directive.Hedge)
	for _, own := range []*scan.Annotation{ownRetry, ownHedge} {
		if own != nil && own.Off {
			m.use(own)
		}
		if isOn(own) && !m.Idempotent {
			m.c.effective[effect{own, ""}] = true
			if !m.unsure {
				m.errorf(own, "add //resil:idempotent if that is safe, with key=<request id> if the server removes duplicates",
					"%s is %s but not idempotent: a second attempt could repeat its effect", m.Name, map[bool]string{true: "retried", false: "hedged"}[own == ownRetry])
			}
		}
	}
	switch {
	case !m.Idempotent:
	case isOn(ownRetry) && isOn(ownHedge):
		m.use(ownRetry)
		m.use(ownHedge)
		m.errorf(ownHedge, "remove one of them", "%s has both retry and hedge, and can have only one", m.Name)
	case isOn(ownHedge), ownHedge == nil && isOn(inheritedHedge) && !isOn(ownRetry):
		if a := m.winner(directive.Hedge); a != nil {
			hedge, problem := a.Hedge(resilimpl.DefaultHedge())
			m.unsure = m.c.findings.Problem(a.Pos, problem) || m.unsure
			m.Policy.Hedge = &hedge
			m.markOwn(a)
		}
	case isOn(ownRetry), ownRetry == nil && isOn(inheritedRetry):
		m.resolveRetry(inheritedRetry, ownRetry)
	}
}

func (m *methodResolver) markOwn(a *scan.Annotation) {
	if m.given[a.Name].Annotation == a {
		m.Policy.Own = append(m.Policy.Own, string(a.Name))
	}
}

func (m *methodResolver) resolveRetry(inherited, own *scan.Annotation) {
	retry := resilimpl.DefaultRetry()
	var on *scan.Annotation
	for _, a := range []*scan.Annotation{inherited, own} {
		if !isOn(a) {
			continue
		}
		m.use(a)
		if m.unsure = m.unsure || a.Broken; a.Broken {
			continue
		}
		var problem *directive.Problem
		retry, problem = a.Retry(retry)
		m.unsure = m.c.findings.Problem(a.Pos, problem) || m.unsure
		if a.Has("on") {
			on = a
		}
	}
	if own != nil {
		for _, key := range slices.Sorted(maps.Keys(own.Keys)) {
			if key != "on" {
				m.Policy.Own = append(m.Policy.Own, "retry."+key)
			}
		}
	}
	m.Policy.Retry = &retry
	if on != nil {
		m.RetryOn = m.errorList(on, on.Keys["on"].List)
	} else {
		m.RetryOn = m.c.transient()
	}
}

func (m *methodResolver) resolvePriority() {
	inherited, own := m.layers(directive.Priority)
	a := cmp.Or(own, inherited)
	switch {
	case a == nil:
	case m.Policy.Pool != nil || a.Off || m.unsure:
		if a = m.winner(directive.Priority); a != nil && m.Policy.Pool != nil {
			m.Policy.Priority = a.Priority()
		}
	case m.named(a):
		m.use(a)
		m.errorf(a, "add //resil:pool, or remove priority", "priority has no effect on %s, which has no pool", m.Name)
	}
}

// checkTiming reports numbers that are fine alone and wrong together.
func (m *methodResolver) checkTiming() {
	if err := m.Policy.Validate(); err != nil {
		sources := slices.Concat(m.Sources[directive.Timeout], m.Sources[directive.Retry], m.Sources[directive.Hedge])
		// The method's own line is the likelier mistake.
		blamed := sources[len(sources)-1]
		if own := m.given[directive.Timeout].Annotation; own != nil && m.given[blamed.Name].Annotation != blamed {
			blamed = own
		}
		m.c.findings.Problem(blamed.Pos, directive.AsProblem(err))
	}
}

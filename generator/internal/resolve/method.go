package resolve

import (
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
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
	stack stack
	// unsure says that a directive could not be read, so one that seems to be missing may not be.
	unsure bool
}

// resolveMethod works on a copy of c with empty notes, so that no method depends on what an earlier one found.
func (c *clientResolver) resolveMethod(fn *types.Func, w written) (*model.Method, notes) {
	c = new(*c)
	c.notes = newNotes()
	m := &methodResolver{c: c, written: w, Method: &model.Method{
		Name: fn.Name(), Client: c.Client, Func: fn, Pos: c.Decl.Pos, Shape: c.shapeOf(fn),
		Per: make(map[directive.Name]*model.Key), Sources: make(map[directive.Name][]*scan.Annotation),
	}}
	if c.lists(fn) {
		m.Pos = c.program.Fset.Position(fn.Pos())
	}
	m.Libraries = c.librariesOf(fn)
	m.stack = c.stackOf(m.Method, w)
	unreadable := func(a *scan.Annotation) bool { return a.Name == "" }
	m.unsure = slices.ContainsFunc(c.Decl.Annotations, unreadable) || slices.ContainsFunc(c.Decl.Methods[m.Name], unreadable)

	if readonly, ok := m.given[directive.Readonly]; ok {
		m.Readonly = true
		m.use(readonly.Annotation)
	}
	if !m.implementable() {
		m.Forwarded = unresolved
	} else if m.Forwarded = m.whyForwarded(); m.Guarded() && m.hasError() {
		m.resolvePolicy()
	}
	if c.profiles != nil {
		c.checkAgreement(m.Name, m.stack[len(m.stack)-1])
		m.checkEnforced()
	}
	return m.Method, c.notes
}

func (m *methodResolver) errorf(a *scan.Annotation, fix, format string, args ...any) {
	m.c.findings.Errorf(a.Pos, fix, format, args...)
}

func (m *methodResolver) implementable() bool {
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
		// Of a method that is forwarded, readonly still says that it is no write.
		if name == directive.Skip || name == "" || name == directive.Readonly {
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
	case m.stack.top(directive.Skip) != nil: // a profile's, which any directive by name overrules
		m.use(m.stack.top(directive.Skip))
		return strings.TrimSuffix("skipped: "+m.stack.top(directive.Skip).Remark, ": ")
	}
	return m.Shape.WhyForwarded(m.Name)
}

func (m *methodResolver) hasError() bool {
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

// use records that a applies to this method.
func (m *methodResolver) use(a *scan.Annotation) {
	m.Sources[a.Name] = append(m.Sources[a.Name], a)
	m.c.effective[effect{a, ""}] = true
}

// stackOf puts together the directives that reach a method.
func (c *clientResolver) stackOf(m *model.Method, w written) stack {
	last := len(c.defaults) - 1
	s := slices.Clone(c.defaults[:last])
	for _, l := range library.WithBases(m.Libraries) {
		lines := linesFor(l.Annotations, m.Name)
		maps.DeleteFunc(lines, func(_ directive.Name, a *scan.Annotation) bool { return a.ListsErrors() }) // no off removes a library's
		s = append(s, lines)
	}
	s = append(s, c.defaults[last])
	for _, profile := range c.profiles {
		s = append(s, linesFor(profile.Annotations, m.Name))
	}
	own := make(layer)
	for name, g := range w.given {
		own[name] = g.Annotation
	}
	return append(s, own)
}

// winner returns the directive that applies where a stronger one replaces a
// weaker, or nil if there is none, it is off, or it has a problem.
func (m *methodResolver) winner(name directive.Name) *scan.Annotation {
	a := m.stack.top(name)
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
	m.Policy.Lasting = len(m.Shape.Lasting) > 0
	m.resolveTimeout()
	m.resolvePartial()
	m.resolveIdempotent()
	m.resolveRepeats()
	m.resolveUnits()
	m.resolvePriority()
	m.resolveReuse()
	m.resolveFallback()
	m.resolveErrors()
	m.resolveArguments()
	m.winner(directive.Allow)
	if !m.unsure {
		m.checkConcurrency()
		m.checkTiming()
	}
}

func (m *methodResolver) resolveTimeout() {
	all := m.stack.all(directive.Timeout)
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
func (m *methodResolver) resolvePartial() {
	described := slices.ContainsFunc(library.WithBases(m.Libraries), func(l *library.Library) bool { return l.Partial(m.Name) })
	// With covers=call the author has said that the result does not need its context.
	m.Policy.Partial = described || m.Shape.Partial && m.Policy.Timeout.Covers != resilimpl.CoversCall
}

// inherit lays directives of one name over each other, the weakest first, and makes them the method's policy.
func (m *methodResolver) inherit(all []*scan.Annotation) {
	var merged directive.Directive
	for _, a := range all {
		if m.use(a); a.Broken {
			m.unsure = true
			continue
		}
		merged = a.Over(merged)
		m.apply(merged, a)
	}
	for _, own := range ofMethod(all) {
		m.markOwn(own)
	}
}

// reading is the policy that a directive stands for. Most methods have the same, and share it.
type reading struct {
	directive directive.Directive
	policy    *resilimpl.Policy
	problem   *directive.Problem
}

// apply makes d the method's policy of that name, and reports its problems at a.
func (m *methodResolver) apply(d directive.Directive, a *scan.Annotation) (ok bool) {
	read, known := m.c.readings[a]
	if !known || !reflect.DeepEqual(read.directive, d) {
		read.directive = d
		read.policy, read.problem = d.Policy()
		m.c.readings[a] = read
	}
	directive.Copy(&m.Policy, read.policy, d.Name)
	ok = !m.c.findings.Problem(a.Pos, read.problem)
	m.unsure = m.unsure || !ok
	return ok
}

// lastGiving returns the strongest of the directives that give key, or nil.
func lastGiving(all []*scan.Annotation, key string) *scan.Annotation {
	for _, a := range slices.Backward(all) {
		if !a.Broken && a.Has(key) {
			return a
		}
	}
	return nil
}

func (m *methodResolver) resolveIdempotent() {
	_, m.Idempotent = m.given[directive.Idempotent]
	m.Idempotent = m.Idempotent || m.Readonly
	switch a := m.winner(directive.Idempotent); {
	case a == nil || !a.Has("key"):
	case m.Readonly:
		m.errorf(a, "remove one of them", "%s is readonly, so it is idempotent without a key", m.Name)
	default:
		m.Key = m.idempotencyKey(a)
	}
}

// resolveRepeats chooses between retry and hedge. The method's own choice replaces the interface's.
func (m *methodResolver) resolveRepeats() {
	ownRetry, ownHedge := m.given[directive.Retry].Annotation, m.given[directive.Hedge].Annotation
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
	case m.stack.repeats() == directive.Hedge:
		if a := m.winner(directive.Hedge); a != nil {
			m.apply(a.Directive, a)
			m.markOwn(a)
		}
	case m.stack.repeats() == directive.Retry:
		m.resolveRetry(sinceOff(m.stack.all(directive.Retry)))
	}
}

func (m *methodResolver) markOwn(a *scan.Annotation) {
	for _, claim := range a.Claims() {
		if a.OfMethod() && !slices.Contains(m.Policy.Own, claim) {
			m.Policy.Own = append(m.Policy.Own, claim)
		}
	}
}

func (m *methodResolver) resolveRetry(all []*scan.Annotation) {
	m.inherit(all)
	if on := lastGiving(all, "on"); on != nil {
		m.RetryOn = m.errorList(on, on.Keys["on"].List)
	} else {
		m.RetryOn = []model.ErrorRef{transient}
	}
}

func (m *methodResolver) resolvePriority() {
	a := m.stack.top(directive.Priority)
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

// checkTiming reports values that are fine alone and wrong together.
func (m *methodResolver) checkTiming() {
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

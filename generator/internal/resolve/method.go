package resolve

import (
	"go/types"
	"maps"
	"reflect"
	"slices"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// methodResolver knows which directives reach one method, and reports on them.
// Each job has a resolver of its own on top of it, in a file of its own.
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

	if readonly, ok := m.given[annotation.Readonly]; ok {
		m.Readonly = true
		m.use(readonly.Annotation)
	}
	forward := forwardResolver{m}
	if forward.implementable() {
		m.Forwarded = forward.whyForwarded()
	} else {
		m.Forwarded = unresolved
	}
	if m.Guarded() && forward.hasError() {
		m.resolvePolicy()
	}
	if c.profiles != nil {
		c.checkAgreement(m.Name, m.stack[len(m.stack)-1])
		enforcer{m}.checkEnforced()
	}
	return m.Method, c.notes
}

func (m *methodResolver) errorf(a *scan.Annotation, fix, format string, args ...any) {
	m.c.findings.Errorf(a.Pos, fix, format, args...)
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
	m.unsure = m.unsure || a.Broken
	if a.Off || a.Broken {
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
	timeoutResolver{m}.resolveTimeout()
	timeoutResolver{m}.resolvePartial()
	repeatResolver{m}.resolveIdempotent()
	repeatResolver{m}.resolveRepeats()
	unitResolver{m}.resolveUnits()
	unitResolver{m}.resolvePriority()
	reuseResolver{m}.resolveReuse()
	fallbackResolver{m}.resolveFallback()
	errorResolver{m}.resolveErrors()
	argumentResolver{m}.resolveArguments()
	m.winner(annotation.Allow)
	if !m.unsure {
		argumentResolver{m}.checkConcurrency()
		timeoutResolver{m}.checkTiming()
	}
}

// inherit lays directives of one name over each other, the weakest first, and makes them the method's policy.
func (m *methodResolver) inherit(all []*scan.Annotation) {
	var merged annotation.Directive
	for _, a := range all {
		m.use(a)
		if a.Broken {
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
	directive annotation.Directive
	policy    *resilimpl.Policy
	problem   *directive.Problem
}

// apply makes d the method's policy of that name, and reports its problems at a.
func (m *methodResolver) apply(d annotation.Directive, a *scan.Annotation) (ok bool) {
	read, known := m.c.readings[a]
	if !known || !reflect.DeepEqual(read.directive, d) {
		read.directive = d
		read.policy, read.problem = d.Policy()
		m.c.readings[a] = read
	}
	directive.Copy(&m.Policy, read.policy, d.Name)
	m.c.findings.Problem(a.Pos, read.problem)
	m.unsure = m.unsure || read.problem != nil
	return read.problem == nil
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

func (m *methodResolver) markOwn(a *scan.Annotation) {
	for _, claim := range a.Claims() {
		if a.OfMethod() && !slices.Contains(m.Policy.Own, claim) {
			m.Policy.Own = append(m.Policy.Own, claim)
		}
	}
}

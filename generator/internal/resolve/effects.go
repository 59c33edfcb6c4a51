package resolve

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// notes is what resolving finds besides the policies.
type notes struct {
	findings  diag.List
	effective map[effect]bool
	decisions []decision
}

func newNotes() notes { return notes{effective: make(map[effect]bool)} }

// merge adds a method's notes. Methods that need the same decision are reported together.
func (n *notes) merge(more notes) {
	n.findings = append(n.findings, more.findings...)
	maps.Copy(n.effective, more.effective)
	for _, d := range more.decisions {
		if i := slices.IndexFunc(n.decisions, func(other decision) bool { return other.choice == d.choice }); i >= 0 {
			n.decisions[i].methods = append(n.decisions[i].methods, d.methods...)
		} else {
			n.decisions = append(n.decisions, d)
		}
	}
}

// effect is a directive, or one of its keys, that has applied to some method.
type effect struct {
	annotation *scan.Annotation
	key        string
}

// choice is a problem, and the directive that would settle it.
type choice struct{ problem, directive, advice string }

// decision is a choice that some methods still need.
type decision struct {
	choice
	methods []*model.Method
}

// decide reports that the method needs a directive.
func (m *methodResolver) decide(problem, directive, advice string) {
	m.c.decisions = append(m.c.decisions, decision{choice{problem, directive, advice}, []*model.Method{m.Method}})
}

// refuse reports that a directive is unsafe for the method: at its own line if it names the method, and else as a decision to make.
func (m *methodResolver) refuse(a *scan.Annotation, advice, format string, args ...any) {
	problem := fmt.Sprintf("%s is unsafe: %s", a.Name, fmt.Sprintf(format, args...))
	if m.named(a) {
		m.errorf(a, fmt.Sprintf("%s, or remove %s", advice, a.Name), "%s: %s", m.Name, problem)
	} else {
		m.decide(problem, string(a.Name)+" off", advice+", or do without")
	}
}

// fewMethods is how many methods are still easier to fix one by one, each at its own line.
const fewMethods = 3

func (c *clientResolver) reportDecisions() {
	for _, d := range c.decisions {
		var names []string
		for _, m := range d.methods {
			if len(d.methods) <= fewMethods && c.lists(m.Func) {
				c.findings.Errorf(m.Pos, fmt.Sprintf("%s: //resil:%s", d.advice, d.directive), "%s: %s", m.Name, d.problem)
			} else {
				names = append(names, m.Name)
			}
		}
		if names == nil {
			continue
		}
		subject := strings.Join(names, ", ")
		if len(names) > fewMethods {
			subject = fmt.Sprintf("%s and %d more", strings.Join(names[:fewMethods-1], ", "), len(names)-fewMethods+1)
		}
		first := d.methods[len(d.methods)-len(names)]
		c.findings.Errorf(first.Pos, fmt.Sprintf("%s; above the interface:\n//resil:method %s %s", d.advice, strings.Join(names, ","), d.directive),
			"%s: %s", subject, d.problem)
	}
}

// checkEffects reports the interface's directives that apply to no method. A
// default that every method overrides may stand: it is there for the next one.
func (c *clientResolver) checkEffects() {
	if slices.ContainsFunc(c.Decl.All(), func(a *scan.Annotation) bool { return a.Name == "" }) ||
		slices.ContainsFunc(c.Methods, func(m *model.Method) bool { return m.Forwarded == unresolved }) {
		return
	}
	some := func(holds func(*model.Method) bool) bool { return slices.ContainsFunc(c.Methods, holds) }
	for _, a := range c.Decl.Annotations {
		used := c.effective[effect{a, ""}]
		switch {
		case a.Broken || a.Off || a.Name == annotation.Client:
		case (a.Name == directive.Retry || a.Name == directive.Hedge) && a.Methods == nil:
			if !some(func(m *model.Method) bool { return m.Idempotent }) {
				c.findings.Errorf(a.Pos, "add //resil:idempotent to the methods that are safe to repeat, or remove "+string(a.Name),
					"%s applies to idempotent methods alone, and %s has none", a.Name, c.Interface.Name())
			}
		case a.Name == directive.Stale || a.Name == directive.Coalesce:
			c.checkReuseApplies(a)
		case a.Name == annotation.Priority && !used && !some(func(m *model.Method) bool { return m.Policy.Pool != nil && a.Methods == nil }):
			c.findings.Errorf(a.Pos, "add //resil:pool, or remove priority", "priority has no effect without a pool")
		case !used && a.Methods != nil:
			c.findings.Errorf(a.Pos, "name the methods exactly to guard them, or remove the line",
				"%s matches only methods that are forwarded, so %s has no effect", strings.Join(a.Methods, ","), a.Name)
		case !used && !some(func(m *model.Method) bool { return m.Guarded() || m.Sources[annotation.Skip] != nil }):
			c.findings.Errorf(a.Pos, "remove it, or put it on the method that needs it",
				"%s has no effect: every method of %s is forwarded", a.Name, c.Interface.Name())
		case a.Has("covers") && !c.effective[effect{a, "covers"}] && !some(func(m *model.Method) bool { return a.Methods == nil && len(m.Shape.Lasting) > 0 }):
			c.findings.Errorf(a.Pos, "remove covers=", "covers= has no effect: no method that it applies to has a result that outlives the call")
		case a.Name == annotation.Immutable && used:
			for _, name := range a.Value.List {
				if !c.effective[effect{a, name}] {
					c.findings.Errorf(a.Pos, "correct or remove it", "no method that this applies to has a parameter %s", name)
				}
			}
		}
		c.checkUnused(a)
	}
}

// unresolved stands as the reason for forwarding a method that has an error.
const unresolved = "it has an error"

// checkUnused checks a default that every method overrides, so that a mistake
// in it does not wait for the next method to show.
func (c *clientResolver) checkUnused(a *scan.Annotation) {
	if a.Broken || a.Off {
		return
	}
	refs := a.Keys["on"].List
	if a.ListsErrors() {
		refs = a.Value.List
	}
	c.errorRefs(a, refs)
	if annotation.Lookup(a.Name).Named && a.Label == "" {
		_, problem := a.Policy()
		c.findings.Problem(a.Pos, problem)
	}
}

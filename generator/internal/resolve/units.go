package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// numbersOf returns the resilimpl.Breaker, resilimpl.Limit or resilimpl.Pool that a directive describes.
func numbersOf(d directive.Directive) (fmt.Stringer, *directive.Problem) {
	switch d.Name {
	case directive.Breaker:
		return d.Breaker(resilimpl.DefaultBreaker())
	case directive.Pool:
		return d.Pool(resilimpl.DefaultPool())
	default:
		return d.Limit(resilimpl.Limit{})
	}
}

func agree(a, b fmt.Stringer) bool {
	if limit, ok := a.(resilimpl.Limit); ok {
		return limit.Equal(b.(resilimpl.Limit))
	}
	if breaker, ok := a.(resilimpl.Breaker); ok {
		return breaker.Equal(b.(resilimpl.Breaker))
	}
	return a == b
}

func (m *methodResolver) resolveUnits() {
	for _, kind := range []directive.Name{directive.Breaker, directive.Limit, directive.Pool} {
		a := m.winner(kind)
		if a == nil {
			continue
		}
		whole, giver, per := m.c.complete(a)
		if giver != nil {
			m.Sources[kind] = []*scan.Annotation{giver, a}
		}
		numbers, problem := numbersOf(whole)
		if m.c.findings.Problem(a.Pos, problem) {
			m.unsure = true
			continue
		}
		switch numbers := numbers.(type) {
		case resilimpl.Breaker:
			m.Policy.Breaker = &numbers
		case resilimpl.Limit:
			m.Policy.Limit = &numbers
		case resilimpl.Pool:
			m.Policy.Pool = &numbers
		}
		m.markOwn(a)
		if per != nil {
			m.Per[kind] = m.perKey(a, per)
		}
	}
}

// mentions returns the named units of a package whose directives could be read.
func mentions(pkg *load.Package, withTests bool) []load.Mention {
	return slices.DeleteFunc(pkg.Mentions(withTests), func(m load.Mention) bool { return m.Broken })
}

// complete returns a with the numbers that its name has in its package, the
// other mention that gives them, and the directive whose per= applies.
func (c *clientResolver) complete(a *scan.Annotation) (whole directive.Directive, giver, per *scan.Annotation) {
	whole = a.Directive
	if a.Has("per") {
		per = a
	}
	if a.Label == "" || a.GivesNumbers() {
		return whole, nil, per
	}
	giver, keyed := c.givers(a)
	if giver != nil {
		whole = giver.Directive
		if giver.Has("per") {
			keyed = giver
		}
	}
	if per = cmp.Or(per, keyed); per != nil {
		whole.Keys = maps.Clone(whole.Keys)
		whole.Keys["per"] = per.Keys["per"]
	}
	return whole, giver, per
}

// givers finds, for a mention by name alone, the mention that gives the numbers
// and the first that gives per=.
func (c *clientResolver) givers(a *scan.Annotation) (numbers, keyed *scan.Annotation) {
	at := c.homeOf(a)
	if c.mentioned[at] == nil {
		c.mentioned[at] = mentions(at.pkg, at.file.Test)
	}
	for _, other := range c.mentioned[at] {
		if other.Name != a.Name || other.Label != a.Label {
			continue
		}
		if keyed == nil && other.Has("per") {
			keyed = other.Annotation
		}
		if !other.GivesNumbers() {
			continue
		}
		if numbers == nil {
			numbers = other.Annotation
		} else {
			c.compare(numbers, other.Annotation)
		}
	}
	return numbers, keyed
}

// checkSharing reports mentions of one name that disagree.
func (r *resolver) checkSharing(pkg *load.Package) {
	type unit struct {
		kind directive.Name
		name string
	}
	all := mentions(pkg, pkg.ForTest)
	first := make(map[unit]*scan.Annotation)
	for _, m := range all {
		if u := (unit{m.Name, m.Label}); m.In.Built && m.GivesNumbers() {
			first[u] = cmp.Or(first[u], m.Annotation)
			r.compare(first[u], m.Annotation)
		}
	}
	for _, m := range all {
		if giver := first[unit{m.Name, m.Label}]; m.In.Built && giver != nil && m.Has("per") && !giver.Has("per") && !m.GivesNumbers() {
			r.findings.Errorf(m.Pos, "give per= to both or to neither", "%s %s has per= here, but not at %s", m.Name, m.Label, r.place(giver.Pos))
		}
	}
}

func (r *resolver) compare(first, second *scan.Annotation) {
	a, problemA := numbersOf(first.Directive)
	b, problemB := numbersOf(second.Directive)
	if !r.findings.Problem(first.Pos, problemA) && !r.findings.Problem(second.Pos, problemB) && !agree(a, b) {
		r.findings.Errorf(second.Pos, fmt.Sprintf("give the numbers once, and write //resil:%s %s alone elsewhere", first.Name, first.Label),
			"%s %s is %v here, but %v at %s", first.Name, first.Label, b, a, r.place(first.Pos))
	}
}

package resilconfig

import (
	"cmp"
	"maps"
	"slices"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// A unit is a breaker, a limit or a pool. Methods may share one, so its settings
// can be given in several places.
type unit struct {
	users    []*target
	mentions []setting
}

type unitName struct {
	kind directive.Name
	name string
}

// layUnits lays doc's breakers, limits or pools over the methods that use them.
func layUnits(kind directive.Name, doc document, targets []*target, settled map[unitName]bool, refused *refusals, note func(target, declared, current string)) {
	units := unitsOf(kind, targets)
	for _, section := range doc.units {
		if section.Name != kind {
			continue
		}
		u := units[section.name]
		u.mentions = append(u.mentions, section.setting)
		if !section.Off && !slices.ContainsFunc(u.users, func(t *target) bool { return !t.isOff(kind) }) {
			refused.addf(section.line, "remove one of the two", "%s %s has settings here, but is off for all its methods under clients", kind, section.name)
		}
	}
	for _, name := range sortedKeys(units) {
		u := units[name]
		declared := &u.users[0].declared
		shared, off := *declared, false
		if !settled[unitName{kind, name}] {
			off = u.lay(name, &shared, refused)
			note(string(kind)+" "+name, directive.Format(declared, kind), directive.Format(&shared, kind))
		}
		settled[unitName{kind, name}] = true
		for _, t := range u.users {
			directive.Copy(t.policy, &shared, kind)
			if off || t.isOff(kind) {
				turnOff(t.policy, kind)
				note(string(kind)+" "+t.name, name, "off")
			}
		}
	}
}

func turnOff(p *resilimpl.Policy, name directive.Name) {
	_ = directive.Directive{Name: name, Off: true}.Apply(p) // only a key can have no effect
}

// unitsOf returns the units by name, with what their users' settings say of them.
func unitsOf(kind directive.Name, targets []*target) map[string]*unit {
	units := make(map[string]*unit)
	for _, t := range targets {
		if !t.has(kind) {
			continue
		}
		name := directive.NameOf(&t.declared, kind)
		u := cmp.Or(units[name], new(unit))
		units[name], u.users = u, append(u.users, t)
		for _, s := range t.reached[kind] {
			if !s.Off && !slices.ContainsFunc(u.mentions, func(seen setting) bool { return seen.line == s.line && seen.Equal(s.Directive) }) {
				u.mentions = append(u.mentions, s)
			}
		}
	}
	return units
}

// lay joins what several places say of the unit and lays it over p, or reports
// that it is off for all. A name beats a pattern, and equals must agree.
func (u *unit) lay(name string, p *resilimpl.Policy, refused *refusals) (off bool) {
	slices.SortStableFunc(u.mentions, func(a, b setting) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.line, b.line)) })
	var problem *directive.Problem
	var merged setting
	for i, s := range u.mentions {
		if j := slices.IndexFunc(u.mentions[:i], func(other setting) bool { return other.rank == s.rank && s.disagrees(other) }); j >= 0 {
			refused.addf(s.line, "they are the same "+string(s.Name)+", so set it in one place",
				"%s %s is set to %q here, but to %q on line %d", s.Name, name, s.text(), u.mentions[j].text(), u.mentions[j].line)
			return false
		}
		off = s.Off
		if off {
			continue
		}
		// One place may give the key that another's needs, so each rank is laid as one.
		keys := make(map[string]directive.Value)
		if merged.rank == s.rank {
			maps.Copy(keys, merged.Keys)
			s.Value = cmp.Or(s.Value, merged.Value)
		}
		maps.Copy(keys, s.Keys)
		merged = s
		merged.Keys = keys
		if i+1 == len(u.mentions) || u.mentions[i+1].rank != s.rank {
			problem = cmp.Or(merged.applyTo(p), directive.Check(p, s.Name))
		}
	}
	if problem != nil {
		refused.addf(merged.line, problem.Fix, "%s %s: %s", merged.Name, name, problem.Message)
	}
	return off
}

// disagrees reports whether the two give different values to something that both give.
func (s setting) disagrees(other setting) bool {
	return !s.sharedWith(other).Equal(other.sharedWith(s))
}

func (s setting) sharedWith(other setting) directive.Directive {
	s.Keys = maps.Clone(s.Keys)
	maps.DeleteFunc(s.Keys, func(key string, _ directive.Value) bool { return !other.Has(key) })
	if other.Value == nil {
		s.Value = nil
	}
	return s.Directive
}

// text returns the value without the directive's name.
func (s setting) text() string { return directive.Lookup(s.Name).Write(s.Directive)[len(s.Name)+1:] }

package resilconfig

import (
	"cmp"
	"maps"
	"slices"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// A unit is a breaker, a limit or a pool. Methods may share one, so its numbers
// can be given in several places.
var unitKinds = []directive.Name{directive.Breaker, directive.Limit, directive.Pool}

func isUnit(name directive.Name) bool { return slices.Contains(unitKinds, name) }

func unitOf(m *resilimpl.MethodSettings, kind directive.Name) *string {
	switch kind {
	case directive.Breaker:
		return &m.Breaker
	case directive.Limit:
		return &m.Limit
	default:
		return &m.Pool
	}
}

// layUnits lays the breakers, limits and pools of doc over settings.
func layUnits(doc document, settings resilimpl.Settings, refused *refusals) {
	for _, kind := range unitKinds {
		mentions := make(map[string][]setting)
		for _, section := range doc.clients {
			layClientUnits(kind, section, settings.Clients[section.name], mentions, refused)
		}
		for _, section := range doc.units {
			if section.Name == kind {
				layNamedUnit(section, settings, refused)
				mentions[section.name] = append(mentions[section.name], section.setting)
			}
		}
		for _, name := range sortedKeys(mentions) {
			if s, ok := merge(name, mentions[name], refused); ok && !s.Off {
				layNumbers(name, s, settings, refused)
			}
		}
	}
}

// layClientUnits turns units off for the methods that section says, and adds the numbers that it gives to mentions.
func layClientUnits(kind directive.Name, section clientSection, client resilimpl.ClientSettings, mentions map[string][]setting, refused *refusals) {
	inherits := func(m resilimpl.MethodSettings) bool { return has(m, kind) && !owns(m, kind) }
	forClient, givenToClient := find(section.settings, kind)
	if givenToClient && !anyMethod(client, inherits) {
		refuseUnreached(section.name, client, forClient, refused)
	}
	for _, name := range sortedKeys(client.Methods) {
		m := client.Methods[name]
		var layers []setting
		if givenToClient && inherits(m) {
			layers = append(layers, forClient)
		}
		if s, ok := find(section.methods[name], kind); ok && has(m, kind) {
			layers = append(layers, s)
		}
		unit := unitOf(&m, kind)
		for _, s := range layers {
			if !s.Off {
				mentions[*unit] = append(mentions[*unit], s)
			}
		}
		if len(layers) > 0 && layers[len(layers)-1].Off {
			*unit = ""
			client.Methods[name] = m
		}
	}
}

// layNamedUnit turns the unit off for all its users, if section says so.
func layNamedUnit(section unitSection, settings resilimpl.Settings, refused *refusals) {
	used := false
	for _, client := range settings.Clients {
		for name, m := range client.Methods {
			unit := unitOf(&m, section.Name)
			used = used || *unit == section.name
			if *unit == section.name && section.Off {
				*unit = ""
				client.Methods[name] = m
			}
		}
	}
	if !used && !section.Off {
		refused.addf(section.line, "remove one of the two", "%s %s has numbers here, but is off for all its methods under clients", section.Name, section.name)
	}
}

// merge joins what several places say about one unit. The result has the line of the last.
func merge(name string, mentions []setting, refused *refusals) (setting, bool) {
	slices.SortStableFunc(mentions, func(a, b setting) int { return cmp.Compare(a.line, b.line) })
	merged := mentions[0]
	merged.Keys = maps.Clone(merged.Keys)
	for i, s := range mentions {
		if merged.disagrees(s) {
			first := mentions[slices.IndexFunc(mentions[:i], s.disagrees)]
			refused.addf(s.line, "they are the same "+string(s.Name)+", so set it in one place",
				"%s %s is set to %q here, but to %q on line %d", s.Name, name, s.text(), first.text(), first.line)
			return merged, false
		}
		merged.line, merged.Value = s.line, cmp.Or(s.Value, merged.Value)
		maps.Copy(merged.Keys, s.Keys)
	}
	return merged, true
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
func (s setting) text() string { return s.String()[len(s.Name)+1:] }

func layNumbers(name string, s setting, settings resilimpl.Settings, refused *refusals) {
	var problem *directive.Problem
	switch s.Name {
	case directive.Breaker:
		settings.Breakers[name], problem = s.Breaker(settings.Breakers[name])
	case directive.Limit:
		settings.Limits[name], problem = s.Limit(settings.Limits[name])
	default:
		settings.Pools[name], problem = s.Pool(settings.Pools[name])
	}
	if problem != nil {
		refused.addf(s.line, problem.Fix, "%s %s: %s", s.Name, name, problem.Message)
	}
}

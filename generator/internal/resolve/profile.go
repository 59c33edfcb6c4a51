package resolve

import (
	"fmt"
	"go/types"
	"path"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// profile is a profile that an interface embeds.
type profile struct {
	*scan.Type
	name  string     // as "policy.Internal"
	bases []*profile // all that it embeds itself
}

// profilesOf returns the profiles that t embeds, directly, through profiles or through
// interfaces of the client's module. Each comes after those that it embeds.
func (c *clientResolver) profilesOf(t types.Type, known map[*scan.Type]*profile) (all []*profile) {
	iface, ok := t.Underlying().(*types.Interface)
	if !ok {
		return nil
	}
	for embedded := range iface.EmbeddedTypes() {
		var found []*profile
		named, isNamed := types.Unalias(embedded).(*types.Named)
		if d, ok := c.declOf(types.Unalias(embedded)); ok && d.Profile() != nil {
			if known[d.Type] == nil {
				known[d.Type] = &profile{Type: d.Type, name: d.pkg.Name + "." + d.Spec.Name.Name, bases: c.profilesOf(embedded, known)}
			}
			found = append(slices.Clip(known[d.Type].bases), known[d.Type])
		} else if !isNamed || c.modules[named.Obj().Pkg()] == c.Package.Module {
			found = c.profilesOf(embedded, known)
		}
		for _, p := range found {
			if !slices.Contains(all, p) {
				all = append(all, p)
			}
		}
	}
	return all
}

// checkProfile reports the mistakes in a profile that do not depend on its clients.
func (c *clientResolver) checkProfile() {
	c.findings = append(c.findings, mistakes(c.Decl)...)
	for _, a := range c.Decl.Annotations {
		c.checkUnused(a)
	}
}

// mistakes returns what is wrong with a profile's lines, whether or not they match a method.
func mistakes(t *scan.Type) diag.List {
	findings := slices.Clone(t.Findings)
	for _, a := range t.Annotations {
		for _, entry := range a.Methods {
			if _, err := path.Match(entry, ""); err != nil {
				findings.Errorf(a.Pos, "use *, ? and [a-z] as in path.Match", "the pattern %s is malformed", entry)
			}
		}
	}
	return findings
}

// say is what one profile says of a directive, laid over what its bases say.
type say struct {
	directive.Directive
	by *profile
	at *scan.Annotation
}

// disagreements returns the pairs of profiles whose order would decide something that own does not settle.
// A profile overrules those that it embeds. LayerOf gives a profile's defaults, or its lines for one method.
func disagreements(profiles []*profile, layerOf func(*profile) layer, own layer) (pairs [][2]say) {
	layers := make(map[*profile]layer)
	for _, p := range profiles {
		layers[p] = layerOf(p)
	}
	last := func(name directive.Name) (says []say) {
		for _, p := range profiles {
			a := layers[p][name]
			if a == nil || a.Broken || a.ListsErrors() && !a.Off || name == directive.Client || name == directive.Profile {
				continue // lists and presets add up
			}
			s := say{a.Directive, p, a}
			for _, base := range slices.Backward(p.bases) {
				if weaker := layers[base][name]; weaker != nil && !weaker.Broken {
					s.Directive = s.Over(weaker.Directive)
				}
			}
			says = append(slices.DeleteFunc(says, func(earlier say) bool { return slices.Contains(p.bases, earlier.by) }), s)
		}
		return says
	}
	for _, spec := range directive.Table {
		says := last(spec.Name)
		for i, a := range says {
			for _, b := range says[i+1:] {
				first, second := a.Over(b.Directive), b.Over(a.Directive)
				if mine := own[spec.Name]; mine != nil {
					first, second = mine.Over(first), mine.Over(second)
				}
				if !first.Equal(second) {
					pairs = append(pairs, [2]say{a, b})
				}
			}
		}
	}
	for _, retry := range last(directive.Retry) {
		for _, hedge := range last(directive.Hedge) {
			related := slices.Contains(retry.by.bases, hedge.by) || slices.Contains(hedge.by.bases, retry.by)
			onlyBudget := len(retry.Keys) == 1 && retry.Has("budget")
			if !retry.Off && !hedge.Off && !related && !onlyBudget && own[directive.Retry] == nil && own[directive.Hedge] == nil {
				pairs = append(pairs, [2]say{retry, hedge})
			}
		}
	}
	return pairs
}

// checkAgreement reports profiles that disagree in their defaults or, if one is named, about a method.
func (c *clientResolver) checkAgreement(method string, own layer) {
	layerOf, subject, line := func(p *profile) layer { return defaultsOf(p.Annotations) }, c.Interface.Name(), "//resil:"
	if method != "" {
		layerOf = func(p *profile) layer { return linesFor(p.Annotations, method) }
		subject, line = subject+"."+method, line+"method "+method+" "
	}
	for _, pair := range disagreements(c.profiles, layerOf, own) {
		a, b := pair[0], pair[1]
		choice := b.Over(a.Directive)
		if a.Name != b.Name {
			choice = b.Directive
		}
		c.findings.Errorf(c.Decl.Pos, fmt.Sprintf("choose above the interface, like %s%s", line, choice),
			"the profiles of %s disagree: %s says %s (%s), and %s says %s (%s)", subject, a.by.name, a.Directive, c.place(a.at.Pos), b.by.name, b.Directive, c.place(b.at.Pos))
	}
}

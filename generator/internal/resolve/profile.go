package resolve

import (
	"fmt"
	"go/types"
	"math/big"
	"path"
	"slices"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// profile is a profile that an interface embeds.
type profile struct {
	*scan.Type
	name string // as "policy.Internal"
	// index is its place among the interface's profiles, and embeds has the bit of each that it embeds itself.
	index  int
	embeds big.Int
}

func (p *profile) isBuiltOn(base *profile) bool { return p.embeds.Bit(base.index) == 1 }

// basesAmong returns all the profiles that p embeds, the weakest first.
func (p *profile) basesAmong(all []*profile) []*profile {
	if p.embeds.Sign() == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(all[:p.index]), func(base *profile) bool { return !p.isBuiltOn(base) })
}

// profilesOf returns the profiles that t embeds, directly, through profiles or through
// interfaces of the client's module. Each comes after those that it embeds.
func (c *clientResolver) profilesOf(t types.Type) (all []*profile) {
	reached := make(map[types.Type]*big.Int) // the profiles that each type is or embeds, so that it is visited once
	var visit func(types.Type) *big.Int
	beneath := func(t types.Type) *big.Int {
		found := new(big.Int)
		if iface, ok := t.Underlying().(*types.Interface); ok {
			for embedded := range iface.EmbeddedTypes() {
				found.Or(found, visit(types.Unalias(embedded)))
			}
		}
		return found
	}
	visit = func(t types.Type) *big.Int {
		named, isNamed := t.(*types.Named)
		d, declared := c.declOf(t)
		isProfile := declared && d.Profile() != nil
		if isProfile {
			t = d.pkg.Types.Scope().Lookup(d.Spec.Name.Name).Type() // all instances of a generic one are the same profile
		}
		if reached[t] != nil {
			return reached[t]
		}
		found := new(big.Int)
		if isProfile || !isNamed || c.modules[named.Obj().Pkg()] == c.Package.Module {
			found = beneath(t)
		}
		if isProfile {
			p := &profile{Type: d.Type, name: d.pkg.Name + "." + d.Spec.Name.Name, index: len(all)}
			p.embeds.Set(found)
			found.SetBit(found, p.index, 1)
			all = append(all, p)
		}
		reached[t] = found
		return found
	}
	beneath(t)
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
	annotation.Directive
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
		var overruled big.Int
		for _, p := range slices.Backward(profiles) {
			a := layers[p][name]
			if a == nil || a.Broken || a.ListsErrors() && !a.Off || name == annotation.Client || name == annotation.Profile {
				continue // lists and presets add up
			}
			overruled.Or(&overruled, &p.embeds)
			if overruled.Bit(p.index) == 1 {
				continue
			}
			s := say{a.Directive, p, a}
			for _, base := range slices.Backward(p.basesAmong(profiles)) {
				if weaker := layers[base][name]; weaker != nil && !weaker.Broken {
					s.Directive = s.Over(weaker.Directive)
				}
			}
			says = append(says, s)
		}
		slices.Reverse(says)
		return says
	}
	for _, spec := range annotation.Table {
		says := slices.CompactFunc(last(spec.Name), func(a, b say) bool { return a.Equal(b.Directive) })
		for i, a := range says {
			for _, b := range says[i+1:] {
				first, second := a.Over(b.Directive), b.Over(a.Directive)
				if mine := own[spec.Name]; mine != nil {
					first, second = mine.Over(first), mine.Over(second)
				}
				if !first.Equal(second) {
					pairs = append(pairs, [2]say{a, b})
					break
				}
			}
		}
	}
	hedges := last(directive.Hedge)
	for _, retry := range last(directive.Retry) {
		for _, hedge := range hedges {
			related := retry.by.isBuiltOn(hedge.by) || hedge.by.isBuiltOn(retry.by)
			onlyBudget := len(retry.Keys) == 1 && retry.Has("budget")
			if !retry.Off && hedge.Value != nil && !related && !onlyBudget && own[directive.Retry] == nil && own[directive.Hedge] == nil {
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

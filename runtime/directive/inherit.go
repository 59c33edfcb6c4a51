package directive

import (
	"maps"
	"slices"
)

// This file is how a live setting meets what a method has said for itself.

// Claim returns the entry of [resilimpl.Policy.Own] for one key.
func (d Directive) Claim(key string) string { return string(d.Name) + "." + key }

// Unclaimed returns what is left of a setting for the whole client beside a
// method's own claims, and reports whether anything is.
func (d Directive) Unclaimed(own []string) (_ Directive, reaches bool) {
	claimed := slices.Contains(own, string(d.Name))
	if !Lookup(d.Name).ByKey {
		return d, !claimed
	}
	if claimed {
		d.Value = nil
	}
	d.Keys = maps.Clone(d.Keys)
	maps.DeleteFunc(d.Keys, func(key string, _ Value) bool { return slices.Contains(own, d.Claim(key)) })
	return d, d.Off || d.Value != nil || len(d.Keys) > 0
}

// Disinheriting returns a setting for one method, made to clear as well what
// the method would not inherit if this were its annotation.
func (d Directive) Disinheriting(own []string) Directive {
	d.Keys = maps.Clone(d.Keys)
	for _, k := range Lookup(d.Name).Keys {
		if k.NotInherited && !d.Has(k.Name) && !slices.Contains(own, d.Claim(k.Name)) {
			d.Keys[k.Name] = Value{}
		}
	}
	return d
}

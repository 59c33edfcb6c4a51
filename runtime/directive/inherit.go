package directive

import (
	"cmp"
	"maps"
	"slices"
)

// This file is how a method's directive meets its interface's. Annotations and
// live settings both go by it.

// Over returns what d and a weaker directive of the same name say together.
func (d Directive) Over(weaker Directive) Directive {
	spec := Lookup(d.Name)
	if !spec.ByKey || d.Off || weaker.Off {
		return d
	}
	keys := make(map[string]Value)
	for name, v := range weaker.Keys {
		if !spec.key(name).NotInherited {
			keys[name] = v
		}
	}
	maps.Copy(keys, d.Keys)
	d.Value, d.Keys = cmp.Or(d.Value, weaker.Value), keys
	return d
}

// Claims returns what a method's own directive keeps live settings for the
// whole client from changing, as entries of [resilimpl.Policy.Own].
func (d Directive) Claims() (own []string) {
	spec := Lookup(d.Name)
	if !spec.ByKey || d.Value != nil {
		own = append(own, string(d.Name))
	}
	for _, k := range spec.Keys {
		if spec.ByKey && !d.Off && k.Live && (d.Has(k.Name) || k.NotInherited) {
			own = append(own, d.claim(k.Name))
		}
	}
	return own
}

func (d Directive) claim(key string) string { return string(d.Name) + "." + key }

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
	maps.DeleteFunc(d.Keys, func(key string, _ Value) bool { return slices.Contains(own, d.claim(key)) })
	return d, d.Off || d.Value != nil || len(d.Keys) > 0
}

// Disinheriting returns a setting for one method, made to clear as well what
// the method would not inherit if this were its annotation.
func (d Directive) Disinheriting(own []string) Directive {
	d.Keys = maps.Clone(d.Keys)
	for _, k := range Lookup(d.Name).Keys {
		if k.NotInherited && !d.Has(k.Name) && !slices.Contains(own, d.claim(k.Name)) {
			d.Keys[k.Name] = Value{}
		}
	}
	return d
}

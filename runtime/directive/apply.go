package directive

import (
	"cmp"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Apply lays d over its part of p, which starts from the defaults if p has
// none. It replaces that part, so a policy that shares it is left alone. Keys
// that name Go identifiers, and budget=, are for the caller to read.
//
// It reports only a key that has no effect. [Check] judges the result.
func (d Directive) Apply(p *resilimpl.Policy) (noEffect *Problem) {
	if d.Off {
		slot(p, d.Name).SetZero()
		return nil
	}
	t, present := partOf(p, d.Name)
	if d.Label != "" {
		t.FieldByName("Name").SetString(d.Label)
	}
	if d.Value != nil {
		t.set(t.spec.Value, *d.Value)
	}
	// A key comes after the one that it needs.
	for i := range t.spec.Keys {
		k := &t.spec.Keys[i]
		v, given := d.Keys[k.Name]
		switch {
		case !given:
		case d.satisfies(k, t), k.MayBeZero && d.Has(k.Needs) && v.Duration == 0: // as in queue=0 wait=0
			t.set(k, v)
		default:
			noEffect = cmp.Or(noEffect, Problemf("add "+k.Needs+"=, or remove "+k.Name+"=", "%s= has no effect without %s=", k.Name, k.Needs))
		}
	}
	d.fillDefaults(t, !present)
	t.storeIn(p)
	return noEffect
}

// satisfies reports whether k has the key that it needs.
func (d Directive) satisfies(k *Key, t part) bool {
	if k.Needs == "" {
		return true
	}
	if needed := t.spec.Key(k.Needs); t.field(needed).IsValid() {
		return t.has(needed)
	}
	// The needed key leaves no trace of its own, but k has a value only beside it.
	return d.Has(k.Needs) || t.has(k)
}

func (d Directive) fillDefaults(t part, fresh bool) {
	together := t.together()
	for i := range t.spec.Keys {
		k := &t.spec.Keys[i]
		// Where zero is a value, only a fresh part shows that none was given.
		missing := fresh && !d.Has(k.Name)
		if !k.MayBeZero {
			missing = !t.has(k) && d.satisfies(k, t)
		}
		if k.Default != "" && missing && (together || !k.Together) {
			v, _ := k.Parse(k.Default, k.Name) // a test parses every default
			t.set(k, v)
		}
	}
}

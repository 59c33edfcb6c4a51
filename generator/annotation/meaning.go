package annotation

import (
	"cmp"
	"maps"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Over returns what d and a weaker directive of the same name say together.
func (d Directive) Over(weaker Directive) Directive {
	spec := Lookup(d.Name)
	if !spec.ByKey || d.Off || weaker.Off {
		return d
	}
	keys := make(map[string]directive.Value)
	for name, v := range weaker.Keys {
		if !spec.Key(name).NotInherited {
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
			own = append(own, d.Claim(k.Name))
		}
	}
	return own
}

// Policy returns a policy that has only what d says, with the defaults for the rest.
func (d Directive) Policy() (*resilimpl.Policy, *directive.Problem) {
	p := new(resilimpl.Policy)
	// Live settings start from a whole policy, so only an annotation can leave a part out.
	switch noEffect := d.Apply(p); {
	case d.Name == directive.Pool && d.Has("per") && p.Pool.Each == 0:
		return p, directive.Problemf("add each=, the most that one key may have in flight or queued", "a pool with per= needs each=")
	case noEffect != nil:
		return p, noEffect
	case p.Timeout.Attempt == 0 && p.Timeout != resilimpl.Timeout{}:
		return p, directive.Problemf("put the time for one attempt first, like timeout 1s", "timeout has no duration, and none to inherit")
	case p.Limit != nil && p.Limit.Per == 0 && !p.Limit.Adaptive:
		return p, directive.Problemf("give it one here, like limit "+p.Limit.Name+" 100/s", "limit %s has no rate, here or elsewhere in the package", p.Limit.Name)
	}
	return p, directive.Check(p, d.Name)
}

// Priority returns the value of a priority directive.
func (d Directive) Priority() resil.Priority {
	for _, priority := range []resil.Priority{resil.Low, resil.Critical} {
		if !d.Off && d.Value.Text == priority.String() {
			return priority
		}
	}
	return resil.Normal
}

// FormatTimes returns a timeout's durations alone, such as "1s total=3s", or "off".
func FormatTimes(t resilimpl.Timeout) string {
	return directive.Format(&resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: t.Attempt, Total: t.Total}}, directive.Timeout)
}

// Observes reports whether the directive itself says mode=observe.
func (d Directive) Observes() bool { return d.Keys["mode"].Text == "observe" }

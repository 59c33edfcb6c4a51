package resilconfig

import (
	"cmp"
	"maps"
	"slices"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// target is one method, and the settings that reach it.
type target struct {
	method   *state.Method
	name     string // "client.Method"
	declared resilimpl.Policy
	policy   *resilimpl.Policy            // its parts are replaced, and never written to
	reached  map[directive.Name][]setting // the weakest first
}

// lay lays doc over the policies that base returns. Unless anything is refused, it puts the result in
// force and returns what differs. It leaves the units in settled as they are, and adds those that it meets.
func lay(doc document, clients []*state.Client, base func(*state.Method) resilimpl.Policy, settled map[unitName]bool, refused *refusals) (overrides []resil.Override) {
	note := func(target, declared, current string) {
		if declared != current {
			overrides = append(overrides, resil.Override{Target: target, Declared: declared, Current: current})
		}
	}
	var targets []*target
	budgets := make([]resilimpl.Percent, len(clients))
	for i, client := range clients {
		methods := make(map[string]*target, len(client.Methods))
		for name, m := range client.Methods {
			p := base(m)
			methods[name] = &target{m, client.Name + "." + name, p, &p, make(map[directive.Name][]setting)}
		}
		budgets[i] = client.DeclaredBudget
		for _, section := range doc.clients {
			if section.matches(client.Name) {
				section.reach(&budgets[i], methods, refused)
			}
		}
		note("budget "+client.Name, client.DeclaredBudget.String(), budgets[i].String())
		targets = append(targets, state.ByName(methods)...)
	}
	for _, spec := range directive.Table {
		if spec.Named {
			layUnits(spec.Name, doc, targets, settled, refused, note)
		}
	}
	for _, t := range targets {
		t.layOwn(refused, note)
	}
	if refused.all != nil {
		return nil
	}
	for i, client := range clients {
		client.Budget.SetPercent(float64(budgets[i]))
	}
	for _, t := range targets {
		t.method.Configure(*t.policy)
	}
	return overrides
}

// reach gives the section's settings to one client's methods. Under a pattern,
// a setting that reaches none is no mistake: it is there for other clients.
func (c clientSection) reach(budget *resilimpl.Percent, methods map[string]*target, refused *refusals) {
	strict := c.rank == exact
	someMethodHas := func(name directive.Name) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(methods)), func(t *target) bool { return t.has(name) })
	}
	for _, s := range c.settings {
		if s.Has("budget") {
			if someMethodHas(directive.Retry) || someMethodHas(directive.Hedge) {
				*budget = s.Keys["budget"].Share
			} else if strict {
				refused.addf(s.line, "remove it", "budget= has no effect: no method of %s has a retry or a hedge", c.name)
			}
			s.Keys = maps.Clone(s.Keys)
			delete(s.Keys, "budget")
			if len(s.Keys) == 0 {
				continue
			}
		}
		switch {
		case inherit(s, methods, refused) || !strict:
		case someMethodHas(s.Name):
			refused.addf(s.line, "set it for each method", "%s reaches no method of %s, because each has its own", s.Name, c.name)
		default:
			refused.addf(s.line, "remove it, or change the annotations", "no method of %s has a %s, and live settings cannot add one", c.name, s.Name)
		}
	}
	for _, method := range sortedKeys(c.methods) {
		for _, s := range c.methods[method] {
			if t := methods[method]; t != nil && t.has(s.Name) {
				s.Directive = s.Disinheriting(t.declared.Own)
				t.add(s, refused)
			} else if strict && !s.Off {
				refused.addf(s.line, "change the annotations", "%s has no %s, and live settings cannot add one", t.name, s.Name)
			}
		}
	}
}

// inherit gives a client's setting to its methods, less what each has set itself.
func inherit(s setting, methods map[string]*target, refused *refusals) (reached bool) {
	for _, t := range methods {
		part, reaches := s, false
		part.Directive, reaches = s.Unclaimed(t.declared.Own)
		if reaches && t.has(s.Name) {
			t.add(part, refused)
			reached = true
		}
	}
	return reached
}

func (t *target) has(name directive.Name) bool { return directive.Has(&t.declared, name) }

func (t *target) add(s setting, refused *refusals) {
	for _, earlier := range t.reached[s.Name] {
		if earlier.rank == s.rank && earlier.section != s.section && s.disagrees(earlier) {
			refused.addf(s.line, "make one pattern more specific, or give the client by name",
				"two patterns match alike, and set %s to %q here but to %q on line %d", s.Name, s.text(), earlier.text(), earlier.line)
		}
	}
	t.reached[s.Name] = append(t.reached[s.Name], s)
}

// isOff reports whether the strongest setting turns the policy off. A stronger
// one than an off brings the policy back.
func (t *target) isOff(name directive.Name) bool {
	all := t.reached[name]
	return len(all) > 0 && all[len(all)-1].Off
}

// layOwn lays the settings of the policies that the method shares with no other.
// Only the end result has to be consistent.
func (t *target) layOwn(refused *refusals, note func(target, declared, current string)) {
	if len(t.reached) == 0 {
		return
	}
	consistent := true
	for _, spec := range directive.Table {
		// The policies come in an order in which none changes what an earlier one prints.
		if name := spec.Name; !spec.Named {
			if t.reached[name] != nil && t.refuse(refused, t.layOne(name), name) {
				consistent = false
			}
			note(string(name)+" "+t.name, directive.Format(&t.declared, name), directive.Format(t.policy, name))
		}
	}
	if consistent {
		t.refuse(refused, directive.CheckTiming(t.policy), directive.Timeout, directive.Retry, directive.Hedge)
	}
}

func (t *target) layOne(name directive.Name) (problem *directive.Problem) {
	if t.isOff(name) {
		turnOff(t.policy, name)
		return nil
	}
	if name == directive.Fallback && t.declared.Timeout.Attempt == 0 && t.declared.FallbackTimeout() == 0 {
		return &directive.Problem{Message: "settings cannot turn a timeout on or off", Fix: "change the annotation"}
	}
	for _, s := range t.reached[name] {
		if !s.Off {
			problem = cmp.Or(problem, s.applyTo(t.policy))
		}
	}
	return cmp.Or(problem, directive.Check(t.policy, name))
}

// refuse reports a problem, if there is one, at the last line that could have caused it.
func (t *target) refuse(refused *refusals, problem *directive.Problem, causes ...directive.Name) bool {
	if problem == nil {
		return false
	}
	line := 1
	for _, name := range causes {
		if all := t.reached[name]; all != nil {
			line = max(line, all[len(all)-1].line)
		}
	}
	refused.addf(line, problem.Fix, "%s: %s", t.name, problem.Message)
	return true
}

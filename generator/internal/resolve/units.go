package resolve

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// unitResolver resolves breaker, limit, pool and priority.
type unitResolver struct{ *methodResolver }

// agree reports whether two policies have the same breaker, limit or pool, however it is written.
func agree(a, b *resilimpl.Policy, kind directive.Name) bool {
	if kind == directive.Limit {
		return a.Limit.Equal(*b.Limit)
	}
	return reflect.DeepEqual(a, b)
}

func (m unitResolver) resolveUnits() {
	for _, kind := range []directive.Name{directive.Breaker, directive.Limit, directive.Pool} {
		a := m.winner(kind)
		if a == nil {
			continue
		}
		whole, definition, per := m.c.complete(a)
		if definition != nil {
			m.Sources[kind] = []*scan.Annotation{definition, a}
		}
		applied := m.apply(whole, a)
		if !applied {
			directive.Copy(&m.Policy, new(resilimpl.Policy), kind)
			continue
		}
		if whole.Has("on") {
			m.BreakerOn = m.errorList(cmp.Or(definition, a), whole.Keys["on"].List)
		}
		if kind == directive.Breaker {
			m.Policy.NeverHeld = m.Policy.Breaker.Automatic() && shape.ChecksHealth(m.Name)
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

// complete returns a with the settings that its name has in its package, the
// other mention that gives them, and the directive whose per= applies.
func (c *clientResolver) complete(a *scan.Annotation) (whole annotation.Directive, definition, per *scan.Annotation) {
	whole = a.Directive
	if a.Name == directive.Limit && a.Label == "" && a.Has("adaptive") && len(a.Keys) == 1 {
		// The word alone is a name, where the package has a limit that is called so.
		named := *a
		named.Label, named.Keys = "adaptive", map[string]directive.Value{}
		if definition, _ := c.definitions(&named); definition != nil {
			return c.complete(&named)
		}
	}
	if a.Has("per") {
		per = a
	}
	if a.Label == "" || a.GivesNumbers() {
		return whole, nil, per
	}
	definition, keyed := c.definitions(a)
	if definition != nil {
		whole = definition.Directive
		if definition.Has("per") {
			keyed = definition
		}
	}
	per = cmp.Or(per, keyed)
	if per != nil {
		whole.Keys = maps.Clone(whole.Keys)
		whole.Keys["per"] = per.Keys["per"]
	}
	return whole, definition, per
}

// definitions finds, for a mention by name alone, the mention that gives the settings
// and the first that gives per=.
func (c *clientResolver) definitions(a *scan.Annotation) (definition, keyed *scan.Annotation) {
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
		if definition == nil {
			definition = other.Annotation
		} else {
			c.findings = append(c.findings, c.compare(definition, other.Annotation)...)
		}
	}
	return definition, keyed
}

// checkSharing reports mentions of one name that disagree.
func (r *resolver) checkSharing(pkg *load.Package) (findings diag.List) {
	type unit struct {
		kind directive.Name
		name string
	}
	all := mentions(pkg, pkg.ForTest)
	first := make(map[unit]*scan.Annotation)
	for _, m := range all {
		if u := (unit{m.Name, m.Label}); m.In.Built && m.GivesNumbers() {
			first[u] = cmp.Or(first[u], m.Annotation)
			findings = append(findings, r.compare(first[u], m.Annotation)...)
		}
	}
	for _, m := range all {
		if definition := first[unit{m.Name, m.Label}]; m.In.Built && definition != nil && m.Has("per") && !definition.Has("per") && !m.GivesNumbers() {
			findings.Errorf(m.Pos, "give per= to both or to neither", "%s %s has per= here, but not at %s", m.Name, m.Label, r.place(definition.Pos))
		}
	}
	return findings
}

func (r *resolver) compare(first, second *scan.Annotation) (findings diag.List) {
	a, problemA := first.Policy()
	b, problemB := second.Policy()
	findings.Problem(first.Pos, problemA)
	findings.Problem(second.Pos, problemB)
	if findings != nil {
		return findings
	}
	if !agree(a, b, first.Name) || onText(first) != onText(second) {
		findings.Errorf(second.Pos, fmt.Sprintf("give the settings once, and write //resil:%s %s alone elsewhere", first.Name, first.Label),
			"%s %s is %s%s here, but %s%s at %s", first.Name, first.Label,
			directive.Format(b, first.Name), onText(second), directive.Format(a, first.Name), onText(first), r.place(first.Pos))
	}
	return findings
}

// onText returns a's on= with a space before it, in a form that is the same for equal lists.
func onText(a *scan.Annotation) string {
	if !a.Has("on") {
		return ""
	}
	return " on=" + strings.Join(slices.Sorted(slices.Values(a.Keys["on"].List)), ",")
}

// perKey resolves the per= of source, which a may have taken over by name.
func (m unitResolver) perKey(a, source *scan.Annotation) *model.Key {
	text := source.Keys["per"].Text
	ref, ok := scan.ParseReference(text)
	if ok && ref.Path == "" && slices.Contains(m.paramNames(a), ref.Names[0]) {
		if key := m.hostKey(a, text); key != nil {
			return key
		}
		key := m.pathKey(a, text)
		const fix = "name a string, a number, or an array or struct of those"
		switch {
		case key == nil:
		case !shape.IsKey(key.Path.Type):
			m.errorf(a, fix, "per=%s is a %s, which is not safely comparable", text, m.c.show(key.Path.Type))
		case !pointsAtKeys(key.Path.Type, nil):
			m.errorf(a, fix, "per=%s is a %s, which holds a pointer to something that cannot be compared", text, m.c.show(key.Path.Type))
		}
		return key
	}

	reported := len(m.c.findings)
	obj, ref := m.c.lookup(source, text, m.paramNames(a)...)
	switch {
	case obj == nil:
		missing := &m.c.findings[reported]
		missing.Pos, missing.Message = a.Pos, fmt.Sprintf("per=%s is neither a parameter of %s nor a function: %s", text, m.Name, missing.Message)
		if missing.Right == "" {
			missing.Fix = fmt.Sprintf("name a parameter or a func(context.Context) string, or give %s its own %s directive", m.Name, a.Name)
		}
	case len(ref.Names) > 0 || ref.Pointer || !isFunc(obj, shape.IsContext, types.String):
		m.errorf(a, "name a parameter, a field of one, or such a function", "per=%s is neither a parameter of %s nor a func(context.Context) string", text, m.Name)
	case !m.Shape.HasContext():
		m.errorf(a, "name a parameter", "per=%s needs a context, and %s has none", text, m.Name)
	default:
		return &model.Key{Text: text, Func: obj}
	}
	return nil
}

func (m unitResolver) resolvePriority() {
	a := m.stack.top(annotation.Priority)
	switch {
	case a == nil:
	case m.Policy.Pool != nil || a.Off || m.unsure:
		a = m.winner(annotation.Priority)
		if a != nil && m.Policy.Pool != nil {
			m.Policy.Priority = a.Priority()
		}
	case m.named(a):
		m.use(a)
		m.errorf(a, "add //resil:pool, or remove priority", "priority has no effect on %s, which has no pool", m.Name)
	}
}

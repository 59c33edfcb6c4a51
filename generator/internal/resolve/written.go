package resolve

import (
	"fmt"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// written is what has been said about one method, as opposed to its whole interface.
type written struct {
	given      map[directive.Name]given
	errorLists []*scan.Annotation // of the embedded interfaces that it comes from
}

type given struct {
	*scan.Annotation
	byPattern bool
	inherited bool // from an embedded interface
}

func (w *written) set(g given) {
	if w.given == nil {
		w.given = make(map[directive.Name]given)
	}
	// What the embedding interface says about skipping overrules the embedded one.
	maps.DeleteFunc(w.given, func(name directive.Name, old given) bool {
		return old.inherited && !g.inherited && !g.byPattern && (name == annotation.Skip) != (g.Name == annotation.Skip)
	})
	w.given[g.Name] = g
}

// written collects what t, and the interfaces of this module that it embeds, say about each method.
func (c *clientResolver) written(t types.Type) map[string]written {
	all := make(map[string]written)
	iface, ok := t.Underlying().(*types.Interface)
	if !ok {
		return all
	}
	d, annotated := c.declOf(t)
	var inner []types.Type
	if alias, ok := t.(*types.Alias); ok {
		inner = []types.Type{alias.Rhs()}
	} else if annotated && isDeclared(d.pkg.Info.TypeOf(d.Spec.Type)) {
		inner = []types.Type{d.pkg.Info.TypeOf(d.Spec.Type)}
	} else {
		inner = slices.Collect(iface.EmbeddedTypes())
	}
	var clashes []clash
	for _, embedded := range inner {
		clashes = append(clashes, c.inherit(all, embedded)...)
	}
	if annotated {
		c.findings = append(c.findings, d.Findings...)
		for name, annotations := range d.Methods {
			w := all[name]
			for _, a := range annotations {
				if a.Methods == nil {
					w.set(given{Annotation: a})
				}
			}
			all[name] = w
		}
		if d.Profile() == nil { // a profile's lines are a layer of their own
			c.applyMethodLines(all, d.Type, iface)
		}
	}
	for _, clash := range clashes {
		if all[clash.method].given[clash.second.Name].inherited {
			c.findings.Errorf(c.Decl.Pos, fmt.Sprintf("choose one with //resil:method %s %s", clash.method, clash.second),
				"%s is embedded twice with different %s directives, at %s and %s", clash.method, clash.second.Name, c.place(clash.first.Pos), c.place(clash.second.Pos))
		}
	}
	return all
}

// isDeclared reports whether t is a defined type or an alias, and not a literal.
func isDeclared(t types.Type) bool {
	_, ok := t.(interface{ Obj() *types.TypeName })
	return ok
}

// declOf returns the directives of a named type, if it is a profile or of the client's module.
func (c *clientResolver) declOf(t types.Type) (d decl, ok bool) {
	switch t := t.(type) {
	case *types.Named:
		d, ok = c.decls[t.Origin().Obj()]
	case *types.Alias:
		d, ok = c.decls[t.Origin().Obj()]
	}
	return d, ok && (d.pkg.Module == c.Package.Module || d.Profile() != nil)
}

type clash struct {
	method        string
	first, second *scan.Annotation
}

func (c *clientResolver) inherit(all map[string]written, embedded types.Type) (clashes []clash) {
	iface, ok := embedded.Underlying().(*types.Interface)
	if !ok || iface.NumMethods() == 0 {
		return nil
	}
	var errorLists []*scan.Annotation
	if d, ok := c.declOf(embedded); ok && d.Profile() == nil {
		for _, a := range d.Annotations {
			if a.ListsErrors() && a.Methods == nil && !a.Off {
				errorLists = append(errorLists, a)
			}
		}
	}
	theirs := c.written(embedded)
	for fn := range iface.Methods() {
		w, from := all[fn.Name()], theirs[fn.Name()]
		w.errorLists = slices.Concat(w.errorLists, errorLists, from.errorLists)
		for _, name := range slices.Sorted(maps.Keys(from.given)) {
			g := from.given[name]
			if earlier, ok := w.given[name]; ok && g.ListsErrors() && !g.Off && !earlier.Off {
				w.errorLists = append(w.errorLists, earlier.Annotation)
			} else if ok && !earlier.Equal(g.Directive) {
				clashes = append(clashes, clash{fn.Name(), earlier.Annotation, g.Annotation})
			}
			g.inherited = true
			w.set(g)
		}
		all[fn.Name()] = w
	}
	return clashes
}

func isPattern(name string) bool { return strings.ContainsAny(name, `*?[\`) }

// applyMethodLines gives out the directives of t's method lines.
func (c *clientResolver) applyMethodLines(all map[string]written, t *scan.Type, iface *types.Interface) {
	var names []string
	for fn := range iface.Methods() {
		names = append(names, fn.Name())
	}
	type target struct {
		method    string
		directive directive.Name
	}
	exact, patterned := make(map[target]*scan.Annotation), make(map[target][]*scan.Annotation)
	var targets []target
	for _, a := range t.Annotations {
		for _, entry := range a.Methods {
			for _, method := range c.match(a, entry, names) {
				at := target{method, a.Name}
				targets = append(targets, at)
				if isPattern(entry) {
					patterned[at] = append(patterned[at], a)
				} else if first := exact[at]; first != nil {
					c.findings.Errorf(a.Pos, "remove it from one list", "%s is given %s twice: the first is on line %d", method, a.Name, first.Pos.Line)
				} else {
					exact[at] = a
				}
			}
		}
	}
	for _, at := range targets {
		g := given{Annotation: exact[at]}
		if g.Annotation == nil {
			g = given{Annotation: patterned[at][0], byPattern: true}
			for _, other := range patterned[at] {
				if !other.Equal(g.Directive) && !other.Broken && !g.Broken {
					c.findings.Errorf(other.Pos, fmt.Sprintf("choose one with //resil:method %s %s", at.method, other),
						"two patterns give %s different %s directives: the other is on line %d", at.method, at.directive, g.Pos.Line)
				}
			}
		}
		for _, outranked := range patterned[at] {
			c.effective[effect{outranked, ""}] = c.effective[effect{outranked, ""}] || outranked != g.Annotation
		}
		w := all[at.method]
		w.set(g)
		all[at.method] = w
	}
}

// match returns the methods that one entry of a method line names.
func (c *clientResolver) match(a *scan.Annotation, entry string, names []string) (matched []string) {
	if _, err := path.Match(entry, ""); err != nil {
		c.findings.Errorf(a.Pos, "use *, ? and [a-z] as in path.Match", "the pattern %s is malformed", entry)
		return nil
	}
	for _, name := range names {
		if ok, _ := path.Match(entry, name); ok {
			matched = append(matched, name)
		}
	}
	if matched == nil {
		c.effective[effect{a, ""}] = true // one error is enough
	}
	switch {
	case matched == nil && isPattern(entry):
		c.findings.Errorf(a.Pos, "correct or remove it", "the pattern %s matches no method", entry)
	case matched == nil:
		c.findings.Problem(a.Pos, directive.Unknown("the interface has no method "+entry, entry, names, "correct or remove it"))
	case (a.Name == annotation.Idempotent || a.Name == annotation.Readonly) && isPattern(entry):
		c.findings.Errorf(a.Pos, fmt.Sprintf("keep those that are safe to repeat: //resil:method %s %s", strings.Join(matched, ","), a),
			"%s cannot be given by the pattern %s, which could catch a write", a.Name, entry)
	}
	return matched
}

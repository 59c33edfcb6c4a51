package resilconfig

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// document is what a file says, with every name known and every value parsed.
type document struct {
	clients []clientSection
	units   []unitSection
}

type clientSection struct {
	name     string // or a pattern
	rank     int
	settings []setting
	methods  map[string][]setting
}

// exact is the rank of what is given by name. A pattern's is lower, and the lower the less it spells out.
const exact = math.MaxInt

func (c clientSection) matches(client string) bool {
	if c.rank == exact {
		return c.name == client
	}
	// To path.Match a slash is a border, while in a name it is just a character.
	flat := strings.NewReplacer("/", "\x00")
	matched, _ := path.Match(flat.Replace(c.name), flat.Replace(client))
	return matched
}

// patterns returns the part of doc that can reach clients which it does not name.
func (doc document) patterns() document {
	return document{clients: slices.DeleteFunc(slices.Clone(doc.clients), func(c clientSection) bool { return c.rank == exact })}
}

// unitSection is an entry under breakers:, limits: or pools:.
type unitSection struct {
	name string
	setting
}

// setting is one value, such as "timeout: 1s".
type setting struct {
	directive.Directive
	line    int
	section string // the client or pattern that it is under
	rank    int    // of that
}

// applyTo lays s over p. Under a pattern, a key may well have no effect on one client.
func (s setting) applyTo(p *resilimpl.Policy) *directive.Problem {
	if noEffect := s.Apply(p); s.rank == exact {
		return noEffect
	}
	return nil
}

// The keys of a document.
var (
	sectionKeys = []string{"clients", "breakers", "limits", "pools"}
	methodKeys  = policyNames()
	clientKeys  = append(policyNames(), "methods")
	// annotationOnly are the directives that get a better message than an unknown key does.
	annotationOnly = []string{"idempotent", "readonly", "expect", "transient", "failure", "priority", "immutable", "allow", "skip"}
)

func policyNames() (names []string) {
	for _, spec := range directive.Table {
		names = append(names, string(spec.Name))
	}
	return names
}

type reader struct {
	walker
	declared map[string]*state.Client
}

func readDocument(root *yaml.Node, declared map[string]*state.Client, refused *refusals) (doc document) {
	r := &reader{walker{refused: refused}, declared}
	for _, section := range r.keywords(entry{"the document", root.Line, root}, sectionKeys) {
		if section.key == "clients" {
			doc.clients = r.clients(section)
		} else {
			doc.units = append(doc.units, r.units(section, directive.Name(strings.TrimSuffix(section.key, "s")))...)
		}
	}
	return doc
}

// clients returns the sections under parent, the weakest first.
func (r *reader) clients(parent entry) (sections []clientSection) {
	known := sortedKeys(r.declared)
	for _, e := range r.entries(parent, strings.TrimSpace) {
		_, malformed := path.Match(e.key, "")
		switch {
		case r.declared[e.key] != nil:
			sections = append(sections, r.client(e, exact))
		case !strings.ContainsAny(e.key, "*?["):
			r.unknownName(e, "client", known)
		case malformed != nil:
			r.refused.addf(e.line, `write it like "*" or billing.*`, "%q is not a pattern", e.key)
		default:
			sections = append(sections, r.client(e, len(strings.ReplaceAll(e.key, "*", ""))))
		}
	}
	slices.SortStableFunc(sections, func(a, b clientSection) int { return cmp.Compare(a.rank, b.rank) })
	return sections
}

func (r *reader) client(section entry, rank int) clientSection {
	client := clientSection{name: section.key, rank: rank, methods: make(map[string][]setting)}
	for _, e := range r.keywords(section, clientKeys) {
		if e.key != "methods" {
			client.settings = append(client.settings, r.setting(directive.Name(e.key), e, client)...)
			continue
		}
		for _, method := range r.entries(e, strings.TrimSpace) {
			if declared := r.declared[client.name]; rank == exact && declared.Methods[method.key] == nil {
				r.unknownName(method, "guarded method", sortedKeys(declared.Methods))
				continue
			}
			for _, e := range r.keywords(method, methodKeys) {
				client.methods[method.key] = append(client.methods[method.key], r.methodSetting(e, client)...)
			}
		}
	}
	return client
}

func (r *reader) methodSetting(e entry, in clientSection) []setting {
	read := r.setting(directive.Name(e.key), e, in)
	if read != nil && read[0].Has("budget") {
		r.refused.addf(e.line, "move it to the client's retry", "budget= belongs to the client, which has one retry budget")
		return nil
	}
	return read
}

func (r *reader) units(section entry, kind directive.Name) (units []unitSection) {
	known := make(map[string]bool)
	for _, client := range r.declared {
		for _, m := range client.Methods {
			known[directive.NameOf(&m.Declared, kind)] = true
		}
	}
	delete(known, "")
	for _, e := range r.entries(section, strings.TrimSpace) {
		if !known[e.key] {
			r.unknownName(e, string(kind), sortedKeys(known))
			continue
		}
		for _, s := range r.setting(kind, e, clientSection{rank: exact}) {
			units = append(units, unitSection{e.key, s})
		}
	}
	return units
}

// keywords returns the entries with known keys. As in annotations, letter case does not matter.
func (r *reader) keywords(parent entry, known []string) []entry {
	return slices.DeleteFunc(r.entries(parent, strings.ToLower), func(e entry) bool {
		switch {
		case slices.Contains(known, e.key):
			return false
		case slices.Contains(annotationOnly, e.key):
			r.refused.addf(e.line, "change the annotation", "live settings cannot change %s", e.key)
		default:
			r.refused.add(e.line, directive.Unknown(fmt.Sprintf("%s has no key %q", parent.key, e.key), e.key, known, "use "+directive.OneOf(known)))
		}
		return true
	})
}

func (r *reader) unknownName(e entry, kind string, known []string) {
	if r.refused.full() {
		return
	}
	otherwise := "construct the clients before the settings are applied"
	if len(known) > 0 {
		otherwise = "use " + directive.OneOf(known)
	}
	r.refused.add(e.line, directive.Unknown(fmt.Sprintf("no %s is named %q", kind, e.key), e.key, known, otherwise))
}

// setting returns e's value, or nothing if it is refused.
func (r *reader) setting(name directive.Name, e entry, in clientSection) []setting {
	spec, text := directive.Lookup(name), e.value.Value
	switch {
	case e.value.Kind != yaml.ScalarNode:
		r.refused.addf(e.line, "write it on one line as in an annotation, like "+spec.LiveExample, "%s is a list or a mapping", e.key)
		return nil
	case isNull(e.value):
		r.refused.addf(e.line, "remove the line, or give a value like "+spec.LiveExample, "%s has no value", e.key)
		return nil
	case strings.EqualFold(text, "false"):
		r.refused.addf(e.line, `write "off", in quotes: some YAML tools turn a bare off into false`, "%s is false", e.key)
		return nil
	}
	parsed, problems := directive.ParseSetting(name, text)
	for _, problem := range problems {
		r.refused.add(e.line, problem)
	}
	if len(problems) > 0 {
		return nil
	}
	if parsed.Off && !spec.LiveOff {
		r.refused.addf(e.line, "change its values, or the annotation", "live settings cannot turn a %s off", name)
		return nil
	}
	return []setting{{parsed, e.line, in.name, in.rank}}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

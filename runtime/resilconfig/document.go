package resilconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// document is what a file says, with every name known and every value parsed.
type document struct {
	clients []clientSection
	units   []unitSection
}

type clientSection struct {
	name     string
	settings []setting
	methods  map[string][]setting
}

// unitSection is an entry under breakers:, limits: or pools:.
type unitSection struct {
	name string
	setting
}

// setting is one value, such as "timeout: 1s".
type setting struct {
	directive.Directive
	line int
}

var (
	sectionKeys = []string{"clients", "breakers", "limits", "pools"}
	methodKeys  = []string{"timeout", "retry", "hedge", "fallback", "breaker", "limit", "pool"}
	clientKeys  = append(slices.Clip(methodKeys), "methods")

	annotationOnly = []string{"idempotent", "expect", "priority", "immutable", "allow", "skip"}
)

type reader struct {
	walker
	declared resilimpl.Settings
}

func readDocument(root *yaml.Node, declared resilimpl.Settings, refused *refusals) (doc document) {
	r := &reader{walker{refused: refused}, declared}
	for _, section := range r.keywords(entry{"the document", root.Line, root}, sectionKeys) {
		switch section.key {
		case "clients":
			for _, client := range r.names(section, "client", sortedKeys(declared.Clients)) {
				doc.clients = append(doc.clients, r.client(client))
			}
		case "breakers":
			doc.units = append(doc.units, r.units(section, directive.Breaker, sortedKeys(declared.Breakers))...)
		case "limits":
			doc.units = append(doc.units, r.units(section, directive.Limit, sortedKeys(declared.Limits))...)
		case "pools":
			doc.units = append(doc.units, r.units(section, directive.Pool, sortedKeys(declared.Pools))...)
		}
	}
	return doc
}

func (r *reader) client(section entry) clientSection {
	client := clientSection{name: section.key, methods: make(map[string][]setting)}
	for _, e := range r.keywords(section, clientKeys) {
		if e.key != "methods" {
			client.settings = append(client.settings, r.setting(directive.Name(e.key), e)...)
			continue
		}
		for _, method := range r.names(e, "guarded method", sortedKeys(r.declared.Clients[client.name].Methods)) {
			for _, e := range r.keywords(method, methodKeys) {
				client.methods[method.key] = append(client.methods[method.key], r.setting(directive.Name(e.key), e)...)
			}
		}
	}
	return client
}

func (r *reader) units(section entry, kind directive.Name, known []string) (units []unitSection) {
	for _, e := range r.names(section, string(kind), known) {
		for _, s := range r.setting(kind, e) {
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

// names returns the entries whose keys the registry knows.
func (r *reader) names(parent entry, kind string, known []string) []entry {
	return slices.DeleteFunc(r.entries(parent, strings.TrimSpace), func(e entry) bool {
		_, found := slices.BinarySearch(known, e.key)
		if !found && !r.refused.full() {
			otherwise := "construct the clients before the settings are applied"
			if len(known) > 0 {
				otherwise = "use " + directive.OneOf(known)
			}
			r.refused.add(e.line, directive.Unknown(fmt.Sprintf("no %s is named %q", kind, e.key), e.key, known, otherwise))
		}
		return !found
	})
}

// setting returns e's value, or nothing if it is refused.
func (r *reader) setting(name directive.Name, e entry) []setting {
	text := e.value.Value
	switch {
	case e.value.Kind != yaml.ScalarNode:
		r.refused.addf(e.line, "write it on one line as in an annotation, like "+examples[name], "%s is a list or a mapping", e.key)
		return nil
	case isNull(e.value):
		r.refused.addf(e.line, "remove the line, or give a value like "+examples[name], "%s has no value", e.key)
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
	if parsed.Off && (name == directive.Timeout || name == directive.Fallback || name == directive.Pool) {
		r.refused.addf(e.line, "change its numbers, or the annotation", "live settings cannot turn a %s off", name)
		return nil
	}
	return []setting{{parsed, e.line}}
}

var examples = map[directive.Name]string{
	directive.Timeout: "500ms total=2s", directive.Retry: "attempts=2", directive.Hedge: "50ms extra=1",
	directive.Fallback: "timeout=100ms", directive.Breaker: "failures=60%", directive.Limit: "100/s burst=10",
	directive.Pool: "size=50 queue=5",
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

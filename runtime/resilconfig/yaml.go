package resilconfig

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

// parse returns the root of the one document in data, or nil if it is refused.
func parse(data []byte, refused *refusals) *yaml.Node {
	if len(data) > MaxSize {
		refused.addf(1, "check that it is the right file", "the settings are larger than %d MiB", MaxSize>>20)
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			refused.addf(1, "write {} to clear all overrides", "the settings are empty")
			return nil
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			refuseSyntax(data, err, refused)
			return nil
		case len(document.Content) == 0 || isNull(document.Content[0]): // a stray ---
		case root != nil:
			refused.addf(document.Line, "merge the two, and remove the ---", "a second document starts here")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

func refuseSyntax(data []byte, err error, refused *refusals) {
	var cause *yaml.LoadError
	if !errors.As(err, &cause) {
		cause = &yaml.LoadError{Message: err.Error()}
	}
	line, fix := cause.Mark.Line, "check the indentation, the colons and the quotes"
	switch {
	case cause.Stage == yaml.ReaderStage: // it knows the offset alone
		line, fix = 1+bytes.Count(data[:min(cause.Mark.Index, len(data))], []byte("\n")), "save the file as UTF-8 text"
	case indentedWithTab(data, line):
		fix = "indent with spaces, not tabs"
	case cause.Stage == yaml.ScannerStage && cause.ContextMark.Line > 0:
		// An open quote or a missing colon is noticed only further down.
		line = cause.ContextMark.Line
	}
	refused.addf(max(1, line), fix, "not valid YAML (%s)", strings.TrimSpace(cause.Message+" "+cause.ContextMsg))
}

func indentedWithTab(data []byte, number int) bool {
	for line := range bytes.Lines(data) {
		number--
		if number == 0 {
			return bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t"))
		}
	}
	return false
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// entry is one key of a mapping, with its value.
type entry struct {
	key   string
	line  int
	value *yaml.Node // never an alias
}

// maxExpansion bounds the work that aliases can make of a small document.
const maxExpansion = 4 * MaxSize

// walker reads mappings, following aliases and merge keys.
type walker struct {
	refused  *refusals
	expanded int
}

// entries returns the keys of a mapping, each once. Those that it gives itself
// beat those merged in with <<. Keys are compared as spell returns them.
func (w *walker) entries(parent entry, spell func(string) string) []entry {
	var all []entry
	taken, visited := make(map[string]bool), make(map[*yaml.Node]bool)
	var collect func(entry)
	collect = func(mapping entry) {
		if visited[mapping.value] || !w.isMapping(mapping) {
			return
		}
		visited[mapping.value] = true
		own, merged := w.split(mapping.value, spell)
		for _, e := range own {
			if !taken[e.key] {
				taken[e.key] = true
				all = append(all, e)
			}
		}
		for _, source := range merged {
			collect(source)
		}
	}
	collect(parent)
	return all
}

func (w *walker) isMapping(e entry) bool {
	switch {
	case isNull(e.value):
		w.refused.addf(e.line, "indent its settings beneath it, or remove the line", "%s has nothing under it", e.key)
	case e.value.Kind == yaml.SequenceNode:
		w.refused.addf(e.line, "write name: value lines, without dashes", "%s is a list", e.key)
	case e.value.Kind != yaml.MappingNode:
		w.refused.addf(e.line, "write name: value lines, with a space after each colon", "%s is the single value %q", e.key, e.value.Value)
	}
	return e.value.Kind == yaml.MappingNode
}

// split returns what a mapping says itself, and the mappings that it merges.
func (w *walker) split(mapping *yaml.Node, spell func(string) string) (own, merged []entry) {
	firstLine := make(map[string]int)
	for i := 0; i+1 < len(mapping.Content) && w.mayGoOn(mapping); i += 2 {
		line, key, value := mapping.Content[i].Line, w.follow(mapping.Content[i]), w.follow(mapping.Content[i+1])
		name := spell(key.Value)
		first, repeated := firstLine[name]
		firstLine[name] = line
		switch isMerge := key.ShortTag() == "!!merge"; {
		case key.Kind != yaml.ScalarNode:
			w.refused.addf(line, "write a plain name", "the key is a list or a mapping")
		case repeated:
			w.refused.addf(line, "merge the two", "%q is given twice, first on line %d", name, first)
		case isMerge && value.Kind == yaml.SequenceNode:
			for _, source := range value.Content {
				merged = append(merged, entry{name, line, w.follow(source)})
			}
		case isMerge:
			merged = append(merged, entry{name, line, value})
		default:
			own = append(own, entry{name, line, value})
		}
	}
	return own, merged
}

func (w *walker) follow(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	w.expanded += 1 + len(n.Value)
	return n
}

func (w *walker) mayGoOn(at *yaml.Node) bool {
	if w.expanded > maxExpansion {
		w.refused.addf(at.Line, "use fewer aliases", "aliases expand the settings beyond %d MiB", maxExpansion>>20)
		return false
	}
	return !w.refused.full()
}

package tune

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// values are new texts for a directive, by key. An empty one removes its key.
type values map[string]string

// leading is the key of the value that follows the directive's name.
const leading = "(leading)"

// edit replaces the bytes from start up to end.
type edit struct {
	start, end int
	text       string
}

// splice makes edits that do not overlap. Those at one place keep their order.
func splice(content []byte, edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	var out []byte
	at := 0
	for _, e := range edits {
		out, at = append(append(out, content[at:e.start]...), e.text...), e.end
	}
	return append(out, content[at:]...)
}

// A word runs on across the spaces around = and commas, as it does for the parser.
const space = `[\s\v\p{Z}\x{85}]`

var (
	wordPattern = regexp.MustCompile(`(?:` + space + `*[=,]` + space + `*|[^\s\v\p{Z}\x{85}])+`)
	keyPattern  = regexp.MustCompile(`^(\pL+)` + space + `*=` + space + `*`)
)

// word is one word of an annotation, and where it is in the file.
type word struct {
	start, end int
	text       string
}

// wordsOf returns the words of a, from "resil:" up to the remark.
func wordsOf(content []byte, a *scan.Annotation) (words []word) {
	start := a.Pos.Offset + len("//")
	line := string(content[start:lineEnd(content, start)])
	text, _ := directive.Cut(line)
	start += len(line) - len(text)
	text, _, _ = strings.Cut(text, "//")
	for _, span := range wordPattern.FindAllStringIndex(text, -1) {
		words = append(words, word{start + span[0], start + span[1], text[span[0]:span[1]]})
	}
	return words
}

// setValues returns the edits that give a the values, and leave all else on its line as it is.
func setValues(content []byte, a *scan.Annotation, v values) (edits []edit) {
	words := wordsOf(content, a)
	if a.Methods != nil {
		words = words[2:]
	}
	for i, w := range words[1:] {
		key, valueStart := strings.ToLower(w.text), w.start
		if found := keyPattern.FindStringSubmatch(w.text); found != nil {
			key, valueStart = strings.ToLower(found[1]), w.start+len(found[0])
		} else if a.Value != nil && w.text == a.Value.Text {
			key = leading
		} else if w.text == a.Label {
			continue
		}
		switch text, ok := v[key]; {
		case ok && text == "":
			edits = append(edits, edit{words[i].end, w.end, ""})
		case ok && !sameDuration(text, string(content[valueStart:w.end])):
			edits = append(edits, edit{valueStart, w.end, text})
		}
	}
	if text := v[leading]; text != "" && a.Value == nil {
		edits = append(edits, edit{words[0].end, words[0].end, " " + text})
	}
	end := words[len(words)-1].end
	for _, key := range directive.Lookup(a.Name).Keys {
		if text := v[key.Name]; text != "" && !a.Has(key.Name) {
			edits = append(edits, edit{end, end, " " + key.Name + "=" + text})
		}
	}
	return edits
}

// sameDuration keeps 1500ms from being respelt as 1.5s.
func sameDuration(a, b string) bool {
	first, errA := time.ParseDuration(a)
	second, errB := time.ParseDuration(strings.ToLower(b))
	return errA == nil && errB == nil && first == second
}

// dropMethods returns the edit that takes the methods' names out of the list of a method line.
func dropMethods(content []byte, a *scan.Annotation, methods []*model.Method) []edit {
	list := wordsOf(content, a)[1]
	kept := slices.DeleteFunc(strings.Split(list.text, ","), func(entry string) bool {
		return slices.ContainsFunc(methods, func(m *model.Method) bool { return m.Name == strings.TrimSpace(entry) })
	})
	return []edit{{list.start, list.end, strings.TrimSpace(strings.Join(kept, ","))}}
}

func lineStart(content []byte, offset int) int {
	return bytes.LastIndexByte(content[:offset], '\n') + 1
}

// lineEnd returns where the line's \n or \r\n begins.
func lineEnd(content []byte, offset int) int {
	line, _, _ := bytes.Cut(content[offset:], []byte("\n"))
	return offset + len(bytes.TrimSuffix(line, []byte("\r")))
}

// layout returns the indentation of the line at offset, and the line ending before it.
func layout(content []byte, offset int) (indent, ending string) {
	start := lineStart(content, offset)
	line := string(content[start:offset])
	indent = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	if bytes.HasSuffix(content[:start], []byte("\r\n")) {
		return indent, "\r\n"
	}
	return indent, "\n"
}

// lineAbove inserts a directive above the line at offset. As gofmt does, it sets it off from prose.
func lineAbove(content []byte, offset int, text string) edit {
	start := lineStart(content, offset)
	indent, ending := layout(content, offset)
	text = indent + text + ending
	previous := strings.TrimSpace(string(content[lineStart(content, max(0, start-1)):start]))
	if comment, ok := strings.CutPrefix(previous, "// "); ok && !scan.MayHaveDirectives([]byte(comment)) {
		text = indent + "//" + ending + text
	}
	return edit{start, start, text}
}

func lineBelow(content []byte, offset int, text string) edit {
	indent, ending := layout(content, offset)
	end := lineEnd(content, offset)
	return edit{end, end, ending + indent + text}
}

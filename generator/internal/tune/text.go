package tune

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// values are new texts for a directive, by key. An empty one removes its key.
type values map[string]string

// leading is the key of the value that follows the directive's name.
const leading = "(leading)"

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
	line := string(content[start:edit.LineEnd(content, start)])
	text, _ := annotation.Cut(line)
	start += len(line) - len(text)
	text, _, _ = strings.Cut(text, "//")
	for _, span := range wordPattern.FindAllStringIndex(text, -1) {
		words = append(words, word{start + span[0], start + span[1], text[span[0]:span[1]]})
	}
	return words
}

// setValues returns the edits that give a the values, and leave all else on its line as it is.
func setValues(content []byte, a *scan.Annotation, v values) (edits []edit.Edit) {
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
			edits = append(edits, edit.Edit{Start: words[i].end, End: w.end, Text: ""})
		case ok && !sameDuration(text, string(content[valueStart:w.end])):
			edits = append(edits, edit.Edit{Start: valueStart, End: w.end, Text: text})
		}
	}
	if text := v[leading]; text != "" && a.Value == nil {
		edits = append(edits, edit.Edit{Start: words[0].end, End: words[0].end, Text: " " + text})
	}
	end := words[len(words)-1].end
	for _, key := range annotation.Lookup(a.Name).Keys {
		if text := v[key.Name]; text != "" && !a.Has(key.Name) {
			edits = append(edits, edit.Edit{Start: end, End: end, Text: " " + key.Name + "=" + text})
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
func dropMethods(content []byte, a *scan.Annotation, methods []*model.Method) []edit.Edit {
	list := wordsOf(content, a)[1]
	kept := slices.DeleteFunc(strings.Split(list.text, ","), func(entry string) bool {
		return slices.ContainsFunc(methods, func(m *model.Method) bool { return m.Name == strings.TrimSpace(entry) })
	})
	return []edit.Edit{{Start: list.start, End: list.end, Text: strings.TrimSpace(strings.Join(kept, ","))}}
}

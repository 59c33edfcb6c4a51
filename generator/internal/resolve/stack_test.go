package resolve

import (
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// annotations parses directives that have semicolons between them.
func annotations(t *testing.T, text string) (parsed []*scan.Annotation) {
	t.Helper()
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		d, problems := annotation.Parse(line)
		if problems != nil {
			t.Fatal(problems[0])
		}
		parsed = append(parsed, &scan.Annotation{Directive: d})
	}
	return parsed
}

func printed(annotations []*scan.Annotation) string {
	var texts []string
	for _, a := range annotations {
		texts = append(texts, a.String())
	}
	return strings.Join(texts, "; ")
}

func TestStrongerLayerChoosesBetweenRetryAndHedge(t *testing.T) {
	for layers, want := range map[string]directive.Name{
		"timeout 1s":                          "",
		"retry|":                              directive.Retry,
		"retry|hedge 5ms":                     directive.Hedge,
		"hedge 5ms|retry":                     directive.Retry,
		"retry|retry off":                     "",
		"retry|retry off|retry":               directive.Retry,
		"retry|hedge 5ms|hedge off":           directive.Retry,
		"retry budget=5%;hedge 5ms|":          directive.Hedge,
		"retry budget=5%;hedge 5ms|retry off": directive.Hedge,
	} {
		var s stack
		for text := range strings.SplitSeq(layers, "|") {
			s = append(s, defaultsOf(annotations(t, text)))
		}
		if got := s.repeats(); got != want {
			t.Errorf("%s: got %q, want %q", layers, got, want)
		}
	}
}

func TestOffRemovesWhatIsBeneathIt(t *testing.T) {
	for text, want := range map[string]string{
		"expect A;expect B":            "expect A; expect B",
		"expect A;expect off":          "",
		"expect A;expect off;expect B": "expect B",
	} {
		if got := printed(sinceOff(annotations(t, text))); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestDirectivesOfTheMethodFollowTheLastDefault(t *testing.T) {
	for text, want := range map[string]string{
		"timeout 1s":                      "",
		"method M timeout off;timeout 1s": "",
		"timeout 1s;method M timeout 2s;method M timeout off": "timeout 2s; timeout off",
	} {
		if got := printed(ofMethod(annotations(t, text))); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestExactNameBeatsAPatternInInheritedLines(t *testing.T) {
	lines := annotations(t, "timeout 9s;method Watch* timeout off;method WatchOnce timeout 1s;method Get timeout 2s;method G* timeout 3s")
	for method, want := range map[string]string{"WatchAll": "timeout off", "WatchOnce": "timeout 1s", "Get": "timeout 2s", "Put": ""} {
		if got := printed(stack{linesFor(lines, method)}.all(directive.Timeout)); got != want {
			t.Errorf("%s: got %q, want %q", method, got, want)
		}
	}
}

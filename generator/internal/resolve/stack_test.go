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
	for layers, want := range map[string]string{
		"hedge|retry":                         "retry hedge",
		"retry|hedge":                         "retry hedge",
		"retry;hedge|hedge 5ms":               "hedge",
		"timeout 1s":                          "",
		"retry|":                              "retry",
		"retry|hedge 5ms":                     "hedge",
		"hedge 5ms|retry":                     "retry",
		"retry|retry off":                     "",
		"retry|retry off|retry":               "retry",
		"retry|hedge 5ms|hedge off":           "retry",
		"retry budget=5%;hedge 5ms|":          "hedge",
		"retry budget=5%;hedge 5ms|retry off": "hedge",
	} {
		var s stack
		for text := range strings.SplitSeq(layers, "|") {
			s = append(s, defaultsOf(annotations(t, text)))
		}
		retried, hedged := s.repeats()
		if retried != strings.Contains(want, "retry") || hedged != strings.Contains(want, "hedge") {
			t.Errorf("%s: retried is %v and hedged is %v, want %q", layers, retried, hedged, want)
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

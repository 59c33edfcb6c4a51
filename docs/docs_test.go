// Package docs holds the manual, and the tests that keep it true.
package docs

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/runtime/directive"
)

var update = flag.Bool("update", false, "rewrite the tables in annotations.md")

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func pages(t *testing.T) (paths []string) {
	for _, pattern := range []string{"../*.md", "*.md", "*/*.md"} {
		found, err := filepath.Glob(pattern)
		if err != nil || len(found) == 0 {
			t.Fatalf("no pages match %s: %v", pattern, err)
		}
		paths = append(paths, found...)
	}
	return paths
}

func directiveTables() string {
	var text strings.Builder
	places := map[directive.Place]string{directive.OnInterface: "interface", directive.OnMethod: "method", directive.Anywhere: "either", directive.OnCall: "call"}
	text.WriteString("| Directive | On | Meaning |\n|---|---|---|\n")
	for _, spec := range directive.Table {
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", spec.Usage, places[spec.Place], spec.Help)
	}
	text.WriteString("\n| Directive | Key | Default | Meaning |\n|---|---|---|---|\n")
	for _, spec := range directive.Table {
		name := "`" + string(spec.Name) + "`"
		for _, key := range spec.Keys {
			written, help := key.Name+"=", key.Help
			if key.Kind == directive.Flag {
				written = key.Name
			}
			if key.Choices != nil {
				help += ": `" + strings.Join(key.Choices, "`, `") + "`"
			}
			if key.Most > 0 {
				help += fmt.Sprint("; at most ", key.Most)
			}
			if key.MayBeOff {
				help += "; or `off`"
			}
			fmt.Fprintf(&text, "| %s | `%s` | %s | %s |\n", name, written, cmp.Or(key.Default, key.Otherwise), help)
			name = ""
		}
	}
	return text.String()
}

func TestReferenceMatchesTheTable(t *testing.T) {
	const begin, end = "<!-- begin directives -->\n", "<!-- end directives -->"
	before, rest, _ := strings.Cut(read(t, "annotations.md"), begin)
	tables, after, _ := strings.Cut(rest, end)
	if *update {
		if err := os.WriteFile("annotations.md", []byte(before+begin+directiveTables()+end+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if tables != directiveTables() {
		t.Error("annotations.md is out of date: run go test ./docs -update")
	}
}

var quotation = regexp.MustCompile("(?s)<!-- from (\\S+) -->\n+```\\w*\n(.*?)\n```")

func TestQuotationsAreExact(t *testing.T) {
	for _, page := range pages(t) {
		text := read(t, page)
		quoted := quotation.FindAllStringSubmatch(text, -1)
		if len(quoted) != strings.Count(text, "<!-- from ") {
			t.Errorf("%s has a from comment that no code block follows", page)
		}
		for _, q := range quoted {
			if !strings.Contains(read(t, filepath.Join("..", q[1])), q[2]) {
				t.Errorf("%s quotes what %s does not say:\n%s", page, q[1], q[2])
			}
		}
	}
}

var (
	link        = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	code        = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, l := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
				continue
			}
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == l[2]
			}
			if l[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(read(t, target), -1), isAnchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, l[2])
			}
		}
	}
}

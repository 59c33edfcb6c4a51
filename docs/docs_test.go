// Package docs holds the manual, and the tests that keep it true.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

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

var (
	block  = regexp.MustCompile("(?s)(?:<!-- from (\\S+) -->\n+)?```(\\w*)\n(.*?)\n```")
	indent = regexp.MustCompile(`(?m)^[ \t]+`)
	remark = regexp.MustCompile(`\s+#.*`)
)

// TestEveryBlockIsChecked holds each code block to a file that is compiled or run.
func TestEveryBlockIsChecked(t *testing.T) {
	followed := read(t, "../cmd/resilgen/manual_test.go")
	for _, page := range pages(t) {
		for _, b := range block.FindAllStringSubmatch(read(t, page), -1) {
			source, language, code := b[1], b[2], b[3]
			if source == "" {
				if language != "console" && language != "diff" || !strings.Contains(followed, strconv.Quote(page)) {
					t.Errorf("%s has a block that is neither quoted from a file nor run by TestManual:\n%s", page, code)
				}
				continue
			}
			quotations := []string{indent.ReplaceAllString(code, "")}
			if language == "sh" {
				quotations = strings.Split(remark.ReplaceAllString(code, ""), "\n")
			}
			original := indent.ReplaceAllString(read(t, filepath.Join("..", source)), "")
			for _, quotation := range quotations {
				if !strings.Contains(original, quotation) {
					t.Errorf("%s quotes what %s does not say:\n%s", page, source, quotation)
				}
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

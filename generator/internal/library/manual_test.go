package library_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/library"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/libraries.md")

// goName matches what a description's plain text has of Go: a qualified name, a call, a flag, or a word with a capital inside.
var goName = regexp.MustCompile(`\b\w+\.[A-Z][\w.]*(\(\d?\))?|\b[A-Z]\w+\(\)|--\w+|\b[A-Za-z][a-z]+[A-Z][a-z]\w*`)

func TestManualListsTheDescriptions(t *testing.T) {
	const page = "../../../docs/libraries.md"
	tables := map[string]string{
		"libraries": "| Library | `preset=` | Give `init` | The wrapper does not see |\n|---|---|---|---|\n",
		"attempts":  "| Library | Attempts | It makes one if |\n|---|--:|---|\n",
	}
	marked := func(text string) string { return goName.ReplaceAllString(text, "`$0`") }
	for _, l := range library.All() {
		if l.Path != "" {
			continue // another test has added it
		}
		if l.Wrap == "" {
			t.Errorf("%s does not say what to wrap", l.Name)
		}
		tables["libraries"] += fmt.Sprintf("| %s | `%s` | %s | %s |\n", l.Title, l.Name, marked(l.Wrap), marked(l.Unseen))
		if attempts := strings.Replace(strconv.Itoa(l.Attempts), strconv.Itoa(library.Unlimited), "no limit", 1); l.Attempts != 0 {
			tables["attempts"] += fmt.Sprintf("| %s | %s | %s |\n", l.Title, attempts, marked(l.Unless))
		}
	}

	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	want := string(content)
	for name, table := range tables {
		begin, end := "<!-- begin "+name+" -->\n", "<!-- end "+name+" -->"
		before, rest, _ := strings.Cut(want, begin)
		_, after, _ := strings.Cut(rest, end)
		want = before + begin + table + end + after
	}
	if *update {
		err = os.WriteFile(page, []byte(want), 0o644)
	} else if want != string(content) {
		t.Error("libraries.md is out of date: run go test ./generator/internal/library -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

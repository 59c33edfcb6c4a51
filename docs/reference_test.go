package docs

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/runtime/directive"
)

var update = flag.Bool("update", false, "rewrite the generated parts of directives.md")

var places = map[annotation.Place]string{
	annotation.OnInterface: "an interface", annotation.OnMethod: "a method",
	annotation.Anywhere: "an interface or a method", annotation.OnCall: "a call or its function",
}

// entry returns what the schema says of a directive.
func entry(spec *directive.Spec) string {
	var text strings.Builder
	fmt.Fprintf(&text, "`%s`, on %s. %s", spec.Usage, places[annotation.PlaceOf(spec.Name)], spec.Help)
	if spec.Value != nil && spec.Value.Live {
		text.WriteString(" Its value is live.")
	}
	if spec.LiveOff {
		text.WriteString(" Live settings can turn it `off`.")
	}
	text.WriteString("\n")
	if spec.Keys != nil {
		text.WriteString("\n| Key | Default | Live | Meaning |\n|---|---|---|---|\n")
	}
	for _, key := range spec.Keys {
		written, live, help := key.Name+"=", "", key.Help
		if key.Kind == directive.Flag {
			written = key.Name
		}
		if key.Live {
			live = "yes"
		}
		if key.Choices != nil {
			help = "`" + strings.Join(key.Choices, "`, `") + "`: " + help
		}
		if key.Most > 0 {
			help += fmt.Sprint("; at most ", key.Most)
		}
		if key.MayBeOff {
			help += "; or `off`"
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s | %s |\n", written, cmp.Or(key.Default, key.Otherwise), live, help)
	}
	return text.String()
}

func TestReferenceMatchesTheSchema(t *testing.T) {
	const page = "directives.md"
	want := read(t, page)
	for _, spec := range annotation.Table {
		begin, end := fmt.Sprintf("<!-- begin %s -->\n", spec.Name), fmt.Sprintf("<!-- end %s -->", spec.Name)
		before, rest, _ := strings.Cut(want, begin)
		_, after, found := strings.Cut(rest, end)
		if written, _, _ := strings.Cut(after, "\n## "); !found || !strings.Contains(written, "//resil:"+string(spec.Name)) || !strings.Contains(written, "refuses") {
			t.Fatalf("%s needs an entry for %s, with an example and what it refuses", page, spec.Name)
		}
		want = before + begin + entry(spec) + end + after
	}
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if want != read(t, page) {
		t.Errorf("%s is out of date: run go test ./docs -update", page)
	}
}

package edit

import (
	"strings"
	"testing"
)

func TestImports(t *testing.T) {
	const added = "\t\"a.com/a\"\n\tzed \"z.com/z\"\n"
	for name, test := range map[string]struct{ before, after string }{
		"none":          {"", "\nimport (\n" + added + ")\n"},
		"a single line": {"\nimport \"C\" // remark\n", "\nimport \"C\" // remark\n\nimport (\n" + added + ")\n"},
		"standard only": {"\nimport (\n\t\"os\"\n)\n", "\nimport (\n\t\"os\"\n\n" + added + ")\n"},
		"a group": {
			"\nimport (\n\t\"os\"\n\n\t\"m.com/m\"\n)\n",
			"\nimport (\n\t\"os\"\n\n\t\"a.com/a\"\n\t\"m.com/m\"\n\tzed \"z.com/z\"\n)\n",
		},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			content := []byte(strings.ReplaceAll("package p\n"+test.before, "\n", ending))
			got := Apply(content, Imports(content, map[string]string{"a": "a.com/a", "zed": "z.com/z"}))
			if want := strings.ReplaceAll("package p\n"+test.after, "\n", ending); string(got) != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}

package scan

import (
	"go/parser"
	"go/token"
	"reflect"
	"strings"
	"testing"
)

// summary lists what each directive is attached to, and then the findings.
func summary(t *testing.T, source string) string {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, "p.go", "package p\n\n"+source, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	file := Scan(fset, syntax)
	var parts []string
	for _, typ := range file.Types {
		for _, a := range typ.Annotations {
			parts = append(parts, typ.Spec.Name.Name+":"+string(a.Name))
		}
		for _, a := range typ.Methods["M"] {
			parts = append(parts, "M("+strings.Join(a.Params, ",")+"):"+string(a.Name))
		}
		file.Strays = append(file.Strays, typ.Findings...)
	}
	for _, finding := range file.Strays {
		parts = append(parts, finding.Message)
	}
	return strings.Join(parts, "; ")
}

func TestWhatADirectiveIsAttachedTo(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{"// Doc.\n//\n//resil:retry\ntype I interface{}", "I:retry"},
		{"type (\n// resil: retry\nI interface{}\nJ interface{}\n)", "I:retry"},
		{"type I interface{\n//resil:retry\nM(a, b int) //resil:idempotent\n}", "M(a,b):retry; M(a,b):idempotent"},
		{"type I interface{ M(int) } //resil:skip", "M():skip"},
		{"// Write //resil:retry to retry.\ntype I interface{}", ""},
		{"//resil:retry\n\ntype I interface{}", "the directive is attached to nothing"},
		{"//resil:retry\ntype (I interface{}; J interface{})", "the directive is attached to a group of types"},
		{"//resil:retry\nfunc F() {}", "the directive is attached to something that is no interface"},
		{"func F() {\n//resil:retry\ntype I interface{}\n}", "the directive is inside a function"},
		{"/* resil:retry */\ntype I interface{}", "a directive in a /* */ comment is not read"},
		{"//resil:retry\n//resil:retry\ntype I interface{}", "I:retry; I:retry; retry is given twice: the first is on line 3"},
	} {
		if got := summary(t, c.source); got != c.want {
			t.Errorf("%s\n got %q\nwant %q", c.source, got, c.want)
		}
	}
}

func TestParseReference(t *testing.T) {
	for text, want := range map[string]*Reference{
		"ErrBusy":        {Names: []string{"ErrBusy"}},
		"*pkg.T":         {Pointer: true, Names: []string{"pkg", "T"}},
		`"a.com/b.v2".E`: {Path: "a.com/b.v2", Names: []string{"E"}},
		`"".E`:           nil, `"a/b"`: nil, "a..b": nil, "503": nil,
	} {
		if got, ok := ParseReference(text); ok != (want != nil) || ok && !reflect.DeepEqual(got, *want) {
			t.Errorf("%s: got %+v, %v", text, got, ok)
		}
	}
}

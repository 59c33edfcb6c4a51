package drill

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"
)

var imports = importer.Default()

// sourceOf returns a package of two files: p.go with the text, and p_test.go.
func sourceOf(t *testing.T, text string) *source {
	t.Helper()
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, "p.go", text, 0)
	if err != nil {
		t.Fatal(err)
	}
	built, info, err := ssautil.BuildPackage(&types.Config{Importer: imports}, fset, types.NewPackage("p", ""), []*ast.File{syntax}, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg := &packages.Package{Types: built.Pkg, TypesInfo: info, Syntax: []*ast.File{syntax}}
	return &source{fset: fset, programs: make(map[*packages.Package]*ssa.Program), files: map[string]*sourceFile{
		"p.go": {"p.go", syntax, pkg}, "p_test.go": {path: "p_test.go"},
	}}
}

func TestIsBlind(t *testing.T) {
	const inTest, inLibrary = "p_test.go:1", "library.go:1"
	for _, c := range []struct {
		body   string // of a function that calls call, and is called from above
		above  string
		isSure bool
	}{
		{`if _, err := call(); err != nil { return kept }; return nil`, inLibrary, true},
		{`if _, err := call(); err == kept { return nil }; return kept`, inLibrary, true},
		{`_, err := call(); return err`, inTest, true},
		{`defer use(1); _, err := call(); return fmt.Errorf("a: %w", err)`, inTest, true},
		{`n, err := call(); use(n); if err != nil { return kept }; return nil`, inLibrary, true},

		{`_, err := call(); return err`, inLibrary, false},
		{`_, err := call(); return err`, "p.go:5", false},
		{`_, err := call(); return fmt.Errorf("a: %w", err)`, "p.go:5", false},
		{`_, err := call(); use(err); return nil`, inTest, false},
		{`_, err := call(); use(fmt.Errorf("a: %v", err).Error()); return nil`, inTest, false},
		{`_, err := call(); _ = err.(fmt.Stringer); return nil`, inTest, false},
		{`_, kept = call(); return nil`, inTest, false},
		{`_, err := call(); defer func() { use(err) }(); return nil`, inTest, false},
		{`_, err := call(); errs := make([]error, 1); errs[0] = err; use(errs); return nil`, inTest, false},
		{`return nil`, inTest, false},
	} {
		text := "package p\nimport \"fmt\"\nvar kept, call, use = fmt.Errorf(\"\"), (func() (int, error))(nil), (func(any))(nil)\n" +
			"func f() error { " + c.body + " }\nfunc g() { use(f()) }"
		s := sourceOf(t, text)
		if got := s.isBlind([]string{"p.go:4", c.above, inTest}); got != c.isSure {
			t.Errorf("%s, called from %s: got %v", c.body, c.above, got)
		}
	}
}

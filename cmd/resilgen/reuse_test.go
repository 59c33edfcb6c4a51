package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator"
)

var (
	reuseSeed  = flag.Uint64("reuse.seed", 1, "the seed of TestKeysAndCopies")
	reuseCount = flag.Int("reuse.count", 30, "the number of methods in TestKeysAndCopies")
)

// typeMaker makes up types, and declares those that get a name.
type typeMaker struct {
	*rand.Rand
	declarations []string
}

func (m *typeMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m *typeMaker) make(depth int) string {
	if depth == 0 {
		return m.pick("string", "string", "[]byte", "bool", "int8", "uint64", "float32", "complex128", "time.Time", "Label", "struct{}")
	}
	inner := func() string { return m.make(m.IntN(depth)) }
	switch m.IntN(7) {
	case 0:
		return "*" + inner()
	case 1:
		return "[]" + inner()
	case 2:
		return "[2]" + inner()
	case 3:
		return "map[" + m.pick("string", "Label", "int8", "[2]string", "struct{ A, B string }") + "]" + inner()
	case 4:
		return fmt.Sprintf("struct{ A %s; B %s }", inner(), inner())
	}
	definition := fmt.Sprintf(m.pick("struct{ A %s; B %s }", "struct{ A %s; Next *@; B %s }", "[]struct{ A %s; More @; B %s }", "map[string]struct{ A %s; B %s; More @ }"), inner(), inner())
	name := fmt.Sprint("T", len(m.declarations))
	m.declarations = append(m.declarations, "type "+name+" "+strings.ReplaceAll(definition, "@", name))
	return name
}

// TestKeysAndCopies generates wrappers for random types, and runs
// testdata/property/reuse_test.go.txt against them with random values.
func TestKeysAndCopies(t *testing.T) {
	dir, checkout := t.TempDir(), checkoutDir(t)
	maker := &typeMaker{Rand: rand.New(rand.NewPCG(*reuseSeed, 0))}
	var methods, echoes strings.Builder
	for i := range *reuseCount {
		// Each parameter is in a struct, since a bare pointer to a slice is refused as one to fill in.
		signature := fmt.Sprintf("M%d(ctx context.Context, a struct{ V %s }, b struct{ V %s }) (struct{ V %[2]s }, struct{ V %[3]s }, error)", i, maker.make(4), maker.make(2))
		fmt.Fprintf(&methods, "\t//resil:readonly\n\t%s\n", signature)
		fmt.Fprintf(&echoes, "func (e *echo) %s { return a, b, e.err }\n", signature)
	}
	source := fmt.Sprintf("package app\n\nimport (\"context\"; \"time\")\n\nconst seed = %d\n\nvar _ time.Time\n\ntype Label string\n\n%s\n\n"+
		"//resil:timeout 1m\n//resil:stale 1h for=everyone\n//resil:coalesce for=everyone\ntype Echo interface {\n%s}\n\ntype echo struct { err error }\n\n%s",
		*reuseSeed, strings.Join(maker.declarations, "\n"), &methods, &echoes)
	driver, err := os.ReadFile(filepath.Join(checkout, "testdata", "property", "reuse_test.go.txt"))
	if err != nil {
		t.Fatal(err)
	}
	env := append(goEnv(t, "GOFLAGS"), "GOWORK=off")
	for _, err := range []error{
		writeModule(dir, "example.com/app", checkout),
		os.WriteFile(filepath.Join(dir, "echo.go"), []byte(source), 0o644),
		os.WriteFile(filepath.Join(dir, "echo_test.go"), driver, 0o644),
		generator.Generate(t.Context(), generator.Config{Dir: dir, Env: env}),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	test := exec.Command("go", "test", "-vet=off", ".")
	test.Dir, test.Env = dir, append(os.Environ(), env...)
	if out, err := test.CombinedOutput(); err != nil {
		t.Fatalf("seed %d: %v\n%s", *reuseSeed, err, out)
	}
}

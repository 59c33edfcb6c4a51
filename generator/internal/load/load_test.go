package load

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCanImport(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     bool
	}{
		{"a/b", "c/d", true},
		{"a/b", "a/internal/c", true},
		{"a_test", "a/internal", true},
		{"ab", "a/internal/c", false},
		{"a/b", "a/internal/c/internal/d", false},
		{"a/b", "internal/poll", false},
		{"a/b", "vendor/golang.org/x/net/idna", false},
	} {
		if got := CanImport(c.from, c.to); got != c.want {
			t.Errorf("CanImport(%q, %q) = %v", c.from, c.to, got)
		}
	}
}

func TestADirectivesTextIsNoFlagOrPattern(t *testing.T) {
	for path, want := range map[string]bool{"net/http": true, "example.com/a/v2": true, "-toolexec=x": false, "./...": false, "all": false, "a b": false} {
		if got := IsImportPath(path); got != want {
			t.Errorf("IsImportPath(%q) = %v", path, got)
		}
	}
}

func TestCoversModule(t *testing.T) {
	root := t.TempDir()
	for _, c := range []struct {
		dir, pattern string
		want         bool
	}{
		{".", "./...", true}, {"sub", "../...", true}, {"sub", "example.com/m/...", true}, {"sub", "work", true},
		{".", ".", false}, {"sub", "./...", false}, {".", "./sub/...", false},
	} {
		p := &Program{Dir: filepath.Join(root, c.dir), config: Config{Patterns: []string{c.pattern}}}
		if got := p.CoversModule(&Package{Module: "example.com/m", ModuleDir: root}); got != c.want {
			t.Errorf("%s in %s: got %v", c.pattern, c.dir, got)
		}
	}
}

func TestOnlyAnEndedRunsScratchIsSwept(t *testing.T) {
	ended := exec.Command("go", "version")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	live, err := newScratch()
	left := filepath.Join(temp, fmt.Sprintf("%s%d-1", scratchPrefix(), ended.Process.Pid))
	if err != nil || os.Mkdir(left, 0o700) != nil {
		t.Fatal("cannot make the directories:", err)
	}
	sweepScratch()
	if entries, _ := os.ReadDir(temp); len(entries) != 1 || entries[0].Name() != filepath.Base(live) {
		t.Errorf("left %v, want only %s", entries, live)
	}
}

func TestWhichRuntimesFitATool(t *testing.T) {
	for _, c := range []struct {
		tool, module release
		how, fix     string
	}{
		{release{2, "v0.3.0"}, release{2, "v0.3.0"}, "", ""},
		{release{2, "v0.3.0"}, release{2, "v0.4.0"}, "", ""},
		{release{2, "v0.3.0"}, release{2, ""}, "", ""},
		{release{2, ""}, release{2, "v0.1.0"}, "", ""},
		{release{2, "v0.3.0"}, release{2, "v0.2.0"}, "older", "go get " + RuntimePath + "@v0.3.0"},
		{release{2, ""}, release{1, ""}, "older", "go mod edit -require"},
		{release{2, "v0.3.0"}, release{3, "v0.5.0"}, "newer", "go get -tool"},
	} {
		if how, fix := misfit(c.tool, c.module); how != c.how || !strings.Contains(fix, c.fix) {
			t.Errorf("tool %v, module %v: got %q, %q", c.tool, c.module, how, fix)
		}
	}
}

func TestPackagesAreCheckedAfterTheirImports(t *testing.T) {
	const root = "github.com/resilgen/resilgen/generator/internal/load/"
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	config := Config{Dir: dir, All: true, Overlay: make(map[string][]byte)}
	// d imports a cycle, and is not part of it.
	for name, imported := range map[string]string{"a": root + "b", "b": root + "c", "c": "errors", "d": root + "e", "e": root + "f", "f": root + "e"} {
		config.Patterns = append(config.Patterns, "./"+name)
		config.Overlay[filepath.Join(dir, name, "source.go")] = fmt.Appendf(nil, "package %s; import _ %q", name, imported)
	}
	program, err := Load(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, pkg := range program.Packages {
		got = append(got, fmt.Sprint(pkg.Name, len(pkg.TypeErrors)))
	}
	if got, want := strings.Join(got, " "), "c0 b0 a0 f1 e0 d0"; got != want {
		t.Errorf("the packages and their errors are %s, want %s", got, want)
	}
}

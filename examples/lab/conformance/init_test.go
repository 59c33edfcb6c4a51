package conformance

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	update = flag.Bool("update", false, "run resilgen init anew in each directory, and generate the wrappers")
	only   = flag.String("only", "", "run resilgen init only for these libraries, separated by commas")
)

// initCommands returns the arguments of resilgen init, by the file that it writes. Each directory's doc.go has its own.
func initCommands(t *testing.T) map[string]string {
	t.Helper()
	line := regexp.MustCompile(`(?m)^//\t(\w+\.go): resilgen init (.+)$`)
	commands := make(map[string]string)
	for name := range descriptions(t) {
		for _, match := range line.FindAllStringSubmatch(read(t, filepath.Join(name, "doc.go")), -1) {
			if *only == "" || slices.Contains(strings.Split(*only, ","), name) {
				commands[filepath.Join(name, match[1])] = match[2]
			}
		}
	}
	if len(commands) == 0 {
		t.Fatal("no doc.go has a command")
	}
	return commands
}

// The scripts say something of init only while they run on its untouched output.
func TestInterfacesAreAsInitWritesThem(t *testing.T) {
	tool := filepath.Join(t.TempDir(), "resilgen")
	run(t, ".", "go", "build", "-o", tool, "github.com/resilgen/resilgen/cmd/resilgen")
	root, commands := ".", initCommands(t)
	if !*update {
		root = copyOfModule(t)
	}
	for file := range commands {
		for _, written := range []string{file, strings.TrimSuffix(file, ".go") + "_resil.go"} {
			if err := os.RemoveAll(filepath.Join(root, written)); err != nil {
				t.Fatal(err)
			}
		}
	}
	var dirs []string
	for _, file := range slices.Sorted(maps.Keys(commands)) {
		dirs = append(dirs, "./"+filepath.Dir(file))
		run(t, filepath.Join(root, filepath.Dir(file)), tool, strings.Fields("init "+commands[file])...)
		if diff := cmp.Diff(read(t, file), read(t, filepath.Join(root, file))); diff != "" {
			t.Errorf("%s is not what init writes: run go test . -update\n%s", file, diff)
		}
	}
	if *update {
		run(t, ".", tool, dirs...)
	}
	run(t, ".", tool, append([]string{"check", "--strict"}, dirs...)...)
}

func TestEveryDescriptionHasAScript(t *testing.T) {
	for name := range descriptions(t) {
		if !strings.Contains(read(t, filepath.Join(name, "script_test.go")), "suite.Run(") {
			t.Errorf("the script for %s does not run the suite", name)
		}
	}
}

// A description may name errors that an older version lacks, so the generator says nothing of a misspelt one.
func TestEveryErrorOfADescriptionIsGenerated(t *testing.T) {
	list := regexp.MustCompile(`(?m)^//resil:(?:method \S+ )?(?:expect|transient|failure) (\S+)`)
	test := regexp.MustCompile(`(?m)^match +\S+ \S+ (.+)$`)
	for name, description := range descriptions(t) {
		wrappers, _ := filepath.Glob(name + "/*_resil.go")
		var generated strings.Builder
		for _, wrapper := range wrappers {
			generated.WriteString(read(t, wrapper))
		}
		for _, match := range test.FindAllStringSubmatch(description, -1) {
			if !strings.Contains(generated.String(), match[1]) {
				t.Errorf("%s tests %s, which its wrappers do not", name, match[1])
			}
		}
		for _, match := range list.FindAllStringSubmatch(description, -1) {
			for entry := range strings.SplitSeq(match[1], ",") {
				if _, identifier, ok := strings.Cut(entry, "."); ok && !regexp.MustCompile(`\.`+identifier+`\b`).MatchString(generated.String()) {
					t.Errorf("%s names %s, which its wrappers do not", name, entry)
				}
			}
		}
	}
}

// descriptions returns their texts by the libraries' names.
func descriptions(t *testing.T) map[string]string {
	t.Helper()
	files, _ := filepath.Glob("../../../generator/internal/library/descriptions/*")
	if files == nil {
		t.Fatal("no descriptions")
	}
	texts := make(map[string]string)
	for _, file := range files {
		texts[strings.TrimSuffix(filepath.Base(file), ".resil")] = read(t, file)
	}
	return texts
}

func copyOfModule(t *testing.T) string {
	t.Helper()
	checkout, err := filepath.Abs("../../..")
	dir := t.TempDir()
	if err := errors.Join(err, os.CopyFS(dir, os.DirFS("."))); err != nil {
		t.Fatal(err)
	}
	for _, module := range []string{"", "/runtime", "/examples"} {
		run(t, dir, "go", "mod", "edit", fmt.Sprintf("-replace=github.com/resilgen/resilgen%s=%s", module, filepath.Join(checkout, module)))
	}
	return dir
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

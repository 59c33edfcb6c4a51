package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts under testdata")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"resilgen": main})
}

func TestGenerate(t *testing.T) { runScripts(t, "generate") }
func TestRefuse(t *testing.T)   { runScripts(t, "refuse") }
func TestFiles(t *testing.T)    { runScripts(t, "files") }
func TestChain(t *testing.T)    { runScripts(t, "chain") }
func TestCommands(t *testing.T) { runScripts(t, "commands") }

// runScripts runs the scripts in one folder of testdata. Unless it brings its
// own go.mod, each runs in a module named example.com/app that depends on this
// checkout and on all that this checkout does.
func runScripts(t *testing.T, folder string) {
	checkout := checkoutDir(t)
	goEnv := goEnv(t, "GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS", "GOTOOLCHAIN")
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(checkout, "testdata", folder),
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, goEnv...), "CHECKOUT="+checkout, "HOME="+filepath.Join(env.WorkDir, ".home"), "GOWORK=off")
			if _, err := os.Stat(filepath.Join(env.WorkDir, "go.mod")); err == nil {
				return nil
			}
			return writeModule(env.WorkDir, "example.com/app", checkout)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": wantStatus, "replace": replaceInFile, "windows": saveAsOnWindows, "findings": wantFindings, "paste": pasteLines},
	})
}

func checkoutDir(t testing.TB) string {
	dir, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// goEnv returns the go command's settings, so that a test shares its caches.
// Without -trimpath, nothing built in a temporary directory would be found there again.
func goEnv(t testing.TB, names ...string) (vars []string) {
	out, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range strings.Split(strings.TrimSuffix(string(out), "\n"), "\n") {
		if names[i] == "GOFLAGS" {
			value = "-buildvcs=false -trimpath"
		}
		vars = append(vars, names[i]+"="+value)
	}
	return vars
}

// writeModule makes a user's module. It starts from the examples', which has the client libraries.
func writeModule(dir, path, checkout string) error {
	mod, err := os.ReadFile(filepath.Join(checkout, "examples", "go.mod"))
	if err != nil {
		return err
	}
	sum, err := os.ReadFile(filepath.Join(checkout, "examples", "go.sum"))
	if err != nil {
		return err
	}
	mod = []byte(strings.NewReplacer(
		"module "+modulePath+"/examples", "module "+path,
		"=> ../runtime", fmt.Sprintf("=> %q", filepath.Join(checkout, "runtime")),
		"=> ../", fmt.Sprintf("=> %q", checkout),
	).Replace(string(mod)))
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), mod, 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "go.sum"), sum, 0o644)
}

// wantStatus is "status N program args...": the program must exit with N.
func wantStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		ts.Fatalf("exit status %s, want %s", got, args[0])
	}
}

// replaceInFile is "replace file old new", where \n stands for a line break.
func replaceInFile(ts *testscript.TestScript, _ bool, args []string) {
	content, old, replacement := ts.ReadFile(args[0]), strings.ReplaceAll(args[1], `\n`, "\n"), strings.ReplaceAll(args[2], `\n`, "\n")
	if !strings.Contains(content, old) {
		ts.Fatalf("%s does not contain %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(content, old, replacement)), 0o644))
}

// saveAsOnWindows is "windows file...": it gives each a byte order mark and CRLF line endings.
func saveAsOnWindows(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte("\uFEFF"+strings.ReplaceAll(ts.ReadFile(name), "\n", "\r\n")), 0o644))
	}
}

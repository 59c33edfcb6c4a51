package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const (
	modulePath = "github.com/resilgen/resilgen"
	toolPath   = modulePath + "/cmd/resilgen"
)

const userProgram = `package main

import (
	"context"
	"fmt"
	"io"

	"github.com/resilgen/resilgen/runtime/resil"
)

//go:generate go tool resilgen

//resil:timeout 1m
//resil:retry backoff=1ms
type Greeter interface {
	//resil:idempotent
	Greet(ctx context.Context) (string, error)
}

type flaky struct{ calls int }

func (f *flaky) Greet(context.Context) (string, error) {
	if f.calls++; f.calls == 1 {
		return "", io.ErrUnexpectedEOF
	}
	return fmt.Sprint("hello on attempt ", f.calls), nil
}

func main() {
	greeter, err := NewResilientGreeter(resil.NewRegistry(), new(flaky))
	if err != nil {
		panic(err)
	}
	fmt.Println(greeter.Greet(context.Background()))
}
`

// shell runs commands in one directory, and fails the test if one does.
type shell struct {
	t   testing.TB
	dir string
	env []string
}

func (s shell) run(args ...string) string {
	s.t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return string(out)
}

func (s shell) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

// TestInstall adds the tool to a new module in each of the ways that a user can.
func TestInstall(t *testing.T) {
	checkout := checkoutDir(t)
	release := module.Version{Path: modulePath, Version: "v0.0.1"}
	var archive bytes.Buffer
	if err := zip.CreateFromDir(&archive, release, checkout); err != nil {
		t.Fatal(err)
	}
	goMod, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	proxy := shell{t: t, dir: t.TempDir()}
	stem := modulePath + "/@v/" + release.Version
	proxy.write(stem+".zip", archive.String())
	proxy.write(stem+".mod", string(goMod))
	proxy.write(stem+".info", `{"Version":"`+release.Version+`"}`)

	// The dependencies come from this machine's module cache, read as a proxy.
	here := shell{t, checkout, []string{"GOWORK=off"}}
	here.run("go", "mod", "tidy", "-diff") // downloads all that the user's tidy will ask for
	dependencies := fileURL(filepath.Join(strings.TrimSpace(here.run("go", "env", "GOMODCACHE")), "cache", "download"))

	for name, install := range map[string]func(user *shell){
		"from a module zip": func(user *shell) {
			user.env = append(user.env, "GOPROXY="+fileURL(proxy.dir)+","+dependencies)
			user.run("go", "get", "-tool", toolPath+"@"+release.Version)
		},
		"from a git URL": func(user *shell) {
			if _, err := exec.LookPath("git"); err != nil {
				user.t.Skip("git is not installed")
			}
			repo := shell{t: user.t, dir: filepath.Join(user.t.TempDir(), "repo")}
			if err := zip.Unzip(repo.dir, release, filepath.Join(proxy.dir, stem+".zip")); err != nil {
				user.t.Fatal(err)
			}
			// In a linked work tree .git is a file, which the zip keeps, and which leads to the real repository.
			if err := os.RemoveAll(filepath.Join(repo.dir, ".git")); err != nil {
				user.t.Fatal(err)
			}
			repo.env = []string{"GIT_DIR=" + filepath.Join(repo.dir, ".git"), "GIT_INDEX_FILE=" + filepath.Join(repo.dir, ".git", "index")}
			repo.run("git", "init", "-q")
			repo.run("git", "add", ".")
			repo.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", "commit", "-qm", "release")
			repo.run("git", "-c", "tag.gpgsign=false", "tag", release.Version)
			user.env = append(user.env, "GOPRIVATE="+modulePath, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
				"GIT_CONFIG_KEY_0=url."+fileURL(repo.dir)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath)
			user.run("go", "get", "-tool", toolPath+"@"+release.Version)
		},
		"from a clone, as the README says": func(user *shell) {
			user.run("go", "mod", "edit", "-require", modulePath+"@v0.0.0", "-replace", modulePath+"="+checkout, "-tool", toolPath)
			user.run("go", "mod", "tidy")
		},
	} {
		t.Run(name, func(t *testing.T) {
			user := shell{t, t.TempDir(), []string{
				"GOWORK=off", "GOSUMDB=off", "GOPROXY=" + dependencies, "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath -buildvcs=false",
			}}
			user.run("go", "mod", "init", "example.com/user")
			install(&user)
			user.write("main.go", userProgram)
			user.run("go", "generate", "./...")
			if got, want := user.run("go", "run", "."), "hello on attempt 2 <nil>\n"; got != want {
				t.Errorf("the program printed %q, want %q", got, want)
			}
			// A binary links the runtime, its two libraries and theirs, and no adapter.
			for _, module := range strings.Fields(user.run("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".")) {
				if !strings.Contains("example.com/user "+modulePath+" github.com/failsafe-go/failsafe-go golang.org/x/time "+
					"github.com/bits-and-blooms/bitset github.com/influxdata/tdigest", module) {
					t.Errorf("the program links %s", module)
				}
			}
		})
	}
}

func TestToolBuiltWithAnOlderGo(t *testing.T) {
	user := newModule(t)
	user.write("main.go", userProgram)
	tool := filepath.Join(t.TempDir(), "resilgen.exe")
	user.run("go", "build", "-ldflags", "-X runtime.buildVersion=go1.25.3", "-o", tool, toolPath)
	cmd := exec.Command(tool)
	cmd.Dir, cmd.Env = user.dir, append(os.Environ(), user.env...)
	out, err := cmd.CombinedOutput()
	for _, want := range []string{"built with go1.25, and module example.com/app needs go1.26", "go get -tool " + toolPath} {
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("it ended with %v and printed %q, want a failure with %q", err, out, want)
		}
	}
}

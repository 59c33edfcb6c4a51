package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const (
	modulePath  = "github.com/resilgen/resilgen"
	runtimePath = modulePath + "/runtime"
	toolPath    = modulePath + "/cmd/resilgen"
)

const userProgram = `package main

import (
	"context"
	"fmt"
	"io"

	"github.com/resilgen/resilgen/runtime/resil"
)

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

func (s shell) takeRuntimeFromClone() {
	s.run("go", "mod", "edit", "-require", runtimePath+"@v0.0.0", "-replace", runtimePath+"="+filepath.Join(checkoutDir(s.t), "runtime"))
	s.run("go", "list", "-mod=mod", runtimePath+"/resilimpl")
}

const release = "v0.0.1"

// publish puts the checkout's two modules in a directory that serves as a module proxy, and their files in another.
func publish(t *testing.T) (proxy, files shell) {
	proxy, files = shell{t: t, dir: t.TempDir()}, shell{t: t, dir: t.TempDir()}
	for _, path := range []string{modulePath, runtimePath} {
		folder, version := strings.TrimPrefix(path, modulePath), module.Version{Path: path, Version: release}
		var archive bytes.Buffer
		err := zip.CreateFromDir(&archive, version, filepath.Join(checkoutDir(t), folder))
		goMod, readErr := os.ReadFile(filepath.Join(checkoutDir(t), folder, "go.mod"))
		stem := path + "/@v/" + release
		proxy.write(stem+".zip", archive.String())
		proxy.write(stem+".mod", string(goMod))
		proxy.write(stem+".info", `{"Version":"`+release+`"}`)
		if err := errors.Join(err, readErr, zip.Unzip(filepath.Join(files.dir, folder), version, filepath.Join(proxy.dir, stem+".zip"))); err != nil {
			t.Fatal(err)
		}
	}
	return proxy, files
}

// commit makes a git repository of the directory, without tags, and returns the commit.
func (s shell) commit() string {
	if _, err := exec.LookPath("git"); err != nil {
		s.t.Skip("git is not installed")
	}
	// In a linked work tree .git is a file, which the zip keeps, and which leads to the real repository.
	if err := os.RemoveAll(filepath.Join(s.dir, ".git")); err != nil {
		s.t.Fatal(err)
	}
	s.env = []string{"GIT_DIR=" + filepath.Join(s.dir, ".git"), "GIT_INDEX_FILE=" + filepath.Join(s.dir, ".git", "index")}
	s.run("git", "init", "-q")
	s.run("git", "add", ".")
	s.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", "commit", "-qm", "release")
	return strings.TrimSpace(s.run("git", "rev-parse", "HEAD"))
}

// TestInstall adds the tool to a new module in each of the ways that a user can.
func TestInstall(t *testing.T) {
	checkout := checkoutDir(t)
	proxy, files := publish(t)
	// The dependencies come from this machine's module cache, read as a proxy.
	for _, folder := range []string{".", "runtime"} {
		own := shell{t, filepath.Join(checkout, folder), []string{"GOWORK=off"}}
		own.run("go", "mod", "download")
		own.run("go", "mod", "tidy", "-diff") // this fetches what the libraries' own tests import, which a user's tidy needs too
	}
	dependencies := fileURL(filepath.Join(strings.TrimSpace(proxy.run("go", "env", "GOMODCACHE")), "cache", "download"))
	cache := t.TempDir()
	t.Cleanup(func() { shell{t, checkout, []string{"GOMODCACHE=" + cache}}.run("go", "clean", "-modcache") })

	// Each way returns the command that runs the tool.
	for name, install := range map[string]func(user *shell) string{
		"from a clone into tools.mod": func(user *shell) string {
			user.run("go", "mod", "init", "-modfile=tools.mod", "tools")
			user.run("go", "mod", "edit", "-tool", toolPath, "-require", modulePath+"@v0.0.0",
				"-replace", modulePath+"="+checkout, "-replace", runtimePath+"="+filepath.Join(checkout, "runtime"), "tools.mod")
			user.run("go", "list", "-modfile=tools.mod", "-mod=mod", "tool")
			user.takeRuntimeFromClone()
			return "go tool -modfile=tools.mod resilgen"
		},
		"from a clone as a binary": func(user *shell) string {
			bin := user.t.TempDir()
			shell{user.t, checkout, []string{"GOBIN=" + bin}}.run("go", "install", "./cmd/resilgen")
			user.t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			user.takeRuntimeFromClone()
			return "resilgen"
		},
		"from module zips into go.mod": func(user *shell) string {
			user.env = append(user.env, "GOPROXY="+fileURL(proxy.dir)+","+dependencies)
			user.run("go", "get", runtimePath+"@"+release)
			user.run("go", "get", "-tool", toolPath+"@"+release)
			return "go tool resilgen"
		},
		"from a git URL into go.mod": func(user *shell) string {
			commit := shell{t: user.t, dir: files.dir}.commit()
			user.env = append(user.env, "GOPRIVATE="+modulePath, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
				"GIT_CONFIG_KEY_0=url."+fileURL(files.dir)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath)
			user.run("go", "get", runtimePath+"@"+commit)
			user.run("go", "get", "-tool", toolPath+"@"+commit)
			return "go tool resilgen"
		},
	} {
		t.Run(name, func(t *testing.T) {
			user := shell{t, t.TempDir(), []string{
				"GOWORK=off", "GOSUMDB=off", "GOPROXY=" + dependencies, "GOMODCACHE=" + cache, "GOFLAGS=-trimpath -buildvcs=false",
			}}
			user.run("go", "mod", "init", "example.com/user")
			tool := install(&user)
			user.write("main.go", userProgram)
			user.write("store/store.go", "package store\n\nimport \"context\"\n\ntype Store interface{ Save(context.Context) error }\n")
			user.run(append(strings.Fields(tool), "init", "./store.Store")...)
			user.write("generate.go", "package main\n\n//go:generate "+tool+"\n")
			user.run("go", "generate", "./...")
			user.run("go", "mod", "tidy")
			user.run(append(strings.Fields(tool), "check", "./...")...) // so the line that init wrote has run
			if got, want := user.run("go", "run", "."), "hello on attempt 2 <nil>\n"; got != want {
				t.Errorf("the program printed %q, want %q", got, want)
			}
			// A binary links the runtime, its libraries and theirs, and no adapter.
			linkable := []string{"example.com/user", runtimePath, "github.com/failsafe-go/failsafe-go", "github.com/agnivade/levenshtein",
				"github.com/bits-and-blooms/bitset", "github.com/influxdata/tdigest"}
			for _, module := range strings.Fields(user.run("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".")) {
				if !slices.Contains(linkable, module) {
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

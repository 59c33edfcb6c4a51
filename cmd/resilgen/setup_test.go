package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const unguardedProgram = `package main

import (
	"errors"
	"fmt"
	"net/http"

	"example.com/greeting"
)

type pages struct{}

func (pages) RoundTrip(req *http.Request) (*http.Response, error) {
	fmt.Printf(fmt.Sprintln(greeting.Text, req.Context().Done() != nil)) // vet refuses this from Go 1.24 on
	return nil, errors.New("it sends nothing")
}

func main() {
	client := &http.Client{Transport: pages{}}
	client.Get("http://127.0.0.1:1")
}
`

// TestSetUp follows the README in modules that have never heard of resilgen.
func TestSetUp(t *testing.T) {
	bin := t.TempDir()
	shell{t, checkoutDir(t), []string{"GOBIN=" + bin, "GOFLAGS=-buildvcs=false"}}.run("go", "install", "./cmd/resilgen")
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))

	const requires = "\nrequire example.com/greeting v0.0.0\n\nreplace example.com/greeting => ../greeting\n"
	for name, arrange := range map[string]func(user shell){
		"an old go line": func(user shell) { user.write("go.mod", "module example.com/user\n\ngo 1.16\n"+requires) },
		"a vendor folder": func(user shell) {
			user.write("go.mod", "module example.com/user\n\ngo 1.22\n"+requires)
			user.run("go", "mod", "vendor")
		},
		"an old vendor folder, with a dependency for another system": func(user shell) {
			user.write("../greeting/go.mod", "module example.com/greeting\n\ngo 1.16\n\nrequire example.com/console v0.0.0\n")
			user.write("../greeting/greeting_plan9.go", "package greeting\n\nimport _ \"example.com/console\"\n")
			user.write("../console/go.mod", "module example.com/console\n")
			user.write("../console/console.go", "package console\n")
			user.write("go.mod", "module example.com/user\n\ngo 1.16\n"+requires+"\nreplace example.com/console => ../console\n")
			user.run("go", "mod", "vendor")
		},
		"a workspace": func(user shell) {
			user.write("go.mod", "module example.com/user\n\ngo 1.21\n")
			user.write("../go.work", "go 1.21\n\nuse (\n\t./greeting\n\t./user\n)\n")
		},
		"a vendored workspace": func(user shell) {
			user.write("go.mod", "module example.com/user\n\ngo 1.22\n"+requires)
			user.write("../go.work", "go 1.22\n\nuse ./user\n")
			user.run("go", "work", "vendor")
		},
	} {
		t.Run(name, func(t *testing.T) {
			user := shell{t, filepath.Join(t.TempDir(), "user"), []string{"GOWORK=", "GOFLAGS=-trimpath -buildvcs=false"}}
			user.write("../greeting/go.mod", "module example.com/greeting\n\ngo 1.16\n")
			user.write("../greeting/greeting.go", "package greeting\n\nconst Text = \"deadline:\"\n")
			user.write("main.go", unguardedProgram)
			arrange(user)

			if diff := user.run("resilgen", "init", "--all", "--wire", "--dry-run"); !strings.Contains(diff, "+++ b/go.mod") {
				t.Errorf("the dry run does not show go.mod:\n%s", diff)
			}
			if got := user.run("go", "run", "."); got != "deadline: false\n" {
				t.Fatalf("after a dry run the program printed %q", got)
			}
			if said := user.run("resilgen", "init", "--all", "--wire", "--timeout", "1s"); !strings.Contains(said, "the go line to 1.24.0") {
				t.Errorf("init does not say that it has raised the go line:\n%s", said)
			}
			user.run("go", "generate", "./...")
			user.run("go", "vet", "-printf", ".")
			if got := user.run("go", "run", "."); got != "deadline: true\n" {
				t.Errorf("the program printed %q", got)
			}
		})
	}
}

package drill

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/load"
)

// toolchain is what go test would use. A drill runs test binaries itself, so it has to read GOFLAGS as go test does.
type toolchain struct {
	goFlags   string
	test2json string
	testEnv   []string
}

func findToolchain(ctx context.Context, config load.Config) (toolchain, error) {
	ask := func(env []string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir, cmd.Env = config.Dir, slices.Concat(os.Environ(), config.Env, env)
		out, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
		}
		return strings.TrimSpace(string(out)), nil
	}
	t := toolchain{testEnv: config.Env}
	var err error
	t.goFlags, err = ask(nil, "env", "GOFLAGS")
	if err != nil {
		return t, err
	}
	// The tool is built on demand, and the user's flags are not meant for it.
	t.test2json, err = ask([]string{"GOFLAGS= "}, "tool", "-n", "test2json")
	return t, err
}

// unwanted matches the flags that a drill's builds do without: the cover tool cannot read an overlay, and errors are read as text.
var unwanted = regexp.MustCompile(`(^|\s)--?(test\.)?(cover\w*|json)(=\S*)?`)

// buildEnv returns the variable for the drill's own go commands. It is never empty, or go would read its settings file instead.
func (t toolchain) buildEnv() string { return "GOFLAGS= " + unwanted.ReplaceAllString(t.goFlags, " ") }

// buildFlags returns the flags that compile a test binary as go test does for itself:
// without the tables for a debugger, which take half of the time to link.
func (t toolchain) buildFlags() []string {
	if strings.Contains(t.goFlags, "ldflags") {
		return []string{"-c", "-vet=off"} // ours would replace the user's
	}
	return []string{"-c", "-vet=off", "-ldflags=-s -w"}
}

var selecting = regexp.MustCompile(`(?:^|[\s'"])--?(?:test\.)?(short|run|skip)\b(?:=([^\s'"]*))?`)

// complete adds the flags in GOFLAGS that select tests. As for go test, those of the command line come first.
func (t toolchain) complete(options Options) Options {
	given := make(map[string]string)
	for _, flag := range selecting.FindAllStringSubmatch(t.goFlags, -1) {
		given[flag[1]] = flag[2]
	}
	if value, ok := given["short"]; ok {
		short, _ := strconv.ParseBool(cmp.Or(value, "true")) // the go command reports a bad value
		options.Short = options.Short || short
	}
	options.Run, options.Skip = cmp.Or(options.Run, given["run"]), cmp.Or(options.Skip, given["skip"])
	return options
}

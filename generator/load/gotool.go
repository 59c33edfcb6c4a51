package load

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/generator/output"
)

// goTool runs the go command with one set of flags.
type goTool struct {
	ctx     context.Context
	dir     string
	env     []string
	flags   []string
	goMod   string
	version string
	overlay string // a temporary file, if old output has had to be hidden
}

func newGoTool(ctx context.Context, config Config) (*goTool, error) {
	t := &goTool{ctx: ctx, dir: config.Dir, env: append(os.Environ(), config.Env...)}
	out, err := t.run("env", "-json", "GOFLAGS", "GOMOD", "GOVERSION")
	if err != nil {
		return nil, err
	}
	var env struct{ GOFLAGS, GOMOD, GOVERSION string }
	if err := json.Unmarshal(out, &env); err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	t.goMod, t.version = env.GOMOD, env.GOVERSION
	if strings.Contains(env.GOFLAGS, "-mod=mod") {
		t.flags = append(t.flags, "-mod=readonly") // or listing could edit go.mod
	}
	if config.Tags != "" {
		t.flags = append(t.flags, "-tags="+config.Tags)
	}
	return t, nil
}

func (t *goTool) run(args ...string) ([]byte, error) {
	cmd := exec.CommandContext(t.ctx, "go", args...)
	cmd.Dir, cmd.Env = t.dir, t.env
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("go %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

func (t *goTool) load(mode packages.LoadMode, tests bool, fset *token.FileSet, patterns []string) ([]*packages.Package, error) {
	flags := t.flags
	if t.overlay != "" {
		// Not Config.Overlay, which makes go/packages ignore all export data.
		flags = append([]string{"-overlay=" + t.overlay}, flags...)
	}
	config := &packages.Config{Context: t.ctx, Mode: mode, Dir: t.dir, Env: t.env, BuildFlags: flags, Tests: tests, Fset: fset}
	loaded, err := packages.Load(config, patterns...)
	if err != nil {
		_, stderr, found := strings.Cut(err.Error(), "stderr: ")
		if !found {
			stderr = err.Error()
		}
		return nil, fmt.Errorf("cannot load the packages: %s", strings.TrimSpace(stderr))
	}
	return loaded, nil
}

// hideOutput hides the module's generated files from the go command, and
// reports whether that makes a difference. It walks the whole module, so it is
// kept for when old output stops the go command itself.
func (t *goTool) hideOutput() (bool, error) {
	if t.overlay != "" || t.goMod == "" || t.goMod == os.DevNull {
		return false, nil
	}
	hidden := make(map[string]string)
	_ = filepath.WalkDir(filepath.Dir(t.goMod), func(path string, _ fs.DirEntry, _ error) error {
		if _, ok := output.SourceOf(path); ok {
			if content, err := os.ReadFile(path); err == nil && (output.IsGenerated(content) || output.IsEmpty(content)) {
				hidden[path] = ""
			}
		}
		return nil // what cannot be read is not in the build either
	})
	if len(hidden) == 0 {
		return false, nil
	}
	file, err := os.CreateTemp("", "resilgen-*.json")
	if err != nil {
		return false, err
	}
	t.overlay = file.Name()
	return true, errors.Join(json.NewEncoder(file).Encode(map[string]any{"Replace": hidden}), file.Close())
}

func (t *goTool) close() {
	if t.overlay != "" {
		_ = os.Remove(t.overlay) // a leftover temporary file harms nothing
	}
}

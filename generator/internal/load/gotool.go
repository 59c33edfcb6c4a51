package load

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/generator/internal/output"
)

// goTool runs the go command with one set of flags.
type goTool struct {
	ctx     context.Context
	dir     string
	env     []string
	flags   []string
	goMod   string
	version string
	cgo     bool

	scratch   string            // a temporary directory, once there is an overlay
	replaced  map[string]string // the overlay, as the go command takes it
	hidOutput bool
}

var tagsFlag = regexp.MustCompile(`-tags=([\w.,]+)`)

func newGoTool(ctx context.Context, config Config) (*goTool, error) {
	sweepScratch()
	t := &goTool{ctx: ctx, dir: config.Dir, env: append(os.Environ(), config.Env...)}
	out, err := t.run("env", "-json", "GOFLAGS", "GOMOD", "GOVERSION", "CGO_ENABLED")
	if err != nil {
		return nil, err
	}
	var env struct {
		GOFLAGS, GOMOD, GOVERSION string
		Cgo                       string `json:"CGO_ENABLED"`
	}
	if err := json.Unmarshal(out, &env); err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	t.goMod, t.version, t.cgo = env.GOMOD, env.GOVERSION, env.Cgo == "1"
	if strings.Contains(env.GOFLAGS, "-mod=mod") {
		t.flags = append(t.flags, "-mod=readonly") // or listing could edit go.mod
	}
	tags := strings.Fields(strings.ReplaceAll(config.Tags, ",", " "))
	if flagged := tagsFlag.FindStringSubmatch(env.GOFLAGS); flagged != nil && len(tags) == 0 {
		tags = []string{flagged[1]}
	}
	for _, path := range config.Built {
		tags = append(tags, output.TagsFor(path)...)
	}
	if len(tags) > 0 {
		t.flags = append(t.flags, "-tags="+strings.Join(tags, ","))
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
	if t.scratch != "" {
		// Not Config.Overlay, which makes go/packages ignore all export data.
		flags = append([]string{"-overlay=" + t.overlayFile()}, flags...)
	}
	config := &packages.Config{Context: t.ctx, Mode: mode, Dir: t.dir, Env: t.env, BuildFlags: flags, Tests: tests, Fset: fset, ParseFile: t.parseFile}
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

// parseFile shows go/packages the overlay's content of a file, as the go command has seen it.
func (t *goTool) parseFile(fset *token.FileSet, path string, content []byte) (_ *ast.File, err error) {
	if backing := t.replaced[path]; backing != "" {
		content, err = os.ReadFile(backing)
	}
	if err != nil {
		return nil, err
	}
	return parser.ParseFile(fset, path, content, parser.AllErrors|parser.ParseComments)
}

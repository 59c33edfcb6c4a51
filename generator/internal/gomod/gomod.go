// Package gomod adds the runtime to a module's requirements. It works on copies,
// so that go.mod changes together with the source or not at all.
//
// It takes an overlay of source files, and gives it back with the module files that this source needs.
// It removes no requirement. Only [Module.Vendor] changes the user's files, and it is called after the
// overlay has been written.
package gomod

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/runtime/directive"
)

const (
	// oldestGo is the go line of the runtime's module.
	oldestGo = "1.24.0"
	// listsIndirect is the go line from which go.mod has to list every indirect requirement.
	listsIndirect = "1.17"
)

// Module is the module that init works in.
type Module struct {
	// Vendored says that the vendor folder has to follow the requirements.
	Vendored bool

	ctx                    context.Context
	env                    []string
	goMod, goWork, goFlags string
}

// Open finds the module of config's directory.
func Open(ctx context.Context, config load.Config) (*Module, error) {
	m := &Module{ctx: ctx, env: config.Env}
	out, err := m.run(config.Dir, "env", "-json", "GOMOD", "GOWORK", "GOFLAGS")
	if err != nil {
		return nil, err
	}
	var env struct{ GOMOD, GOWORK, GOFLAGS string }
	if err := json.Unmarshal(out, &env); err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	if env.GOMOD == "" || env.GOMOD == os.DevNull {
		return nil, errors.New("this directory is in no module: run init in one, or make one with go mod init")
	}
	m.goMod, m.goFlags = env.GOMOD, env.GOFLAGS
	if env.GOWORK != "off" {
		m.goWork = env.GOWORK
	}
	_, err = os.Stat(filepath.Join(m.root(), "vendor", "modules.txt"))
	m.Vendored = err == nil
	return m, nil
}

// root is the directory that the vendor folder would be in.
func (m *Module) root() string {
	if m.goWork != "" {
		return filepath.Dir(m.goWork)
	}
	return filepath.Dir(m.goMod)
}

// Env returns the environment in which the go command passes over a vendor folder that is not yet up to date.
func (m *Module) Env() []string {
	if !m.Vendored {
		return m.env
	}
	flags := slices.DeleteFunc(strings.Fields(m.goFlags), func(flag string) bool { return strings.HasPrefix(strings.TrimLeft(flag, "-"), "mod=") })
	return append(slices.Clip(m.env), "GOFLAGS="+strings.Join(append(flags, "-mod=readonly"), " "))
}

// RequireRuntime returns the module files with the runtime and all that it needs. It returns none
// if it cannot tell where the tool's runtime is. The load that follows then prints the command to run.
func (m *Module) RequireRuntime() (map[string][]byte, error) {
	path, release := load.OwnRuntime()
	files := make(map[string][]byte)
	if _, err := m.run(filepath.Dir(m.goMod), "list", "-mod=readonly", "-m", path); err == nil {
		return m.Complete(files) // one that was added by hand comes without its own requirements
	}
	file, err := parse(m.goMod, nil)
	if err != nil || slices.ContainsFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == path }) {
		return files, err
	}
	if release == "" {
		clone := cloneOfRuntime()
		if clone == "" {
			return files, nil
		}
		clone = diag.Relative(filepath.Dir(m.goMod), clone)
		if !modfile.IsDirectoryPath(clone) {
			clone = "./" + clone
		}
		release, err = "v0.0.0", file.AddReplace(path, "", clone, "")
	}
	err = errors.Join(err, file.AddRequire(path, release))
	if isOld(file.Go) {
		err = errors.Join(err, file.AddGoStmt(oldestGo))
	}
	file.SortBlocks()
	files[m.goMod] = modfile.Format(file.Syntax)
	if err := errors.Join(err, m.raiseWorkspace(files)); err != nil {
		return nil, err
	}
	return m.Complete(files)
}

func isOld(line *modfile.Go) bool { return isBefore(line, oldestGo) }

func isBefore(line *modfile.Go, release string) bool {
	return line == nil || version.Compare("go"+line.Version, "go"+release) < 0
}

func (m *Module) raiseWorkspace(files map[string][]byte) error {
	if m.goWork == "" {
		return nil
	}
	content, err := os.ReadFile(m.goWork)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(m.goWork, content, nil)
	if err != nil || !isOld(work.Go) {
		return err
	}
	err = work.AddGoStmt(oldestGo)
	files[m.goWork] = modfile.Format(work.Syntax)
	return err
}

// cloneOfRuntime returns the directory that the tool's runtime was compiled from, or "" if that is gone or was trimmed.
func cloneOfRuntime() string {
	entry := reflect.ValueOf(directive.ParseSetting).Pointer()
	source, _ := runtime.FuncForPC(entry).FileLine(entry)
	dir := filepath.Dir(filepath.Dir(filepath.FromSlash(source)))
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	return dir
}

// Complete returns the overlay with the requirements and sums that its source needs. Unlike go mod tidy, it removes none.
func (m *Module) Complete(overlay map[string][]byte) (map[string][]byte, error) {
	if m.goWork != "" {
		return overlay, nil // in a workspace the go command keeps go.work.sum by itself, and never edits go.mod
	}
	scratch, err := os.MkdirTemp("", "resilgen-mod-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	source := maps.Clone(overlay)
	paths := []string{m.goMod, strings.TrimSuffix(m.goMod, ".mod") + ".sum"}
	for _, path := range paths {
		delete(source, path)
		content, _ := read(path, overlay) // a module without requirements has no go.sum
		if err := os.WriteFile(filepath.Join(scratch, filepath.Base(path)), content, 0o600); err != nil {
			return nil, err
		}
	}
	// go.mod lists only what the module's own packages need, so one has to import the runtime before any wrapper does.
	importing := maps.Clone(source)
	importing[filepath.Join(filepath.Dir(m.goMod), "resilgenimports", "imports.go")] = []byte("package imports\n\nimport _ \"" + load.RuntimeRoot + "resilimpl\"\n")
	command, err := load.NewCommand(m.ctx, load.Config{Dir: filepath.Dir(m.goMod), Env: m.Env(), Overlay: importing})
	if err != nil {
		return nil, err
	}
	defer command.Close()
	modFlag := "-modfile=" + filepath.Join(scratch, "go.mod")
	if _, err := command.Run("list", "-mod=mod", modFlag, "-e", "-deps", "-test", "./..."); err != nil {
		return nil, fmt.Errorf("cannot add resilgen's runtime to go.mod: %w", err)
	}
	if before, err := parse(m.goMod, nil); err == nil && isBefore(before.Go, listsIndirect) {
		// The raised go line calls for the indirect requirements of every system and build tag, and go list knows only its own.
		// This fails on an import that nothing provides, which go mod tidy is left to report.
		_, _ = command.Run("get", modFlag, "-t", "./...")
	}
	for _, path := range paths {
		source[path], err = os.ReadFile(filepath.Join(scratch, filepath.Base(path)))
		if err != nil {
			return nil, err
		}
	}
	return source, nil
}

// Describe says in sentences what the overlay does to the module's requirements.
func (m *Module) Describe(overlay map[string][]byte) (lines []string) {
	before, err := parse(m.goMod, nil)
	after, afterErr := parse(m.goMod, overlay)
	if err != nil || afterErr != nil {
		return nil // the go command has read both
	}
	had := make(map[string]string)
	for _, r := range before.Require {
		had[r.Mod.Path] = r.Mod.Version
	}
	runtimePath, _ := load.OwnRuntime()
	var raised []string
	indirect := 0
	for _, r := range after.Require {
		switch old := had[r.Mod.Path]; {
		case old == "" && r.Mod.Path == runtimePath:
			lines = append(lines, "go.mod requires "+runtimePath+" now.")
		case old == "" || old == r.Mod.Version:
		case r.Indirect:
			indirect++
		default:
			raised = append(raised, fmt.Sprintf("\t%s from %s to %s", r.Mod.Path, old, r.Mod.Version))
		}
	}
	if isOld(before.Go) && !isOld(after.Go) {
		raised = slices.Insert(raised, 0, "\tthe go line to "+after.Go.Version+", and with it the language version and the GODEBUG defaults")
	}
	if indirect > 0 {
		raised = append(raised, fmt.Sprintf("\tindirect requirements: %d", indirect))
	}
	if raised != nil {
		lines = append(lines, "That raises:")
	}
	return append(lines, raised...)
}

// Vendor brings the vendor folder up to date, if there is one.
func (m *Module) Vendor() error {
	if !m.Vendored {
		return nil
	}
	kind := "mod"
	if m.goWork != "" {
		kind = "work"
	}
	if _, err := m.run(m.root(), kind, "vendor"); err != nil {
		return fmt.Errorf("the source is changed, but the vendor folder is not: %w; run go %s vendor", err, kind)
	}
	return nil
}

func (m *Module) run(dir string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(m.ctx, "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), m.env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("go %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

func read(path string, overlay map[string][]byte) ([]byte, error) {
	if content, ok := overlay[path]; ok {
		return content, nil
	}
	return os.ReadFile(path)
}

func parse(path string, overlay map[string][]byte) (*modfile.File, error) {
	content, err := read(path, overlay)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(path, content, nil)
}

package load

import (
	"context"
	"encoding/json"
	"go/build"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/diag"
)

// CoversModule reports whether the patterns take in all of pkg's module.
func (p *Program) CoversModule(pkg *Package) bool {
	return slices.ContainsFunc(p.config.Patterns, func(pattern string) bool {
		root, wild := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
		dir := filepath.FromSlash(root)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(p.Dir, dir)
		}
		below, err := filepath.Rel(dir, pkg.ModuleDir)
		return pattern == "all" || pattern == "work" || wild && (root == pkg.Module || err == nil && filepath.IsLocal(below))
	})
}

// Listed is a package's name and place.
type Listed struct{ Name, ImportPath, Dir string }

// Module is what go.mod says.
type Module struct {
	Module  struct{ Path string }
	Require []struct{ Path string }

	Dir string `json:"-"`
	// HasTool says that go tool resilgen works, through this module or another of its workspace.
	HasTool bool `json:"-"`
}

// Finder looks packages up without loading them.
type Finder struct{ tool *goTool }

// NewFinder returns a finder that runs the go command as [Load] would.
func NewFinder(ctx context.Context, config Config) (Finder, error) {
	tool, err := newGoTool(ctx, config)
	return Finder{tool}, err
}

// Module reads the go.mod of the directory.
func (f Finder) Module() (m Module, _ error) {
	out, err := f.tool.run("mod", "edit", "-json")
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(out, &m); err != nil {
		return m, err
	}
	tools, err := f.tool.run(slices.Concat([]string{"list", "-e", "-find"}, f.tool.flags, []string{"tool"})...)
	m.Dir, m.HasTool = filepath.Dir(f.tool.goMod), err == nil && slices.Contains(strings.Fields(string(tools)), ToolPath)
	return m, nil
}

// List returns the packages that match the patterns, with their dependencies if deps is set.
func (f Finder) List(deps bool, patterns ...string) (found []Listed, _ error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	depth := "-find"
	if deps {
		depth = "-deps"
	}
	out, err := f.tool.run(slices.Concat([]string{"list", "-e", depth, "-json=Name,ImportPath,Dir"}, f.tool.flags, []string{"--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(strings.NewReader(string(out))); decoder.More(); {
		var pkg Listed
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		if pkg.Name != "" {
			found = append(found, pkg)
		}
	}
	return found, nil
}

// Required returns the packages called name in the modules that m requires. It reads their directories, because
// a pattern would make the go command load the requirements of all of them, which a tidy go.mod need not allow.
func (f Finder) Required(m Module, name string) (found []Listed, _ error) {
	args := slices.Concat([]string{"list", "-m", "-e", "-f", "{{.Path}} {{.Dir}}"}, f.tool.flags, []string{"--"})
	for _, required := range m.Require {
		args = append(args, required.Path)
	}
	out, err := f.tool.run(args...)
	for line := range strings.Lines(string(out)) {
		modulePath, root, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if root == "" {
			root = filepath.Join(m.Dir, "vendor", modulePath)
		}
		_ = filepath.WalkDir(root, func(dir string, entry fs.DirEntry, _ error) error {
			// A package is named like its directory, but for versions and the like.
			if entry == nil || !entry.IsDir() || dir != root && !strings.Contains(name, entry.Name()) && !strings.Contains(entry.Name(), name) {
				return nil
			}
			if pkg, _ := build.ImportDir(dir, 0); pkg.Name == name && !strings.Contains(diag.Relative(root, dir), "testdata") {
				found = append(found, Listed{name, path.Join(modulePath, diag.Relative(root, dir)), dir})
			}
			return nil
		})
	}
	return found, err
}

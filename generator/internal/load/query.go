package load

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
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

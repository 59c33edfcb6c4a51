package guarding

import (
	"fmt"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/templates"
)

// mainFile is the file of the package that starts the status page and the settings.
const mainFile = "resilience.go"

// home is the package that holds the policies.
type home struct {
	dir, path, name string
	existing        *types.Package // nil if there is none yet
}

// findHome chooses internal/resilience: the module's if that exists or if the edits
// go beyond the current directory, and otherwise the current directory's.
func (j *job) findHome() (h home, _ error) {
	root, usual := j.module.Dir, filepath.Join("internal", "resilience")
	isBelow := func(dir, file string) bool {
		relative, err := filepath.Rel(dir, file)
		return err == nil && filepath.IsLocal(relative)
	}
	h.dir = filepath.Join(root, usual)
	switch {
	case j.options.In != "":
		h.dir = j.options.In
	case !exists(h.dir) && !slices.ContainsFunc(j.files, func(f *file) bool { return !isBelow(j.config.Dir, f.path) }):
		h.dir = filepath.Join(j.config.Dir, usual)
	}
	if !isBelow(root, h.dir) {
		return h, fmt.Errorf("%s is outside the module: name a directory in it with --in", h.dir)
	}
	relative, _ := filepath.Rel(root, h.dir) // isBelow has tried it
	h.path, h.name = path.Join(j.module.Module.Path, filepath.ToSlash(relative)), filepath.Base(h.dir)
	if pkg := j.own[h.path]; pkg != nil {
		h.existing, h.name = pkg.Types, pkg.Name
	} else if found, _ := filepath.Glob(filepath.Join(h.dir, "*.go")); found != nil {
		return h, fmt.Errorf("the packages do not include %s, which has the policies: add it to them", h.path)
	}
	if !token.IsIdentifier(h.name) || h.name == "main" {
		return h, fmt.Errorf("the policies cannot be in a package named %s: name another directory with --in", h.name)
	}
	return h, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (h home) lookUp(name string) types.Object {
	if h.existing == nil {
		return nil
	}
	return h.existing.Scope().Lookup(name)
}

func (h home) fileOf(d *Dependency) string {
	return filepath.Join(h.dir, strings.ToLower(d.Name)+".go")
}

// isFree reports whether a new dependency's file and variable would be in nobody's way.
func (h home) isFree(d *Dependency) bool {
	return !exists(h.fileOf(d)) && filepath.Base(h.fileOf(d)) != mainFile && d.Variable != templates.Registry && d.Variable != templates.WithMetrics
}

// write adds the files that the package lacks.
func (j *job) write(files map[string][]byte) (err error) {
	if first := filepath.Join(j.home.dir, mainFile); !exists(first) {
		j.metrics = j.joinMetrics()
		files[first], err = templates.RenderResilience(templates.Resilience{
			Package: j.home.name, Generate: j.options.Generate(j.home.dir), Metrics: j.metrics, HasRegistry: j.home.lookUp(templates.Registry) != nil,
		})
		if err != nil {
			return err
		}
	}
	for _, d := range j.dependencies {
		d.Path = j.home.fileOf(d)
		if d.Already {
			continue
		}
		files[d.Path], err = templates.RenderDependency(j.describe(d))
		if err != nil {
			return err
		}
	}
	for _, s := range j.edited() {
		name := connection.HelperName(s.Via, s.dependency.Variable)
		if s.Form != connection.Helped || j.home.lookUp(name) != nil {
			continue
		}
		helper := templates.Helper{Package: j.home.name, Name: name, Library: s.Via, Guard: s.dependency.Variable}
		files[strings.TrimSuffix(s.dependency.Path, ".go")+"_"+strings.ToLower(s.Via)+".go"], err = templates.RenderHelper(helper)
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) describe(d *Dependency) templates.Dependency {
	policy := d.Name + "Policy"
	view := templates.Dependency{
		Package: j.home.name, Variable: d.Variable, Title: d.Title, GuardPackage: d.kind.Package,
		Interface: policy, Constructor: scan.GeneratedNames(policy).Constructor,
		Directives: []string{"client name=" + d.Name + " preset=" + d.kind.Preset},
	}
	if profile := j.options.Profile; profile != nil {
		view.ProfilePath, view.ProfileName, view.Profile = profile.Pkg().Path(), profile.Pkg().Name(), profile.Name()
	}
	switch {
	case j.options.Timeout > 0:
		view.Directives = append(view.Directives, "timeout "+directive.FormatDuration(j.options.Timeout))
	case view.Profile == "":
		view.Directives = append(view.Directives, "timeout 10s mode=observe")
	}
	if view.Profile == "" {
		view.Directives = append(view.Directives, d.kind.Breaker)
	}
	return view
}

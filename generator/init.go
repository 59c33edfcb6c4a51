package generator

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/adopt"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/gomod"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/wiring"
)

// Target is a type for [Init]: a directory, an import path or a package's name, and the type's name.
type Target = adopt.Target

// ParseTarget reads "Store", "./store.Store", "*s3.Client" or "net/http.RoundTripper".
func ParseTarget(text string) (Target, error) { return adopt.ParseTarget(text) }

// InitOptions says what [Init] annotates.
type InitOptions struct {
	Targets []Target
	Methods []string // asks for an interface of only these
	Name    string   // of a new interface; the default is the type's own
	// In is the directory of the package that gets new interfaces. The default is the configured one.
	In string
	// Profile, unless it is nil, is embedded in each client in place of a timeout and a breaker of its own.
	Profile *Target
	// Wire also edits the program so that it makes the wrappers, and generates them.
	Wire   bool
	DryRun bool // write nothing
}

// Adoption is what [Init] did, or in a dry run would do.
type Adoption struct {
	Interfaces []Adopted
	Wrappers   []Wrapper // with Wire, those that the program did not make before
	Diff       string    // without generated files and sums; empty if nothing changes
	// Requirements says in sentences what has happened to go.mod.
	Requirements []string
	// Generated says that the wrappers have been generated too.
	Generated bool
}

// Adopted is an interface that [Init] annotates.
type Adopted struct {
	Name    string
	Path    string // of its file, as seen from the configured directory
	Already bool   // it had annotations, and is left as it is
	// Advice is what the user should know or do next, in lines of text.
	Advice string
}

// Wrapper says where one wrapper is made now, and where a person still has to make it.
type Wrapper = wiring.Wrapper

// Manual is a place where a person has to make a wrapper, with the reason and the code to put there.
type Manual = wiring.Manual

// Init writes the first annotations for interfaces and client types, and adds the runtime
// to the module's requirements. The new interfaces of a package share one file.
func Init(ctx context.Context, config Config, options InitOptions) (adoption Adoption, _ error) {
	module, err := gomod.Open(ctx, config.loading())
	if err != nil {
		return Adoption{}, err
	}
	config.Env = module.Env()
	loading := config.loading()
	loading.Overlay, err = module.RequireRuntime()
	if err != nil {
		return Adoption{}, err
	}
	requests, err := options.requests(config)
	if err != nil || requests == nil {
		return Adoption{}, err
	}
	var mended []string
	if options.Wire {
		mended, err = module.MendFormats(loading.Overlay, config.Tags)
		if err != nil {
			return Adoption{}, err
		}
	}
	plan, err := options.annotate(ctx, loading, requests)
	if err != nil {
		return Adoption{}, err
	}

	// A vendor folder has only the packages that are imported, so it can get the runtime only once the wrappers exist.
	adoption.Generated = options.Wire || module.Vendored
	overlay := loading.Overlay
	finish := func(overlay wiring.Overlay) (wiring.Overlay, error) {
		return generateInto(ctx, loading, overlay, module)
	}
	if options.Wire {
		overlay, adoption.Wrappers, err = wiring.Job{Config: loading, Wanted: options.wanted(plan), Finish: finish}.Run(ctx)
	} else if module.Vendored {
		overlay, err = finish(overlay)
	}
	if err != nil {
		return Adoption{}, err
	}
	adoption.describe(config.Dir, plan, options.Wire)
	adoption.Requirements = describeRequirements(config.Dir, module, overlay, mended)
	adoption.Diff, err = commit(config.Dir, module, overlay, options.DryRun)
	return adoption, err
}

// annotate adds the annotations to loading's overlay.
func (o InitOptions) annotate(ctx context.Context, loading load.Config, requests []adopt.Request) (adopt.Plan, error) {
	plan, err := adopt.New(ctx, loading, requests, o.Profile)
	if err == nil && plan.Findings != nil {
		var names []string
		for _, added := range plan.Interfaces {
			if !added.Already {
				names = append(names, added.Name)
			}
		}
		err = &SourceError{plan.Findings, fmt.Sprintf("with %s annotated the package would not generate, so nothing was changed", strings.Join(names, ", "))}
	}
	for _, change := range plan.Changes {
		loading.Overlay[change.Path] = change.New
	}
	return plan, err
}

// wanted picks the wrappers to wire: those of the named types.
func (o InitOptions) wanted(plan adopt.Plan) func(*model.Client) bool {
	return func(client *model.Client) bool {
		return slices.ContainsFunc(plan.Interfaces, func(added *adopt.Interface) bool {
			return added.Name == client.Interface.Name() && added.Path == client.File.Path
		})
	}
}

func (a *Adoption) describe(dir string, plan adopt.Plan, wired bool) {
	for _, added := range plan.Interfaces {
		adopted := Adopted{Name: added.Name, Path: diag.Relative(dir, added.Path), Already: added.Already}
		if wired {
			added.Constructor = ""
		}
		if !added.Already {
			adopted.Advice = added.Advice()
		}
		a.Interfaces = append(a.Interfaces, adopted)
	}
	for _, w := range a.Wrappers {
		for i, path := range w.Wired {
			w.Wired[i] = diag.Relative(dir, path)
		}
		for i, manual := range w.Manual {
			w.Manual[i].Pos.Filename = diag.Relative(dir, manual.Pos.Filename)
		}
	}
}

// requests returns what to annotate.
func (o InitOptions) requests(config Config) (requests []adopt.Request, _ error) {
	dir := filepath.Clean(config.path(o.In))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is no directory: make it first", o.In)
	}
	for _, target := range o.Targets {
		requests = append(requests, adopt.Request{Target: target, Methods: o.Methods, Name: o.Name, Dir: dir})
	}
	return requests, nil
}

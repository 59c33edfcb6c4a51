// Package adopt writes the first annotations for named types. It is resilgen init, without --all and
// --wire.
//
// It takes a [Request] for each type, and gives a [Plan]: the changes to the files, and what the user
// should know of each interface. It changes no file, and tries the changes on an overlay, so a plan
// that has no errors generates.
//
// A method is declared safe to repeat only where its source or its library's description says so.
// Where only a name or a comment suggests that a method waits, its timeout is observed, and not turned
// off.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/hidden"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/pipeline"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// Request says what to adopt.
type Request struct {
	Target  Target
	Methods []string // of a concrete or foreign type; nil for all
	Name    string   // of a new interface; empty for the type's own
	Dir     string   // of the package that gets a new interface
}

// Plan is what adopting some types would change.
type Plan struct {
	Interfaces []*Interface
	Changes    []output.Change
	// Findings are the reasons that the result would not generate.
	Findings diag.List
}

// Interface is an interface that gets annotations, or has them already.
type Interface struct {
	Name, Path string
	Already    bool
	// Constructor is the generated function, as the current package calls it. It is empty if nobody has to be told to call it.
	Constructor string
	// Coverage says how many methods are guarded, and why the others are not.
	Coverage string
	// LikelyIdempotent are the methods whose names suggest that they only read.
	LikelyIdempotent []string
	// LeftOut says why some methods of a concrete type are not in the interface.
	LeftOut []string
	// Hidden says which methods the wrapper would hide from code that asks for them.
	Hidden string
	// Untimed names the methods that get no timeout, and Unjudged says what only the user can know.
	Untimed, Unjudged string
}

// batch is what the requests of one run share.
type batch struct {
	finder  load.Finder
	module  load.Module
	program *load.Program
	profile *types.TypeName // nil if the clients get their own timeout and breaker

	imported   map[*load.File]string // the name under which the profile's package has been added
	edits      map[*load.File][]edit.Edit
	drafts     map[*load.Package]*draft
	generating map[*load.Dir]bool              // those that have been given a go:generate line
	generated  map[string]map[string]*ast.File // by directory and path
}

// adoption is the state of one request.
type adoption struct {
	*batch
	Request
	result    Interface
	object    *types.TypeName
	methods   []method
	qualifier string // how a directive refers to the type's package

	described bool                      // some library's description applies
	docs      map[string]map[int]string // by file and line
}

// New works out the changes, and checks that they generate. It changes no file. The profile may be nil, and the overlay may not.
func New(ctx context.Context, config load.Config, requests []Request, profile *Target) (plan Plan, err error) {
	b := &batch{
		imported: make(map[*load.File]string), edits: make(map[*load.File][]edit.Edit), drafts: make(map[*load.Package]*draft),
		generating: make(map[*load.Dir]bool), generated: make(map[string]map[string]*ast.File),
	}
	wanted := requests
	if profile != nil {
		wanted = append(slices.Clip(requests), Request{Target: *profile, Dir: requests[0].Dir})
	}
	paths, err := b.load(ctx, config, wanted)
	if err == nil && profile != nil {
		err = b.lookUpProfile(paths[len(requests)], profile.Type)
	}
	if err != nil {
		return Plan{}, err
	}
	seen := make(map[[3]string]bool)
	for i, request := range requests {
		named := [3]string{request.Dir, paths[i], request.Target.Type}
		if seen[named] {
			continue
		}
		seen[named] = true
		a := &adoption{batch: b, Request: request, docs: make(map[string]map[int]string)}
		if err := a.adopt(paths[i]); err != nil {
			return Plan{}, err
		}
		plan.Interfaces = append(plan.Interfaces, &a.result)
	}
	plan.Changes, err = b.changes()
	if err != nil || plan.Changes == nil {
		return plan, err
	}
	return plan, plan.try(ctx, config)
}

// load loads the packages that get interfaces and those that have the types. It returns the latter's paths.
func (b *batch) load(ctx context.Context, config load.Config, requests []Request) (paths []string, err error) {
	b.finder, err = load.NewFinder(ctx, config)
	if err != nil {
		return nil, err
	}
	b.module, err = b.finder.Module()
	if err != nil {
		return nil, err
	}
	config.Patterns, config.All, config.Overlay = nil, true, maps.Clone(config.Overlay)
	for _, request := range requests {
		path, err := request.Target.locate(b.finder, b.module, request.Dir)
		if err != nil {
			return nil, err
		}
		paths, config.Patterns = append(paths, path), append(config.Patterns, request.Dir)
		maps.Copy(config.Overlay, placeholder(request.Dir))
	}
	config.Imports = paths
	b.program, err = load.Load(ctx, config)
	if err != nil {
		return nil, err
	}
	// Only a first load shows where the types' packages keep their errors.
	for _, path := range paths {
		config.Imports = slices.Concat(config.Imports, b.errorPackages(path))
	}
	if len(config.Imports) > len(paths) {
		b.program, err = load.Load(ctx, config)
	}
	return paths, err
}

func (a *adoption) adopt(path string) error {
	if err := a.lookUp(path); err != nil {
		return err
	}
	var err error
	if pkg, file := a.ownDeclaration(); file != nil {
		err = a.annotateInPlace(pkg, file)
	} else {
		err = a.declareHere()
	}
	a.result.LikelyIdempotent = likelyIdempotent(a.methods)
	a.result.Untimed, a.result.Unjudged = untimed(a.methods), a.unjudged()
	return err
}

func (b *batch) changes() (changes []output.Change, _ error) {
	for file, edits := range b.edits {
		changes = append(changes, output.Change{Path: file.Path, Old: file.Content, New: edit.Apply(file.Content, edits)})
	}
	for _, d := range b.drafts {
		if len(d.results) > 0 {
			change, err := d.change()
			if err != nil {
				return nil, err
			}
			changes = append(changes, change)
		}
	}
	slices.SortFunc(changes, func(a, b output.Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// try resolves the annotations as the changes would leave them.
func (p *Plan) try(ctx context.Context, config load.Config) error {
	config.Patterns, config.Overlay, config.Bodies = nil, maps.Clone(config.Overlay), true
	for _, change := range p.Changes {
		config.Patterns, config.Overlay[change.Path] = append(config.Patterns, filepath.Dir(change.Path)), change.New
	}
	trial, err := pipeline.Analyze(ctx, config)
	if err != nil {
		return err
	}
	p.Findings = trial.Findings
	finder := hidden.NewFinder(trial.Program)
	for _, client := range trial.Clients {
		for _, added := range p.Interfaces {
			if added.Already || added.Name != client.Interface.Name() || added.Path != client.File.Path {
				continue
			}
			added.Coverage, added.Hidden, added.Constructor = coverage(client), finder.Report(client), scan.GeneratedNames(added.Name).Constructor
			if client.Package.Dir.Path != config.Dir && client.Package.Name != "main" && client.Interface.Exported() {
				added.Constructor = client.Package.Name + "." + added.Constructor
			}
		}
	}
	return nil
}

func (b *batch) lookUpType(path, name string) (*types.TypeName, error) {
	pkg, err := b.program.Import(nil, path)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", path, err)
	}
	if object, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok {
		return object, nil
	}
	known := slices.DeleteFunc(slices.Clone(pkg.Scope().Names()), func(name string) bool {
		_, isType := pkg.Scope().Lookup(name).(*types.TypeName)
		return !isType
	})
	return nil, directive.Unknown(fmt.Sprintf("package %s has no type %s", path, name), name, known, "name an interface or a client type")
}

func (a *adoption) lookUp(path string) (err error) {
	a.object, err = a.lookUpType(path, a.Target.Type)
	if err != nil {
		return err
	}
	if iface, ok := a.object.Type().Underlying().(*types.Interface); ok && !iface.IsMethodSet() {
		return fmt.Errorf("%s is a constraint interface, which no value can have", a.Target.Type)
	}
	if advice := library.Instead(a.object); advice != "" {
		return fmt.Errorf("%s.%s cannot usefully be wrapped: %s", a.object.Pkg().Name(), a.object.Name(), advice)
	}
	return nil
}

// ownDeclaration returns the file that declares the type, if it is an interface
// in a hand-written file of the user's. Another generator would undo an edit of its output.
func (a *adoption) ownDeclaration() (*load.Package, *load.File) {
	if !types.IsInterface(a.object.Type()) || a.Methods != nil || a.Name != "" {
		return nil, nil
	}
	for _, pkg := range a.program.Packages {
		if pkg.Types != a.object.Pkg() || !pkg.Main {
			continue
		}
		file := pkg.Dir.File(a.program.Fset.Position(a.object.Pos()).Filename)
		if file != nil && !file.Generated() {
			return pkg, file
		}
	}
	return nil, nil
}

var errNothingToGuard = errors.New("it has no method with an error result, so there is nothing to guard")

// findSpec returns the declaration of the type called name.
func findSpec(file *ast.File, name string) (*ast.GenDecl, *ast.TypeSpec) {
	for _, decl := range file.Decls {
		if group, ok := decl.(*ast.GenDecl); ok {
			for _, spec := range group.Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok && spec.Name.Name == name {
					return group, spec
				}
			}
		}
	}
	return nil, nil
}

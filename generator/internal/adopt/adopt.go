// Package adopt writes the first annotations for a type. It is resilgen init.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/hidden"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/pipeline"
	"github.com/resilgen/resilgen/runtime/directive"
)

// Request says what to adopt.
type Request struct {
	Target  Target
	Methods []string // of a concrete or foreign type; nil for all
	Name    string   // of a new interface; empty for the type's own
}

// Plan is what adopting a type would change.
type Plan struct {
	Interface string
	Change    output.Change // New is nil if the interface is annotated already
	// Findings are the reasons that the result would not generate.
	Findings diag.List
	// Coverage says how many methods are guarded, and why the others are not.
	Coverage string
	// LikelyIdempotent are the methods whose names suggest that they only read.
	LikelyIdempotent []string
	// LeftOut says why some methods of a concrete type are not in the interface.
	LeftOut []string
	// Hidden says which methods the wrapper would hide from code that asks for them.
	Hidden string
}

// adoption is the state of one request.
type adoption struct {
	Request
	Plan
	finder  load.Finder
	program *load.Program
	object  *types.TypeName
	module  load.Module
	methods []starter
}

// New works out the change, and checks that it generates. It changes no file.
func New(ctx context.Context, config load.Config, request Request) (Plan, error) {
	a := &adoption{Request: request}
	finder, err := load.NewFinder(ctx, config)
	if err != nil {
		return Plan{}, err
	}
	a.finder = finder
	if a.module, err = finder.Module(); err != nil {
		return Plan{}, err
	}
	listed, err := a.Target.locate(finder, a.module)
	if err != nil {
		return Plan{}, err
	}
	loading := config
	loading.Patterns, loading.Imports, loading.All, loading.Overlay = []string{"."}, []string{listed.ImportPath}, true, placeholder(config.Dir)
	if a.program, err = load.Load(ctx, loading); err != nil {
		return Plan{}, err
	}
	if err := a.lookUp(listed); err != nil {
		return Plan{}, err
	}

	if pkg, file := a.ownDeclaration(); file != nil {
		err = a.annotateInPlace(pkg, file)
	} else {
		err = a.declareHere()
	}
	if err != nil || a.Change.New == nil {
		return a.Plan, err
	}
	a.LikelyIdempotent = likelyIdempotent(a.methods)

	config.Patterns, config.Overlay = []string{filepath.Dir(a.Change.Path)}, map[string][]byte{a.Change.Path: a.Change.New}
	config.Bodies = true
	trial, err := pipeline.Analyze(ctx, config)
	if err != nil {
		return Plan{}, err
	}
	a.Findings = trial.Findings
	for _, client := range trial.Clients {
		if client.Interface.Name() == a.Interface {
			a.Coverage = coverage(client)
			a.Hidden = hidden.NewFinder(trial.Program).Report(client)
		}
	}
	return a.Plan, nil
}

func (a *adoption) lookUp(listed load.Listed) error {
	pkg, err := a.program.Import(nil, listed.ImportPath)
	if err != nil {
		return fmt.Errorf("cannot load %s: %w", listed.ImportPath, err)
	}
	var ok bool
	if a.object, ok = pkg.Scope().Lookup(a.Target.Type).(*types.TypeName); !ok {
		known := slices.DeleteFunc(slices.Clone(pkg.Scope().Names()), func(name string) bool {
			_, isType := pkg.Scope().Lookup(name).(*types.TypeName)
			return !isType
		})
		return directive.Unknown(fmt.Sprintf("package %s has no type %s", listed.ImportPath, a.Target.Type), a.Target.Type, known, "name an interface or a client type")
	}
	if iface, ok := a.object.Type().Underlying().(*types.Interface); ok && !iface.IsMethodSet() {
		return fmt.Errorf("%s is a constraint interface, which no value can have", a.Target.Type)
	}
	if advice := library.Instead(a.object); advice != "" {
		return fmt.Errorf("%s.%s cannot usefully be wrapped: %s", pkg.Name(), a.object.Name(), advice)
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
		if file != nil && !generatedHeader.Match(file.Content) {
			return pkg, file
		}
	}
	return nil, nil
}

var generatedHeader = regexp.MustCompile(`(?m)^\x{FEFF}?// Code generated .* DO NOT EDIT\.\r?$`)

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

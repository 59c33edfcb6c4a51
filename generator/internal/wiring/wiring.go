// Package wiring edits a program so that it makes the wrappers of named types. It is resilgen init --wire.
//
// It takes annotated packages, and gives an overlay that has been compiled, with a list of the
// places that it has left to a person. Nothing is written here.
//
// There is one kind of edit: an expression x that becomes the interface is replaced, where it
// stands, by resil.Must(NewResilientT(registry, x)). So nothing is evaluated in another order, and no
// declaration changes. The edit is made only where the source shows that x is made once (once.go),
// is not nil (present.go), and is never asked for more than the interface (opaque.go).
package wiring

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"maps"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/audit"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/pipeline"
)

// Overlay is the content of the files that differ from those on disk, by absolute path.
type Overlay = map[string][]byte

// Wrapper says where one wrapper is made now, and where it still has to be.
type Wrapper struct {
	Name   string   // of the interface
	Path   string   // of the interface's file
	Wired  []string // the files that make it
	Manual []Manual
}

// Manual is a place that a person has to edit.
type Manual struct {
	Pos    token.Position // in the result
	Reason string
	// Lines compile in place of the expression Replace, once the file has the Imports.
	// All three are empty if no replacement there would compile.
	Replace        string
	Lines, Imports []string
}

// Job is one run.
type Job struct {
	// Config has the annotations in its overlay.
	Config load.Config
	// Wanted picks the wrappers to make, of those that are never made.
	Wanted func(*model.Client) bool
	// Finish adds the generated code and the requirements to an overlay.
	Finish func(Overlay) (Overlay, error)
}

// Run returns the finished overlay. It fails if that would break a package or a test that builds today.
func (j Job) Run(ctx context.Context) (Overlay, []Wrapper, error) {
	config := j.Config
	config.Overlay, config.Bodies, config.All = maps.Clone(config.Overlay), true, true
	run, err := pipeline.Analyze(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	if run.Findings.HasErrors() {
		return nil, nil, errors.New(run.Findings.Sorted()[0].WithFix())
	}
	report := audit.Run(run.Program, run.Clients)
	unwired := slices.DeleteFunc(slices.Clone(report.Unwired), func(w *audit.Wiring) bool { return !j.Wanted(w.Client) })

	overlay := maps.Clone(j.Config.Overlay)
	wrappers := newProgram(run.Program, report.RunsOnce).wire(unwired, overlay)
	overlay, err = j.Finish(overlay)
	if err != nil || wrappers == nil {
		return overlay, nil, err
	}
	broken, err := load.NewlyBroken(ctx, j.Config, overlay)
	if broken != "" {
		err = fmt.Errorf("the module would not build with the wrappers, so nothing was changed: %s", broken)
	}
	return overlay, wrappers, err
}

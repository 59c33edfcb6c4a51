// Package generator is resilgen as a library, with a function for each command.
//
// The functions print nothing. One that writes files writes all of them or none.
// When the fault is in the user's source, the error is a [*SourceError].
package generator

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/chain"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/parallel"
	"github.com/resilgen/resilgen/generator/internal/pipeline"
)

// Config says which packages to work on.
type Config struct {
	// Dir is the absolute directory that patterns and reported paths start from.
	Dir string
	// Patterns name packages as for the go command. The default is the one in Dir.
	Patterns []string
	// Tags are build tags, with commas between them.
	Tags string
	// GoFile is the file in Dir whose go:generate line is running, if one is.
	// The go command does not pass its -tags on, so those that the file needs are added.
	GoFile string
	// Env is added to the environment of the go command.
	Env []string
}

func (c Config) loading() load.Config {
	config := load.Config{Dir: c.Dir, Patterns: c.Patterns, Tags: c.Tags, Env: c.Env}
	if len(c.Patterns) == 0 {
		config.Patterns = []string{"."}
	}
	if c.GoFile != "" {
		config.Built = []string{filepath.Join(c.Dir, c.GoFile)}
	}
	return config
}

// Generate writes the wrappers of the annotated interfaces, and deletes those whose annotations are gone.
func Generate(ctx context.Context, config Config) error {
	run, err := pipeline.Analyze(ctx, config.loading())
	if err != nil {
		return err
	}
	changes := run.Changes()
	if len(run.Findings) > 0 {
		return &SourceError{Findings: run.Findings}
	}
	parallel.Each(run.Program.Dirs, func(_ int, dir *load.Dir) { output.Sweep(dir.Path) })
	return output.Apply(changes)
}

// Check returns the errors in the annotations, the generated files that are not
// up to date, and warnings about call chains. It writes nothing.
func Check(ctx context.Context, config Config) (Findings, error) {
	loading := config.loading()
	loading.Bodies = true
	run, err := pipeline.Analyze(ctx, loading)
	if err != nil {
		return nil, err
	}
	valid := !run.Findings.HasErrors()
	run.CheckOutput()
	if valid {
		run.Findings = append(run.Findings, chain.Check(run.Program, run.Clients)...)
	}
	return run.Findings, nil
}

// analyze resolves annotations that must have no errors.
func analyze(ctx context.Context, config load.Config) (*pipeline.Run, error) {
	run, err := pipeline.Analyze(ctx, config)
	if err == nil && len(run.Findings) > 0 {
		return nil, &SourceError{Findings: run.Findings}
	}
	return run, err
}

// SourceError is a failure whose cause is in the packages' source.
type SourceError struct {
	Findings Findings
	// Consequence says what could not be done, where the findings leave that open.
	Consequence string
}

// Error returns the findings, with absolute paths, and then the consequence.
func (e *SourceError) Error() string {
	var text strings.Builder
	_ = WriteFindings(&text, Text, "", e.Findings) // a Builder does not fail
	return strings.TrimSpace(text.String() + e.Consequence)
}

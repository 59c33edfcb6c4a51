// Package wiring edits a program so that it makes its wrappers. It is resilgen init --wire.
//
// The audit says which wrappers are never made, and what each should go round.
// Variables of a concrete client's type get the interface's type first. Then each
// place where a client becomes the interface gets a call of the constructor.
// Nothing is written here: the result is an overlay that has been compiled.
package wiring

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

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
	Lines  []string // to paste there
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

// Run returns the finished overlay. It makes every wrapper that it can make without breaking the build.
func (j Job) Run(ctx context.Context) (Overlay, []Wrapper, error) {
	overlay, wrappers, err := j.attempt(ctx, nil)
	if err != nil || wrappers == nil {
		return overlay, nil, err
	}
	broken, err := j.compile(ctx, overlay)
	if err != nil || len(broken) == 0 {
		return overlay, wrappers, err
	}

	// Start again with none, and add the wrappers one by one.
	refused := make(map[string]string)
	for _, w := range wrappers {
		refused[w.key()] = "it has not been tried"
	}
	before, err := j.compile(ctx, nil) // tests that did not compile anyway are not held against an edit
	if err != nil {
		return nil, nil, err
	}
	for _, w := range append([]Wrapper{{}}, wrappers...) {
		delete(refused, w.key())
		if overlay, _, err = j.attempt(ctx, refused); err == nil {
			broken, err = j.compile(ctx, overlay)
		}
		maps.DeleteFunc(broken, func(pkg, _ string) bool { return before[pkg] != "" })
		switch {
		case err != nil:
			return nil, nil, err
		case len(broken) == 0:
		case w.Name == "":
			return nil, nil, fmt.Errorf("the module would not build with the wrappers, so nothing was changed: %s", first(broken))
		default:
			refused[w.key()] = "the edit would not compile: " + first(broken)
		}
	}
	return j.attempt(ctx, refused)
}

func (w Wrapper) key() string { return w.Path + " " + w.Name }

func first(broken map[string]string) string { return broken[slices.Sorted(maps.Keys(broken))[0]] }

// attempt wires the wanted wrappers, but for those that refused gives a reason for.
func (j Job) attempt(ctx context.Context, refused map[string]string) (Overlay, []Wrapper, error) {
	overlay := maps.Clone(j.Config.Overlay)
	p, err := j.analyze(ctx, overlay, refused)
	if err != nil {
		return nil, nil, err
	}
	for _, t := range p.targets {
		p.retype(t)
	}
	if len(p.editors) > 0 {
		if err := p.flush(overlay); err != nil {
			return nil, nil, err
		}
		if p, err = j.analyze(ctx, overlay, refused); err != nil {
			return nil, nil, err
		}
	}
	p.wrap()
	if err := p.flush(overlay); err != nil {
		return nil, nil, err
	}
	var wrappers []Wrapper
	for _, t := range p.targets {
		for i, manual := range t.result.Manual {
			t.result.Manual[i].Pos = p.moved(manual.Pos, overlay)
		}
		wrappers = append(wrappers, t.result)
	}
	overlay, err = j.Finish(overlay)
	return overlay, wrappers, err
}

func (j Job) analyze(ctx context.Context, overlay Overlay, refused map[string]string) (*program, error) {
	config := j.Config
	config.Overlay, config.Bodies, config.All = maps.Clone(overlay), true, true
	run, err := pipeline.Analyze(ctx, config)
	if err != nil {
		return nil, err
	}
	if run.Findings.HasErrors() {
		return nil, errors.New(run.Findings.Sorted()[0].WithFix())
	}
	report := audit.Run(run.Program, run.Clients)
	p := newProgram(run.Program, report.RunsOnce)
	for _, wiring := range report.Unwired {
		if j.Wanted(wiring.Client) {
			t := &target{Wiring: wiring, result: Wrapper{Name: wiring.Client.Interface.Name(), Path: wiring.Client.File.Path}}
			t.refused = refused[t.result.key()]
			p.targets = append(p.targets, t)
		}
	}
	return p, nil
}

// compile builds the packages and their tests without linking them, and returns the first error of each that fails.
func (j Job) compile(ctx context.Context, overlay Overlay) (map[string]string, error) {
	config := j.Config
	config.Overlay = overlay
	command, err := load.NewCommand(ctx, config)
	if err != nil {
		return nil, err
	}
	defer command.Close()
	const errorsOnly = `{{with .Error}}{{printf "%s %s\x00" $.ImportPath .Err}}{{end}}`
	out, err := command.Run("list", append([]string{"-e", "-export", "-deps", "-test", "-f", errorsOnly, "--"}, config.Patterns...)...)
	broken := make(map[string]string)
	for entry := range strings.SplitSeq(string(out), "\x00") {
		pkg, text, _ := strings.Cut(strings.TrimSpace(entry), " ")
		if _, compiled, ok := strings.Cut(text, "\n"); ok && strings.Contains(text, "# ") {
			text = compiled // the compiler starts with the package's name
		}
		if pkg != "" {
			broken[pkg], _, _ = strings.Cut(command.Original(text), "\n")
		}
	}
	return broken, err
}

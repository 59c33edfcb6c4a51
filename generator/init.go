package generator

import (
	"context"
	"fmt"

	"github.com/aymanbagabas/go-udiff"

	"github.com/resilgen/resilgen/generator/internal/adopt"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/output"
)

// Target is a type for [Init]: a directory, an import path or a package's name, and the type's name.
type Target = adopt.Target

// ParseTarget reads "Store", "./store.Store", "*s3.Client" or "net/http.RoundTripper".
func ParseTarget(text string) (Target, error) { return adopt.ParseTarget(text) }

// InitOptions says what [Init] annotates.
type InitOptions struct {
	Target  Target
	Methods []string // asks for an interface of only these
	Name    string   // of a new interface; the default is the type's own
	DryRun  bool     // write nothing
}

// Adoption is what [Init] did, or in a dry run would do.
type Adoption struct {
	Interface string
	Path      string // of its file, as seen from the configured directory
	Diff      string // empty if the interface was annotated already
	// Advice is what the user should know or do next, in lines of text.
	Advice string
}

// Init writes the first annotations for an interface or a client type.
func Init(ctx context.Context, config Config, options InitOptions) (Adoption, error) {
	plan, err := adopt.New(ctx, config.loading(), adopt.Request{Target: options.Target, Methods: options.Methods, Name: options.Name})
	if err != nil {
		return Adoption{}, err
	}
	if plan.Findings != nil {
		return Adoption{}, &SourceError{plan.Findings, fmt.Sprintf("with %s annotated the package would not generate, so nothing was changed", plan.Interface)}
	}
	adoption := Adoption{Interface: plan.Interface, Path: diag.Relative(config.Dir, plan.Change.Path)}
	if plan.Change.New == nil {
		return adoption, nil
	}
	before := "a/" + adoption.Path
	if plan.Change.Old == nil {
		before = "/dev/null"
	}
	adoption.Diff = udiff.Unified(before, "b/"+adoption.Path, string(plan.Change.Old), string(plan.Change.New))
	adoption.Advice = plan.Advice()
	if options.DryRun {
		return adoption, nil
	}
	return adoption, output.Apply([]output.Change{plan.Change})
}

package generator

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	// Targets are the types. Without any, they are all that [Audit] would suggest for the configured packages.
	Targets []Target
	Methods []string // asks for an interface of only these
	Name    string   // of a new interface; the default is the type's own
	// In is the directory of the package that gets new interfaces. The default is the
	// configured one or, for what an audit suggests, the package with most of the calls.
	In string
	// Profile, unless it is nil, is embedded in each client in place of a timeout and a breaker of its own.
	Profile *Target
	DryRun  bool // write nothing
}

// Adoption is what [Init] did, or in a dry run would do.
type Adoption struct {
	Interfaces []Adopted
	Diff       string   // empty if nothing changes
	Refused    []string // why some of the types that an audit suggests are left as they are
}

// Adopted is an interface that [Init] annotates.
type Adopted struct {
	Name    string
	Path    string // of its file, as seen from the configured directory
	Already bool   // it had annotations, and is left as it is
	// Advice is what the user should know or do next, in lines of text.
	Advice string
}

// Init writes the first annotations for interfaces and client types. The new interfaces of a package share one file.
func Init(ctx context.Context, config Config, options InitOptions) (Adoption, error) {
	requests, err := options.requests(ctx, config)
	if err != nil || requests == nil {
		return Adoption{}, err
	}
	plan, err := adopt.New(ctx, config.loading(), requests, options.Profile)
	if err != nil {
		return Adoption{}, err
	}
	adoption := Adoption{Refused: plan.Refused}
	var names []string
	for _, added := range plan.Interfaces {
		adopted := Adopted{Name: added.Name, Path: diag.Relative(config.Dir, added.Path), Already: added.Already}
		if !added.Already {
			adopted.Advice, names = added.Advice(), append(names, added.Name)
		}
		adoption.Interfaces = append(adoption.Interfaces, adopted)
	}
	if plan.Findings != nil {
		return Adoption{}, &SourceError{plan.Findings, fmt.Sprintf("with %s annotated the package would not generate, so nothing was changed", strings.Join(names, ", "))}
	}
	for _, change := range plan.Changes {
		path := diag.Relative(config.Dir, change.Path)
		before := "a/" + path
		if change.Old == nil {
			before = "/dev/null"
		}
		adoption.Diff += udiff.Unified(before, "b/"+path, string(change.Old), string(change.New))
	}
	if options.DryRun {
		return adoption, nil
	}
	return adoption, output.Apply(plan.Changes)
}

func (o InitOptions) requests(ctx context.Context, config Config) (requests []adopt.Request, _ error) {
	dir := filepath.Clean(config.path(o.In))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is no directory: make it first", o.In)
	}
	for _, target := range o.Targets {
		requests = append(requests, adopt.Request{Target: target, Methods: o.Methods, Name: o.Name, Dir: dir})
	}
	if requests != nil {
		return requests, nil
	}
	report, err := runAudit(ctx, config)
	if err != nil {
		return nil, err
	}
	for _, suggested := range report.Adoptions() {
		request := adopt.Request{Methods: suggested.Methods, Dir: dir, Optional: true}
		if request.Target, err = ParseTarget(suggested.Type); err != nil {
			return nil, err
		}
		if o.In == "" {
			request.Dir = suggested.Dir
		}
		requests = append(requests, request)
	}
	return requests, nil
}

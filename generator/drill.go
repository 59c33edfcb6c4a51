package generator

import (
	"context"

	"github.com/resilgen/resilgen/generator/internal/drill"
	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// Fault is a way in which [Drill] makes a dependency fail.
type Fault = probe.Fault

// Faults returns all of them.
func Faults() []Fault { return append([]Fault(nil), drill.Faults...) }

// DrillOptions narrow a drill, and say where its progress goes.
type DrillOptions = drill.Options

// Drill runs the packages' tests with faults beneath the annotated interfaces that they use. It changes no file.
// The format is [Text], [JSON], [Markdown], [GitHub] or [SARIF]. Failed is false if all that it reports is notes.
func Drill(ctx context.Context, config Config, format Format, options DrillOptions) (report []byte, failed bool, err error) {
	loading := config.loading()
	scope, err := drill.NewScope(ctx, loading)
	if err != nil {
		return nil, false, err
	}
	loading.Patterns = scope.Dirs
	run, err := analyze(ctx, loading)
	if err != nil {
		return nil, false, err
	}
	if run.CheckOutput(); run.Findings != nil {
		for i := range run.Findings {
			run.Findings[i].Diff = ""
		}
		return nil, false, &SourceError{run.Findings, "a drill runs the generated wrappers, so nothing was drilled"}
	}
	found, err := drill.Run(ctx, loading, scope, run.Clients, options)
	if err != nil {
		return nil, false, err
	}
	report, err = found.Render(string(format))
	return report, found.Failed(), err
}

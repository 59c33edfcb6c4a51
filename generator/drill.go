package generator

import (
	"context"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/drill"
	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// Fault is a way in which [Drill] makes a dependency fail.
type Fault = probe.Fault

// Faults returns all of them.
func Faults() []Fault { return append([]Fault(nil), drill.Faults...) }

// DrillOptions narrow a drill, and say where its progress goes.
type DrillOptions = drill.Options

// Drill runs the packages' tests with faults at their connections, and beneath the annotated interfaces that they use. It changes no file.
// The format is [Text], [JSON], [Markdown], [GitHub] or [SARIF]. Failed is true for a finding, and if nothing was drilled.
func Drill(ctx context.Context, config Config, format Format, options DrillOptions) (report []byte, failed bool, err error) {
	scope, err := drill.NewScope(ctx, config.loading())
	if err != nil {
		return nil, false, err
	}
	run, err := analyze(ctx, scope.Config)
	if err != nil {
		return nil, false, err
	}
	run.CheckOutput()
	if run.Findings != nil {
		for i := range run.Findings {
			run.Findings[i].Diff = ""
		}
		return nil, false, &SourceError{run.Findings, "a drill runs the generated wrappers, so nothing was drilled"}
	}
	found, err := drill.Run(ctx, scope, run.Clients, options)
	if err != nil {
		return nil, false, err
	}
	report, err = found.Render(diag.Format(format))
	return report, found.Failed(), err
}

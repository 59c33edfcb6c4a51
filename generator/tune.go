package generator

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/pipeline"
	"github.com/resilgen/resilgen/generator/internal/tune"
)

// DefaultMinSamples is the usual value of [TuneOptions.MinSamples].
const DefaultMinSamples = tune.DefaultMinSamples

// TuneOptions says what [Tune] reads, and what it does with its proposals.
type TuneOptions struct {
	Snapshot   string // a file, or the address of a status page
	MinSamples uint64 // the fewest attempts that a proposal may rest on
	Format     Format // [Text], which is the default, or [Settings]
	Write      bool   // edit the annotations, and generate again
}

// Tuning is what [Tune] proposes, and the files that it changed, as seen from the configured directory.
type Tuning struct {
	Report           string
	Written, Removed []string
}

// Tune proposes timeouts and pool sizes from measured calls. If only the writing fails, it still returns the report.
func Tune(ctx context.Context, config Config, options TuneOptions) (Tuning, error) {
	snapshot, err := tune.ReadSnapshot(ctx, options.Snapshot)
	if err != nil {
		return Tuning{}, err
	}
	// The report alone needs no source, so it works on a machine without any.
	run := new(pipeline.Run)
	if hasGoFiles(config.Dir) || len(config.Patterns) > 0 || options.Write || options.Format == Settings {
		run, err = analyze(ctx, config.loading())
		if err != nil {
			return Tuning{}, err
		}
	}
	plan := tune.Propose(snapshot, run.Clients, options.MinSamples)
	tuning := Tuning{Report: plan.Text()}
	if options.Format == Settings {
		tuning.Report, err = plan.Settings()
		if err != nil {
			return Tuning{}, err
		}
	}
	if !options.Write {
		return tuning, nil
	}
	changes, findings, err := plan.Changes(ctx, config.loading(), run)
	if findings.HasErrors() {
		return tuning, &SourceError{findings, "the edited annotations would have these errors, so no file was changed"}
	}
	if err != nil {
		return tuning, err
	}
	if err := output.Apply(changes); err != nil {
		return tuning, err
	}
	for _, change := range changes {
		if path := diag.Relative(config.Dir, change.Path); change.New == nil {
			tuning.Removed = append(tuning.Removed, path)
		} else {
			tuning.Written = append(tuning.Written, path)
		}
	}
	return tuning, nil
}

func hasGoFiles(dir string) bool {
	entries, _ := os.ReadDir(dir) // a directory that cannot be read has none to offer
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) == ".go" })
}

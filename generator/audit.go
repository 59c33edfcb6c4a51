package generator

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/resilgen/resilgen/generator/internal/audit"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/output"
)

// AuditOptions says how [Audit] reports.
type AuditOptions struct {
	// Format is [Text], which is the default, [JSON], [Markdown], [GitHub] or [SARIF].
	Format Format
	// Baseline names a file from [WriteBaseline], whose findings are left out.
	Baseline string
}

// Audit finds the outbound calls in the packages, and reports those that no
// policy guards. Failed is false if all that it reports is what it cannot decide.
func Audit(ctx context.Context, config Config, options AuditOptions) (report []byte, failed bool, err error) {
	var baseline audit.Baseline
	if options.Baseline != "" {
		content, err := os.ReadFile(config.path(options.Baseline))
		if err == nil {
			baseline, err = audit.ParseBaseline(content)
		}
		if err != nil {
			return nil, false, fmt.Errorf("cannot use %s as a baseline: %w; --write-baseline makes one", options.Baseline, err)
		}
	}
	found, err := runAudit(ctx, config.loading())
	if err != nil {
		return nil, false, err
	}
	found.Subtract(baseline)
	report, err = found.Render(diag.Format(options.Format))
	return report, found.Failed(), err
}

// WriteBaseline records today's findings in a file, and returns how many there are. It overwrites only another baseline.
func WriteBaseline(ctx context.Context, config Config, file string) (int, error) {
	change := output.Change{Path: config.path(file)}
	change.Old, _ = os.ReadFile(change.Path) // if it is there and cannot be used, the write says why
	if _, err := audit.ParseBaseline(change.Old); err != nil && len(bytes.TrimSpace(change.Old)) > 0 {
		return 0, fmt.Errorf("%s exists and is no baseline (%w): remove it, or name another file", file, err)
	}
	found, err := runAudit(ctx, config.loading())
	if err != nil {
		return 0, err
	}
	var count int
	change.New, count, err = found.Baseline()
	if err != nil {
		return 0, err
	}
	return count, output.Apply([]output.Change{change})
}

func runAudit(ctx context.Context, loading load.Config) (*audit.Report, error) {
	loading.Bodies, loading.All = true, true
	run, err := analyze(ctx, loading)
	if err != nil {
		return nil, err
	}
	if errs := run.Program.CompileErrors(); errs != nil {
		return nil, &SourceError{errs, "calls in code that does not compile cannot be told apart, so nothing was audited"}
	}
	return audit.Run(run.Program, run.Clients), nil
}

// path returns the absolute path of a file that the user has named.
func (c Config) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.Dir, name)
}

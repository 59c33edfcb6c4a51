package generator

import (
	"context"
	"errors"
	"fmt"

	"github.com/resilgen/resilgen/generator/internal/explain"
)

// ExplainOptions says what [Explain] shows.
type ExplainOptions struct {
	// Format is [Table], which is the default, [Markdown], [JSON] or [Mermaid].
	Format Format
	// Method, such as "Inventory.Stock", asks for one method, with the line that each value came from.
	Method string
}

// Explain returns each method's effective policy, as text.
func Explain(ctx context.Context, config Config, options ExplainOptions) ([]byte, error) {
	run, err := analyze(ctx, config.loading())
	if err != nil {
		return nil, err
	}
	report := explain.New(config.Dir, run.Clients)
	if options.Method != "" {
		report, err = report.Only(options.Method)
		if err != nil {
			return nil, err
		}
	}
	return report.Render(explain.Format(options.Format), options.Method != "")
}

// ExplainChanges returns the policy changes since a git ref, as Markdown.
func ExplainChanges(ctx context.Context, config Config, ref string) ([]byte, error) {
	loading := config.loading()
	now, err := analyze(ctx, loading)
	if err != nil {
		return nil, err
	}
	// The second load replaces the team's descriptions, which a report goes by.
	after := explain.New(config.Dir, now.Clients)
	loading.AllowMissing = true
	loading.Overlay, err = explain.OverlayAt(ctx, config.Dir, ref)
	if err != nil {
		return nil, err
	}
	then, err := analyze(ctx, loading)
	if source, ok := errors.AsType[*SourceError](err); ok {
		source.Consequence = fmt.Sprintf("the annotations have those errors at %s, so there is nothing to compare with", ref)
		return nil, source
	}
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", ref, err)
	}
	return explain.Diff(explain.New(config.Dir, then.Clients), after), nil
}

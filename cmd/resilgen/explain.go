package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
	"github.com/resilgen/resilgen/generator/explain"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [packages]",
		Short: "Show each method's effective policy",
		Long: `Explain prints one row for each method: its policies, the longest that a call can
take and the most requests that it can send. Then it lists the pools, with who
shares each. It writes no file.`,
		Example: `  resilgen explain ./...
  resilgen explain --method Inventory.Stock
  resilgen explain --diff origin/main ./...`,
		ValidArgsFunction: completeDirectories,
	}
	format := formatFlag(cmd, explain.Table, explain.Markdown, explain.JSON, explain.Mermaid)
	method := cmd.Flags().String("method", "", "show the line that each value of this `method` came from")
	ref := cmd.Flags().String("diff", "", "print only the policy changes since this git `ref`, as Markdown")
	cmd.MarkFlagsMutuallyExclusive("diff", "method")
	cmd.Args = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("diff") && cmd.Flags().Changed("format") && *format != explain.Markdown {
			return errors.New("--diff prints only Markdown")
		}
		return nil
	}
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		run, err := analyze(cmd, args, false)
		if err != nil {
			return err
		}
		if err := reportErrors(cmd, run); err != nil {
			return err
		}
		report := explain.New(run.Program.Dir, run.Clients)
		if *method != "" {
			if report, err = report.Only(*method); err != nil {
				return err
			}
		}
		var text []byte
		if cmd.Flags().Changed("diff") {
			text, err = explainChanges(cmd, args, *ref, report)
		} else {
			text, err = report.Render(*format, *method != "")
		}
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	})
	return cmd
}

func explainChanges(cmd *cobra.Command, patterns []string, ref string, now explain.Report) ([]byte, error) {
	config, err := loadConfig(cmd, patterns)
	if err != nil {
		return nil, err
	}
	config.AllowMissing = true
	if config.Overlay, err = explain.OverlayAt(cmd.Context(), config.Dir, ref); err != nil {
		return nil, err
	}
	then, err := generator.Analyze(cmd.Context(), config)
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", ref, err)
	}
	if reportErrors(cmd, then) != nil {
		return nil, fmt.Errorf("the annotations have those errors at %s, so there is nothing to compare with", ref)
	}
	return explain.Diff(explain.New(config.Dir, then.Clients), now), nil
}

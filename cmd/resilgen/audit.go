package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
)

func newAuditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [packages]",
		Short: "Find the outbound calls that no policy guards",
		Long: `Audit finds every call to another process, outside tests and generated files. A
call is guarded if it goes through a guarded connection or a wrapper, or lies in
an implementation that only a wrapper reaches. One whose timeout is only observed,
or is off, is counted apart. It lists the others by dependency, each group with
what would guard it, and fails if there are any.

To accept one, put //resil:unguarded // reason on the call or its function.

The JSON has the counts guarded, observed, timeout_off, total, accepted, baseline
and life_cycle, and the lists findings, unjudged, unknown and unused. An entry has
file, line, column, kind, dependency, function, call, no_deadline, message and fix.`,
		Example: `  resilgen audit ./...
  resilgen audit --write-baseline audit.json ./...
  resilgen audit --baseline audit.json --format github ./...`,
		ValidArgsFunction: completeDirectories,
	}
	format := formatFlag(cmd, generator.Text, generator.JSON, generator.Markdown, generator.GitHub, generator.SARIF)
	baseline := cmd.Flags().String("baseline", "", "report only the findings that are not in this `file`")
	record := cmd.Flags().String("write-baseline", "", "record today's findings in this `file`")
	cmd.MarkFlagsMutuallyExclusive("write-baseline", "baseline")
	cmd.MarkFlagsMutuallyExclusive("write-baseline", "format")
	cmd.RunE = action(func(cmd *cobra.Command, config generator.Config) error {
		if *record != "" {
			count, err := generator.WriteBaseline(cmd.Context(), config, *record)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Findings recorded in %s: %d\n", *record, count)
			}
			return err
		}
		report, failed, err := generator.Audit(cmd.Context(), config, generator.AuditOptions{Format: *format, Baseline: *baseline})
		if err != nil {
			return err
		}
		if _, err := cmd.OutOrStdout().Write(report); err != nil || !failed {
			return err
		}
		return errReported
	})
	return cmd
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [packages]",
		Short: "Check annotations, generated files and call chains, and write nothing",
		Long: `Check fails on an annotation error, and on generated files that are stale,
missing or orphaned. It also follows calls from each implementation to other
annotated methods, and warns of policies that do not fit together.

Text goes to standard error; the other formats go to standard output. The JSON
is an array of file, line, column, severity, check, message, fix and diff.`,
		Example:           "  resilgen check ./...\n  resilgen check --strict --format github ./...",
		ValidArgsFunction: completeDirectories,
	}
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	format := formatFlag(cmd, generator.Text, generator.JSON, generator.GitHub)
	cmd.RunE = action(func(cmd *cobra.Command, config generator.Config) error {
		findings, err := generator.Check(cmd.Context(), config)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		if *format == generator.Text {
			out = cmd.ErrOrStderr()
		}
		if err := generator.WriteFindings(out, *format, config.Dir, findings); err != nil {
			return err
		}
		if findings.HasErrors() || *strict && len(findings) > 0 {
			return errReported
		}
		return nil
	})
	return cmd
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator/chain"
	"github.com/resilgen/resilgen/generator/diag"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [packages]",
		Short: "Check annotations, generated files and call chains, and write nothing",
		Long: `Check fails on an annotation error, and on generated files that are stale,
missing or orphaned. It also follows calls from each implementation to other
annotated methods, and warns of policies that do not fit together.

Text goes to standard error; the other formats go to standard output.`,
		Example:           "  resilgen check ./...\n  resilgen check --strict --format github ./...",
		ValidArgsFunction: completeDirectories,
	}
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	format := formatFlag(cmd, diag.Text, diag.JSON, diag.GitHub)
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		run, err := analyze(cmd, args, true)
		if err != nil {
			return err
		}
		valid := !run.Findings.HasErrors()
		run.CheckOutput()
		if valid {
			run.Findings = append(run.Findings, chain.Check(run.Program, run.Clients)...)
		}
		out := cmd.OutOrStdout()
		if *format == diag.Text {
			out = cmd.ErrOrStderr()
		}
		if err := diag.Write(out, *format, run.Program.Dir, run.Findings); err != nil {
			return err
		}
		if run.Findings.HasErrors() || *strict && len(run.Findings) > 0 {
			return errReported
		}
		return nil
	})
	return cmd
}

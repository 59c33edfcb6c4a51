package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
)

func newDrillCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drill [packages]",
		Short: "Find what a failing dependency does to your code, with the tests you have",
		Long: `Drill runs your tests again and again, while one call fails or loses its reply. It
needs no annotations: the faults go into net/http, database/sql, gRPC and go-redis, and
beneath the methods of annotated interfaces. It changes no file.

A test that fails because a call failed is no finding. These are: a record that is
deleted or overwritten after a read has failed, a write that your code repeats, a method
that is declared idempotent and is not, a panic, and a hang. It exits 1 on a finding,
and if it has drilled nothing. //resil:accept kind // reason accepts a finding.

It repeats calls, so point tests that use a real service at one that you can spare.

The JSON has drilled, total, not_drilled, dropped_tests, dropped_output and perhaps
why_nothing, and the lists findings, accepted and notes. An entry has kind, client,
method, test, fault, file, line, message and replay.`,
		Example: `  resilgen drill ./...
  resilgen drill -run TestCheckout --tags integration ./orders`,
		ValidArgsFunction: completeDirectories,
	}
	var options generator.DrillOptions
	format := formatFlag(cmd, generator.Text, generator.JSON, generator.Markdown, generator.GitHub, generator.SARIF)
	cmd.Flags().Func("run", "use only the tests that match this `regexp`, as go test does", func(pattern string) error {
		options.Run = pattern
		_, err := regexp.Compile(pattern)
		return err
	})
	cmd.Flags().Func("skip", "leave out the tests that match this `regexp`, as go test does", func(pattern string) error {
		options.Skip = pattern
		_, err := regexp.Compile(pattern)
		return err
	})
	cmd.Flags().BoolVar(&options.Short, "short", false, "tell the tests to leave out what is long, as go test does")
	cmd.Flags().StringVar(&options.Method, "method", "", "drill only this `method`: Credit or Ledger.Credit, or requests such as HTTP or 'SQL SELECT'")
	cmd.Flags().Func("fault", fmt.Sprintf("try only this `fault`: one of %s", generator.Faults()), func(name string) error {
		options.Fault = generator.Fault(name)
		if !slices.Contains(generator.Faults(), options.Fault) {
			return fmt.Errorf("use one of %s", generator.Faults())
		}
		return nil
	})
	cmd.Flags().BoolVarP(&options.Verbose, "verbose", "v", false, "show the notes and, with --method, what each test prints under a fault")
	cmd.RunE = action(func(cmd *cobra.Command, config generator.Config) error {
		options.Progress = cmd.ErrOrStderr()
		report, failed, err := generator.Drill(cmd.Context(), config, *format, options)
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

// withGoFlags lets -run, -skip, -short and -tags be written with one dash, as people are used to from go test.
func withGoFlags(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); name == "-run" || name == "-skip" || name == "-short" || name == "-tags" {
			args[i] = "-" + arg
		}
	}
	return args
}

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
		Long: `Drill runs your tests again and again, while one method of an annotated interface
is refused, is down, fails once, or loses its reply. It changes no file.

A test that fails because a call failed is no finding. These are: a method that is
declared idempotent and is not, a write that your code repeats, a panic, and a hang.

It repeats calls, so point tests that use a real service at one that you can spare.

The JSON has drilled, total, not_drilled and dropped_tests, and the lists findings
and notes. An entry has kind, client, method, test, fault, file, line, message and
replay.`,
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
	cmd.Flags().BoolVar(&options.Short, "short", false, "tell the tests to leave out what is long, as go test does")
	cmd.Flags().StringVar(&options.Method, "method", "", "drill only this `method`: Credit, or Ledger.Credit")
	cmd.Flags().Func("fault", fmt.Sprintf("try only this `fault`: one of %s", generator.Faults()), func(name string) error {
		if options.Fault = generator.Fault(name); !slices.Contains(generator.Faults(), options.Fault) {
			return fmt.Errorf("use one of %s", generator.Faults())
		}
		return nil
	})
	cmd.Flags().BoolVarP(&options.Verbose, "verbose", "v", false, "show what each test prints under a fault")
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

// withGoFlags lets -run, -short and -tags be written with one dash, as people are used to from go test.
func withGoFlags(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); name == "-run" || name == "-short" || name == "-tags" {
			args[i] = "-" + arg
		}
	}
	return args
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
	"github.com/resilgen/resilgen/generator/diag"
	"github.com/resilgen/resilgen/generator/load"
	"github.com/resilgen/resilgen/generator/output"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "resilgen [packages]",
		Short: "Generate resilient wrappers for annotated Go interfaces",
		Long: `resilgen reads //resil: annotations on Go interfaces and writes a typed wrapper
for each, beside its source: inventory.go gives inventory_resil.go.

    //go:generate go tool resilgen

    //resil:timeout 300ms
    //resil:retry
    //resil:breaker
    type Inventory interface {
        //resil:idempotent
        Stock(ctx context.Context, sku string) (int, error)
    }

Packages are named as for the go command, and default to the current directory.
It is silent on success. A run with an error changes no file.

Exit status: 0, 1 for a finding, 2 for wrong usage.`,
		Example:           "  resilgen\n  resilgen ./...\n  resilgen --tags integration ./internal/...",
		Args:              refuseMistypedCommand,
		ValidArgsFunction: completeDirectories,
		SilenceErrors:     true,
		SilenceUsage:      true,
		RunE: action(func(cmd *cobra.Command, args []string) error {
			run, err := analyze(cmd, args, false)
			if err != nil {
				return err
			}
			changes := run.Changes()
			if err := reportErrors(cmd, run); err != nil {
				return err
			}
			return output.Apply(changes)
		}),
	}
	root.SuggestionsMinimumDistance = 2
	root.PersistentFlags().String("tags", "", "build tags, with commas between them, as for go build")
	root.AddCommand(newCheckCommand(), newExplainCommand(), newInitCommand(), newTuneCommand(), newVersionCommand())
	return root
}

// refuseMistypedCommand catches "resilgen chek", which would otherwise be read as a package.
func refuseMistypedCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || strings.ContainsAny(args[0], "./") {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %s? For a package, write ./%[1]s", args[0], near[0])
	}
	return nil
}

func completeDirectories(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// action marks a command's errors as failures, to tell them from wrong usage.
func action(do func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := do(cmd, args); err != nil {
			return failure{err}
		}
		return nil
	}
}

func loadConfig(cmd *cobra.Command, patterns []string) (load.Config, error) {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	dir, err := os.Getwd()
	config := load.Config{Dir: dir, Patterns: patterns, Tags: cmd.Flag("tags").Value.String()}
	if file := os.Getenv("GOFILE"); file != "" { // set by go generate
		config.Built = []string{filepath.Join(dir, file)}
	}
	return config, err
}

func analyze(cmd *cobra.Command, patterns []string, bodies bool) (*generator.Run, error) {
	config, err := loadConfig(cmd, patterns)
	if err != nil {
		return nil, err
	}
	config.Bodies = bodies
	return generator.Analyze(cmd.Context(), config)
}

// reportErrors prints the run's findings, and fails if there are any.
func reportErrors(cmd *cobra.Command, run *generator.Run) error {
	if len(run.Findings) == 0 {
		return nil
	}
	if err := diag.Write(cmd.ErrOrStderr(), diag.Text, run.Program.Dir, run.Findings); err != nil {
		return err
	}
	return errReported
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			version := "(devel)"
			if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
				version = info.Main.Version
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "resilgen", version, runtime.Version())
			return err
		}),
	}
}

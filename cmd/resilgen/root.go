package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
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
		RunE: action(func(cmd *cobra.Command, config generator.Config) error {
			return generator.Generate(cmd.Context(), config)
		}),
	}
	root.SuggestionsMinimumDistance = 2
	root.PersistentFlags().String("tags", "", "build tags, with commas between them, as for go build")
	root.AddCommand(newAuditCommand(), newCheckCommand(), newDrillCommand(), newExplainCommand(), newInitCommand(), newTuneCommand(), newVersionCommand())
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

// action gives a command its configuration, with the arguments as patterns. It prints
// the findings behind an error, and marks errors as failures, to tell them from wrong usage.
func action(do func(*cobra.Command, generator.Config) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := os.Getwd()
		if err == nil {
			err = do(cmd, generator.Config{Dir: dir, Patterns: args, Tags: cmd.Flag("tags").Value.String(), GoFile: os.Getenv("GOFILE")})
		}
		if source, ok := errors.AsType[*generator.SourceError](err); ok {
			err = errReported
			if source.Consequence != "" {
				err = errors.New(source.Consequence)
			}
			err = errors.Join(err, generator.WriteFindings(cmd.ErrOrStderr(), generator.Text, dir, source.Findings))
		}
		if err != nil {
			return failure{err}
		}
		return nil
	}
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(cmd *cobra.Command, _ generator.Config) error {
			version := "(devel)"
			if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
				version = info.Main.Version
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "resilgen", version, runtime.Version())
			return err
		}),
	}
}
